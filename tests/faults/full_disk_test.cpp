// The service on a small file system that really fills up.
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "tests/faults/shop.h"
#include "tests/support/random.h"

namespace domino::testing {
namespace {

constexpr uint64_t kMegabyte = 1 << 20;
constexpr uint64_t kCapacity = 128 * kMegabyte;

/// A service whose data directory is on a tmpfs that only it has mounted, and which ends with it.
class ConfinedService {
 public:
  explicit ConfinedService(const Database& database) {
    const Outcome installed = runDomino({"init", "--db", database.conninfo()});
    if (installed.status != 0) throw std::runtime_error("domino init failed:\n" + installed.output);
    const std::filesystem::path disk = folder_.path() / "disk";
    create_directory(disk);
    // If we are root, the server runs as another user, over whose files a user namespace has no power.
    const std::filesystem::path sockets = database.cluster().socketDirectory();
    if (chown(sockets.c_str(), -1, getegid()) != 0) throw std::runtime_error("cannot share the socket");
    permissions(sockets, std::filesystem::perms::group_exec, std::filesystem::perm_options::add);
    process_.emplace(
        std::vector<std::string>{
            "unshare", "-Urm", "sh", "-c",
            fmt::format(R"(mount -t tmpfs -o size={} tmpfs "$0" && exec "$@")", kCapacity), disk,
            dominoProgram(), "serve", "--db", database.conninfo(), "--data-dir", disk / "data", "--memory",
            "16MB"},
        ProcessOptions{.output = folder_.path() / "log"});
    disk_ = fmt::format("/proc/{}/root{}", process_->pid(), disk.string());
    if (!waitUntil([&] { return !isRunning() || exists(disk_ / "data"); }) || !isRunning())
      throw std::runtime_error("cannot start the service on a tmpfs:\n" + log());
  }

  /// Takes all the room but so much.
  void fillDisk(uint64_t left = 0) {
    const std::string block(64 << 10, 'x');
    std::ofstream file(disk_ / "filler", std::ios::app);
    while (file && (left == 0 || room() > left)) file << block << std::flush;
  }
  void freeDisk() {
    std::error_code ended;
    remove(disk_ / "filler", ended);
  }
  uint64_t room() const {
    std::error_code ended;
    return space(disk_, ended).available;
  }
  bool isRunning() { return process_->isRunning(); }
  std::string log() const { return readFile(folder_.path() / "log"); }

 private:
  TemporaryFolder folder_;
  std::optional<Process> process_;
  std::filesystem::path disk_;
};

class FullDisk : public ::testing::Test {
 protected:
  /// It keeps every row, and soon has more than its cache holds.
  static constexpr const char* kNotes =
      "SELECT a.id, a.body, b.name FROM STREAMING notes a JOIN STREAMING authors b ON b.id = a.id % 10";

  FullDisk() {
    shop_.sql.execute(
        "SET domino.dialect = extended;"
        "CREATE TABLE authors AS SELECT id, 'a' || id AS name FROM generate_series(0, 9) id;"
        "CREATE TABLE notes (id serial PRIMARY KEY, body text);"
        "CREATE TABLE pairs (id int PRIMARY KEY, body text)");
    create("noted", kNotes);
  }

  void TearDown() override {
    if (HasFailure()) std::cerr << service_.room() << " bytes are free. The log:\n" << service_.log();
  }

  void create(const std::string& name, const std::string& query) {
    executeStream(shop_.sql, fmt::format("CREATE STREAM {} AS ({})", name, query));
  }

  /// Each has about a kilobyte that compresses little.
  void addNotes(int count) {
    shop_.sql.query(
        "INSERT INTO notes (body) SELECT (SELECT string_agg(md5(n || '/' || part), '') FROM "
        "generate_series(1, 30) part) FROM generate_series(1, $1::int) n",
        {count});
  }

  void addPairs() {
    shop_.sql.execute("INSERT INTO pairs SELECT n, md5(n::text) FROM generate_series(1, 10000) n");
  }

  void expectExact() {
    ASSERT_TRUE(service_.isRunning());
    shop_.order();
    shop_.expectExact();
    EXPECT_EQ(streamDifference(shop_.sql, "noted", withoutStreaming(kNotes)), "");
    EXPECT_THAT(service_.log(), Not(HasSubstr("damaged")));
    EXPECT_THAT(service_.log(), Not(HasSubstr("reads its tables again")));
  }

  size_t complaints() const {
    const std::string log = service_.log();
    size_t count = 0;
    for (size_t at = 0; (at = log.find("No space left", at)) != std::string::npos; ++at) ++count;
    return count;
  }

  Database database_;
  ConfinedService service_{database_};
  Shop shop_{database_.connect()};
};

TEST_F(FullDisk, StreamsGoOnExactlyEachTimeThereIsRoomAgain) {
  Random random(firstSeed());
  addNotes(6000);
  for (uint64_t round = numberFromEnvironment("DOMINO_ROUNDS", 8); round > 0; --round) {
    const size_t before = complaints();
    // The disk fills while the service is writing.
    shop_.sql.execute("UPDATE notes SET body = reverse(body) WHERE id <= 3000");
    shop_.order(random.between(1, 5000));
    ASSERT_TRUE(waitUntil([&] {
      service_.fillDisk();
      shop_.order();
      return !service_.isRunning() || complaints() > before;
    }));
    service_.freeDisk();
    ASSERT_TRUE(service_.isRunning());
    shop_.sql.execute("CALL domino.sync()");
  }
  expectExact();
}

TEST_F(FullDisk, AStreamWaitsOnADiskThatOthersFilled) {
  addNotes(12000);
  shop_.sql.execute("CALL domino.sync()");
  service_.fillDisk(/*left=*/3 * kMegabyte);
  // Its output is far more than its input.
  shop_.sql.execute("UPDATE authors SET name = name || '!'");
  ASSERT_TRUE(becomesTrue(
      shop_.sql, "SELECT waiting_for LIKE '%No space left%' FROM domino.streams WHERE name = 'noted'"));

  // The reserve is left to the TLog, so streams that need no room go on.
  shop_.order();
  shop_.sql.execute("CALL domino.sync('taken')");
  EXPECT_EQ(shop_.status("noted"), "running");
  service_.freeDisk();
  expectExact();
}

class Runaway : public FullDisk, public ::testing::WithParamInterface<const char*> {
 protected:
  void expectRoomBack() {
    EXPECT_TRUE(waitUntil([&] { return service_.room() > kCapacity * 3 / 4; })) << service_.room();
    expectExact();
  }
};

TEST_P(Runaway, FailsAlone) {
  create("crossed", GetParam());
  addPairs();
  ASSERT_TRUE(
      waitUntil([&] { return !service_.isRunning() || shop_.status("crossed").starts_with("failed"); }));
  EXPECT_THAT(shop_.status("crossed"), HasSubstr("fills the disk"));
  expectRoomBack();

  shop_.sql.execute("TRUNCATE pairs; INSERT INTO pairs VALUES (1, 'a'), (2, 'b')");
  executeStream(shop_.sql, "REFRESH STREAM crossed");
  EXPECT_EQ(streamDifference(shop_.sql, "crossed", withoutStreaming(GetParam())), "");
}

TEST_P(Runaway, IsNotCreated) {
  addPairs();
  EXPECT_THAT(errorOf(shop_.sql, call(fmt::format("CREATE STREAM crossed AS ({})", GetParam()))),
              HasSubstr("fills the disk"));
  EXPECT_EQ(shop_.status("crossed"), "");
  expectRoomBack();
}

// The first fills spill files, and the second the stored state.
INSTANTIATE_TEST_SUITE_P(
    CrossJoins, Runaway,
    ::testing::Values("SELECT a.body AS a, b.body AS b FROM STREAMING pairs a CROSS JOIN STREAMING pairs b",
                      "SELECT min(md5(a.body || b.body) || md5(b.body || a.body)) AS least "
                      "FROM STREAMING pairs a CROSS JOIN STREAMING pairs b"));

}  // namespace
}  // namespace domino::testing
