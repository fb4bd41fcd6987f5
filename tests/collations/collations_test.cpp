// ICU collations are compiled where the server has our version of them, and else are the server's to compute.

#include <gmock/gmock.h>
#include <unicode/ucol.h>

#include <array>
#include <map>

#include "tests/acceptance/case_run.h"
#include "tests/support/cluster.h"
#include "tests/support/compare.h"
#include "tests/support/service.h"
#include "tests/support/sql.h"

namespace domino::testing {
namespace {

bool serverHasOurVersion() {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCollatorPointer collator(ucol_open("sv", &status));
  UVersionInfo version;
  ucol_getVersion(collator.getAlias(), version);
  std::array<char, U_MAX_VERSION_STRING_LENGTH> text;
  u_versionToString(version, text.data());
  pg::Connection sql = sharedCluster().connect();
  return valueOf(sql, R"(SELECT pg_collation_actual_version('"sv-x-icu"'::regcollation))") == text.data();
}

TEST(Collations, NondeterministicKeysAreExactOrRefused) {
  const std::string problem = runCase(readFile("tests/collations/icu.sql"), {});
  if (serverHasOurVersion()) {
    EXPECT_EQ(problem, "");
  } else {
    EXPECT_THAT(problem, ::testing::HasSubstr("exactly as the server does"));
  }
}

TEST(Collations, ExpressionsAreExactWithAnyVersion) {
  const Database database;
  const Service service(database);
  pg::Connection sql = database.connect();
  sql.execute(
      "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
      R"(CREATE TABLE t (name text COLLATE "sv-x-icu"))");
  const std::string query =
      "SELECT upper(name), name COLLATE blind = 'ÄLG' AS is_elk, count(*)"
      " FROM STREAMING t WHERE name > 'zebra' GROUP BY name";
  executeStream(sql, "CREATE STREAM s AS (" + query + ")");
  sql.execute("INSERT INTO t VALUES ('älg'), ('älg'), ('apa'), ('örn'), ('Zorro')");
  EXPECT_EQ(streamDifference(sql, "s", withoutStreaming(query)), "");
  EXPECT_EQ(valueOf(sql, "SELECT count(*) FROM s"), "3");
}

/// The service can be restarted with an ICU that no server has.
class OtherIcu : public ::testing::Test {
 protected:
  void SetUp() override {
    sql_.execute(R"(
        SET domino.dialect = extended;
        CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE t (id serial PRIMARY KEY, team int, name text COLLATE "sv-x-icu"))");
    add("{berg, Zorn, Åker, ärla, Berg, öst}");
  }
  void TearDown() override {
    if (HasFailure()) std::cerr << service_.log();
  }

  void upgrade() {
    service_.kill();
    // AddressSanitizer would otherwise insist on being the first library.
    service_.start({"LD_PRELOAD=" OTHER_ICU, "ASAN_OPTIONS=verify_asan_link_order=0"});
  }
  void add(const std::string& names) {
    sql_.query("INSERT INTO t (team, name) SELECT length(name) % 2, name FROM unnest($1::text[]) name",
               {names});
  }
  void createOrders() {
    for (const auto& [name, query] : orders_)
      executeStream(sql_, "CREATE STREAM " + name + " AS (" + query + ")");
  }
  /// Adds names, and removes the first and the last.
  void expectExactAfter(const std::string& names) {
    add(names);
    sql_.execute("DELETE FROM t WHERE name IN ((SELECT min(name) FROM t), (SELECT max(name) FROM t))");
    for (const auto& [name, query] : orders_)
      ASSERT_EQ(streamDifference(sql_, name, withoutStreaming(query)), "") << name << " after " << names;
  }

  Database database_;
  Service service_{database_};
  pg::Connection sql_ = database_.connect();
  std::map<std::string, std::string> orders_ = {
      {"ends", "SELECT team, min(name), max(name) FROM STREAMING t GROUP BY team"},
      {"listed", "SELECT team, string_agg(name, ' ' ORDER BY name) FROM STREAMING t GROUP BY team"},
      {"ranked", "SELECT id, rank() OVER (ORDER BY name) FROM STREAMING t"},
      {"leading_names", "SELECT name FROM STREAMING t ORDER BY name LIMIT 3"},
      {"late_names", "SELECT upper(name) FROM STREAMING t WHERE name > 'y'"},
  };
};

TEST_F(OtherIcu, OrdersAreAcceptedAndExact) {
  upgrade();
  createOrders();
  expectExactAfter("{alm, Älg, zebra, Ek}");
  expectExactAfter("{Örn, ask, Ask}");
}

TEST_F(OtherIcu, OrdersOutliveAnUpgradeAndItsReversal) {
  createOrders();
  executeStream(sql_, "CREATE STREAM ever AS (SELECT min(name), max(name) FROM STREAMING INSERT t)");
  expectExactAfter("{alm, Älg, zebra, Ek}");
  upgrade();
  expectExactAfter("{Örn, ask, Ask, Abbe}");
  EXPECT_EQ(streamDifference(sql_, "ever", "VALUES ('Abbe', 'öst')"), "");
  service_.restart();
  expectExactAfter("{Övre, björk, Yngve}");
  EXPECT_EQ(streamDifference(sql_, "ever", "VALUES ('Abbe', 'Övre')"), "");
}

TEST_F(OtherIcu, NondeterministicKeyIsRefusedAndFailsOnlyItsStream) {
  const std::string definition = " AS (SELECT count(*) FROM STREAMING t GROUP BY name COLLATE blind)";
  const bool isCompiled = serverHasOurVersion();
  if (isCompiled) executeStream(sql_, "CREATE STREAM earlier" + definition);
  executeStream(sql_, "CREATE STREAM bystander AS (SELECT id FROM STREAMING t)");
  upgrade();
  EXPECT_THAT(errorOf(sql_, call("CREATE STREAM later" + definition)),
              ::testing::HasSubstr("exactly as the server does"));
  add("{BERG}");
  EXPECT_EQ(streamDifference(sql_, "bystander", "SELECT id FROM t"), "");
  if (isCompiled) {
    EXPECT_THAT(valueOf(sql_, "SELECT last_error FROM domino.streams WHERE state = 'failed'"),
                ::testing::HasSubstr("collation"));
  }
}

}  // namespace
}  // namespace domino::testing
