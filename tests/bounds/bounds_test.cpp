// The service's memory is bounded. The full size is DOMINO_ROWS=10000000 DOMINO_STATE_MB=2560
// DOMINO_MEMORY_MB=256.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/cluster.h"
#include "tests/support/process.h"
#include "tests/support/random.h"
#include "tests/support/service.h"
#include "tests/support/sql.h"

namespace domino::testing {
namespace {

const uint64_t kRows = numberFromEnvironment("DOMINO_ROWS", 200'000);
const uint64_t kBudgetMegabytes = numberFromEnvironment("DOMINO_MEMORY_MB", 32);
const uint64_t kStateMegabytes = numberFromEnvironment("DOMINO_STATE_MB", 320);
constexpr uint64_t kOverheadMegabytes = 256;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kHasShadowMemory = true;
#else
constexpr bool kHasShadowMemory = false;
#endif

class Bounds : public ::testing::Test {
 protected:
  void TearDown() override {
    const std::string status = readFile(fmt::format("/proc/{}/status", service_.process().pid()));
    const uint64_t peak = std::stoull(status.substr(status.find("VmHWM:") + 6)) / 1024;
    fmt::print("peak {} MB, with --memory {}MB; waited for {:.1f} s; {:.1f} s of CPU\n", peak,
               kBudgetMegabytes, waited_.count(), cpuSeconds(service_.process().pid()));
    EXPECT_TRUE(kHasShadowMemory || peak < kBudgetMegabytes + kOverheadMegabytes);
    if (HasFailure()) std::cerr << service_.log();
  }

  /// The time that the server takes to write and to check the rows is left out.
  void await(const std::function<void()>& service) {
    const auto began = std::chrono::steady_clock::now();
    service();
    waited_ += std::chrono::steady_clock::now() - began;
  }

  void create(const std::string& query) {
    query_ = withoutStreaming(query);
    await([&] { executeStream(sql_, "CREATE STREAM s AS (" + query + ")"); });
  }

  void expectExact() {
    await([&] { sql_.execute("CALL domino.sync(timeout => '1h')"); });
    const std::string digest = "SELECT (count(*), sum(hashtext(r::text))) FROM ";
    EXPECT_EQ(valueOf(sql_, digest + "s r"), valueOf(sql_, digest + "(" + query_ + ") r"));
  }

  void fill(uint64_t rows) {
    sql_.query("INSERT INTO t SELECT n, n % 2, md5(n::text) FROM generate_series(1, $1::int) n", {rows});
  }

  void SetUp() override {
    sql_.execute("CREATE TABLE t (id int, k int, v text); CREATE TABLE u (id int, v text)");
  }

  Database database_;
  Service service_{database_, {"--memory", fmt::format("{}MB", kBudgetMegabytes)}};
  pg::Connection sql_ = database_.connect();
  std::string query_;
  std::chrono::duration<double> waited_{};
};

TEST_F(Bounds, LargeTransaction) {
  create("SELECT id, count(*), max(v) FROM STREAMING t GROUP BY id");
  fill(kRows);
  expectExact();
}

TEST_F(Bounds, LargeBackfill) {
  fill(kRows);
  create("SELECT id, count(*), max(v) FROM STREAMING t GROUP BY id");
  expectExact();
}

TEST_F(Bounds, JoinWithMoreStateThanTheBudget) {
  constexpr uint64_t kRowBytes = 1024;
  const uint64_t rows = (kStateMegabytes << 20) / kRowBytes;
  sql_.query("INSERT INTO t SELECT n, 0, repeat(md5(n::text), $2) FROM generate_series(1, $1::int) n",
             {rows, kRowBytes / 32});
  create("SELECT t.id, t.v || u.v AS v FROM STREAMING t JOIN STREAMING u USING (id)");
  sql_.query("INSERT INTO u SELECT n, 'u' FROM generate_series(1, $1::int, 10) n ORDER BY md5(n::text)",
             {rows});
  expectExact();
}

TEST_F(Bounds, OneChangeFansOut) {
  fill(kRows);
  create("SELECT t.id, u.v FROM STREAMING t JOIN STREAMING u ON u.id = t.k");
  sql_.execute("INSERT INTO u VALUES (1, 'one')");
  expectExact();
}

}  // namespace
}  // namespace domino::testing
