// pg_upgrade to the server under test, by the steps of docs/operations.md.

#include "tests/faults/shop.h"
#include "tests/support/process.h"

namespace domino::testing {
namespace {

const std::map<std::string, std::string> kQueries = {
    {"doubled", "SELECT id, twice FROM STREAMING notes"},
    {"doubled_total", "SELECT id % 2 AS odd, sum(twice) AS total FROM STREAMING INSERT jottings GROUP BY 1"},
    // The word is a keyword from 16 on.
    {"worded", "SELECT id, json, length(json) AS size FROM STREAMING notes WHERE json <> ''"},
    {"worded_total", "SELECT json, count(*) AS n FROM STREAMING INSERT jottings GROUP BY json"},
};

/// The parameter is the folder of the old server's programs; empty for the server under test.
class Upgrade : public ::testing::TestWithParam<std::string> {
 protected:
  void TearDown() override {
    if (HasFailure()) std::cerr << service_.log();
  }

  /// Both servers need the same choice of checksums, whose default changes in 18. Autovacuum would be a
  /// writer.
  static Cluster server(const std::string& programs) {
    return Cluster({.programs = programs, .initdbOptions = {"--data-checksums"}}, {"autovacuum=off"});
  }

  void upgrade() {
    old_.stop();
    new_.stop();
    const std::string settings = "-c wal_level=logical -c fsync=off";
    const Outcome upgraded =
        run({"env", "--chdir", new_.socketDirectory(), new_.programs() / "pg_upgrade", "--no-sync", "-U",
             "postgres", "-b", old_.programs(), "-B", new_.programs(), "-d", old_.dataDirectory(), "-D",
             new_.dataDirectory(), "-o", settings, "-O", settings},
            {.unprivileged = true});
    ASSERT_EQ(upgraded.status, 0) << upgraded.output;
    new_.start();
    shop_.sql = new_.connect();
    service_.setDatabase(new_.conninfo());
  }

  void writeNotes() {
    shop_.sql.execute(
        "INSERT INTO notes (v, json) SELECT n, 'n' || n % 3 FROM generate_series(1, 20) n;"
        "INSERT INTO jottings (v, json) SELECT n, 'j' || n % 3 FROM generate_series(1, 20) n;"
        "UPDATE notes SET v = v + 1, json = json || '!' WHERE id % 3 = 0; DELETE FROM notes WHERE v % 7 = 0");
  }

  Cluster old_ = server(GetParam());
  Cluster new_ = server("");
  Service service_{old_.conninfo()};
  Shop shop_{old_.connect()};
};

TEST_P(Upgrade, ByTheDocumentedSteps) {
  shop_.sql.execute(
      "CREATE TABLE notes (id serial PRIMARY KEY, v int, twice int GENERATED ALWAYS"
      " AS (v * 2) STORED, json text);CREATE TABLE jottings (LIKE notes INCLUDING ALL)");
  for (const auto& [name, query] : kQueries)
    executeStream(shop_.sql, "CREATE STREAM " + name + " AS (" + query + ")");
  writeNotes();
  // Only a stream that has kept its history still shows the old names.
  shop_.sql.execute("UPDATE products SET name = upper(name)");

  shop_.sql.execute("CALL domino.sync()");
  service_.stop();
  ASSERT_NO_FATAL_FAILURE(upgrade());
  service_.start();
  shop_.sql.execute("CALL domino.sync()");
  for (const std::string name : {"taken", "doubled_total", "worded_total"})
    EXPECT_EQ(errorOf(shop_.sql, call("ALTER STREAM " + name + " RESUME")), "") << name;

  EXPECT_EQ(streamDifference(shop_.sql, "named", "SELECT id, 'p' || product FROM orders"), "");
  EXPECT_EQ(shop_.status("named"), "running");
  writeNotes();
  shop_.order();
  for (const auto& [name, query] : kQueries)
    EXPECT_EQ(streamDifference(shop_.sql, name, withoutStreaming(query)), "")
        << name << ": " << shop_.status(name);
  for (const std::string name : {"totals", "taken"})
    EXPECT_EQ(shop_.difference(name), "") << name << ": " << shop_.status(name);
}

INSTANTIATE_TEST_SUITE_P(From, Upgrade, ::testing::Values(kDebian15, ""),
                         [](const auto& test) { return test.param.empty() ? "Itself" : "Debian15"; });

using CarelessUpgrade = Upgrade;

TEST_P(CarelessUpgrade, WritesBeforeTheServiceStartsAreAGap) {
  service_.stop();
  ASSERT_TRUE(becomesTrue(shop_.sql, "SELECT NOT running FROM domino.decoder"));
  shop_.sql.execute("SELECT pg_drop_replication_slot(slot) FROM domino.decoder");
  ASSERT_NO_FATAL_FAILURE(upgrade());
  shop_.order();
  service_.start();
  shop_.expectRuleForGaps(true);
}

INSTANTIATE_TEST_SUITE_P(From, CarelessUpgrade, ::testing::Values(""), [](const auto&) { return "Itself"; });

}  // namespace
}  // namespace domino::testing
