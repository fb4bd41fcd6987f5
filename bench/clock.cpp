// A rolling window: what a move of the clock costs, and whether its state stays level.
#include <fmt/format.h>

#include <array>

#include "bench/bench.h"
#include "tests/support/compare.h"
#include "tests/support/server_clock.h"

namespace domino::bench {
namespace {

using std::chrono::seconds;

/// A table that gets 100 rows for each second of a clock that the benchmark sets.
struct Window {
  static constexpr int kRate = 100;

  Window(const std::string& from, int length) {
    clock.set("2030-01-01 00:00:00");
    connection.execute(
        "CREATE TABLE visits (id serial PRIMARY KEY, page int, at timestamptz);"
        " CREATE TABLE pages AS SELECT n AS page, n % 10 AS kind FROM generate_series(0, 99) n;"
        " SET domino.dialect = extended");
    query = fmt::format("SELECT page, count(*) FROM {} WHERE at > now() - interval '{} s' GROUP BY page",
                        from, length);
    write(length);
    create(connection, "s", query);
  }

  /// The rows of the last so many seconds.
  void write(int length) {
    connection.query(
        "INSERT INTO visits (page, at) SELECT n % 100, now() - interval '1 s' * n / $2::int"
        " FROM generate_series($1::int * $2::int - 1, 0, -1) n",
        {length, kRate});
  }

  void pass(int length) {
    clock.advance(seconds(length));
    connection.execute("CALL domino.sync()");
  }

  /// As of the checkpoint that a pause makes.
  double stateMegabytes() {
    testing::executeStream(connection, "ALTER STREAM s PAUSE");
    testing::executeStream(connection, "ALTER STREAM s RESUME");
    connection.execute("CALL domino.sync()");
    return std::stod(testing::valueOf(connection, "SELECT state_bytes FROM domino.streams")) / (1 << 20);
  }

  void requireRight() {
    const auto [actual, expected] = clock.read(connection, "s", testing::withoutStreaming(query));
    const std::string difference = testing::rowDifference(actual, expected);
    if (!difference.empty()) throw std::runtime_error("the window is wrong: " + difference);
  }

  testing::ServerClock clock;
  testing::Cluster cluster{clock.origin(), {"wal_sender_timeout=0"}};
  testing::Database database{cluster};
  pg::Connection connection = database.connect();
  testing::Service service{database};
  std::string query;
};

}  // namespace

void clockTenfold(Bench& bench) {
  constexpr int kTicks = 100;
  compareTenfold(bench, "A tick of the clock", "ms", [](int times) {
    Window window("STREAMING visits", times * 2000);
    window.pass(10);
    const double spent = secondsOf([&] {
      for (int tick = 0; tick < kTicks; ++tick) window.pass(10);
    });
    window.requireRight();
    return 1e3 * spent / kTicks;
  });
}

void clockState(Bench& bench) {
  constexpr int kLength = 900;
  constexpr int kTurns = 15;
  for (const auto& [name, from] : {std::pair{"", "STREAMING visits"},
                                   {", with a dimension", "STREAMING visits JOIN pages USING (page)"}}) {
    Series early;
    Series late;
    for (int run = 0; run < bench.runs; ++run) {
      Window window(from, kLength);
      // Dead rows stay on disk until a merge, so the size rises and falls.
      std::array<double, 2> peaks{};
      for (int turn = 0; turn < 2 * kTurns; ++turn) {
        window.pass(kLength);
        window.write(kLength);
        window.pass(0);
        peaks.at(turn / kTurns) = std::max(peaks.at(turn / kTurns), window.stateMegabytes());
      }
      early.push_back(peaks[0]);
      late.push_back(peaks[1]);
      window.requireRight();
    }
    bench.report.add({fmt::format("State of a rolling window{}: its peak in lengths 16 to 30", name), "MB",
                      late, atMost(1.25), "in the first 15", early});
  }
}

}  // namespace domino::bench
