// What one changed row costs in a long partition and in a join by ranges, and a filter over a slow link.
#include <fmt/format.h>

#include <thread>

#include "bench/bench.h"
#include "tests/support/relay.h"

namespace domino::bench {
namespace {

using namespace std::chrono_literals;

struct WindowCall {
  const char* workload;
  const char* sql;
  bool changesLast;
};

constexpr WindowCall kCalls[] = {
    {"One changed row under `lag`", "lag(v) OVER (ORDER BY id)", false},
    {"One changed row under a moving frame", "sum(v) OVER (ORDER BY id ROWS 9 PRECEDING)", false},
    {"One changed row at the end of a running total", "sum(v) OVER (ORDER BY id)", true}};

struct Partition {
  Partition(Bench& bench, const WindowCall& call, int size)
      : database(bench.cluster),
        query(fmt::format("SELECT id, {} AS result FROM STREAMING t", call.sql)),
        changed(call.changesLast ? size : size / 2) {
    connection.execute(
        fmt::format("CREATE TABLE t (id int PRIMARY KEY, v int); SET domino.dialect = extended;"
                    " INSERT INTO t SELECT n, n % 97 FROM generate_series(1, {}) n",
                    size));
    testing::executeStream(connection, fmt::format("CREATE STREAM s AS ({}) PRIMARY KEY (id)", query));
  }

  double millisecondsOfChange() {
    Series times;
    for (int i = 0; i < 21; ++i) {
      connection.query("UPDATE t SET v = v + 1 WHERE id = $1", {changed - i % 3});
      times.push_back(1000 * secondsOf([&] { connection.execute("CALL domino.sync()"); }));
    }
    return median(times);
  }

  testing::Database database;
  testing::Service service{database};
  pg::Connection connection = database.connect();
  const std::string query;
  const int changed;
};

struct RangeChange {
  const char* workload;
  const char* query;
  /// Each time it changes about as many rows of the result, at any size.
  const char* statement;
};

constexpr const char* kRangeJoin =
    "SELECT e.id, p.id AS period FROM STREAMING events e JOIN STREAMING periods p ON at >= low AND at < high";
constexpr RangeChange kRangeChanges[] = {
    {"One new range in a range join", kRangeJoin, "INSERT INTO periods (low, high) VALUES (1000, 1010)"},
    {"One new point in a range join", kRangeJoin, "INSERT INTO events (at) VALUES (12345)"},
    {"One new row under `> (SELECT max ...)`",
     "SELECT id FROM STREAMING events WHERE at > (SELECT max(at) FROM STREAMING marks)",
     "INSERT INTO marks SELECT max(at) + 10 FROM marks"}};

/// There is a period for every ten events.
struct Ranges {
  Ranges(Bench& bench, const RangeChange& kind, int size) : database(bench.cluster), change(kind) {
    connection.execute(fmt::format(R"(
        CREATE TABLE events (id serial PRIMARY KEY, at int);
        CREATE TABLE periods (id serial PRIMARY KEY, low int, high int);
        INSERT INTO events (at) SELECT generate_series(1, {0});
        INSERT INTO periods (low, high) SELECT n, n + 10 FROM generate_series(1, {0}, 10) n;
        CREATE TABLE marks AS SELECT {0} / 2 AS at;
        CREATE INDEX ON events (at); ANALYZE; SET domino.dialect = extended)",
                                   size));
    create(connection, "s", change.query);
  }

  double millisecondsOfChange() {
    Series times;
    for (int i = 0; i < 21; ++i) {
      connection.execute(change.statement);
      times.push_back(1000 * secondsOf([&] { connection.execute("CALL domino.sync()"); }));
    }
    return median(times);
  }

  testing::Database database;
  testing::Service service{database};
  pg::Connection connection = database.connect();
  const RangeChange& change;
  const std::string query = change.query;
};

template <typename Table, typename Change>
void compareSizes(Bench& bench, const Change& change) {
  Table small(bench, change, 25'000);
  Table large(bench, change, 500'000);
  Figure figure{fmt::format("{}, of 500,000", change.workload), "ms", {}, atMost(3), "of 25,000"};
  for (int run = 0; run < bench.runs; ++run) {
    figure.theirs.push_back(small.millisecondsOfChange());
    figure.ours.push_back(large.millisecondsOfChange());
  }
  requireRight(small.connection, "s", small.query);
  requireRight(large.connection, "s", large.query);
  bench.report.add(figure);
}

}  // namespace

void ranges(Bench& bench) {
  for (const RangeChange& change : kRangeChanges) compareSizes<Ranges>(bench, change);
}

void windows(Bench& bench) {
  for (const WindowCall& call : kCalls) compareSizes<Partition>(bench, call);
}

void slowLink(Bench& bench) {
  const std::string query = "SELECT id FROM STREAMING t WHERE hashint4(id) % 2 = 0 OR id % 1000 = 0";
  const testing::Database database(bench.cluster);
  testing::Relay relay(bench.cluster.socketDirectory());
  const testing::Service service(relay.conninfo(database.name()));
  pg::Connection connection = database.connect();
  connection.execute("CREATE TABLE t (id serial PRIMARY KEY); SET domino.dialect = extended");
  create(connection, "s", query);
  relay.beforeEachReply([] { std::this_thread::sleep_for(20ms); });

  Figure figure{"A filter that the server computes, over a slow link", "s", {}, atMost(1)};
  for (int run = 0; run < bench.runs; ++run) {
    const auto began = std::chrono::steady_clock::now();
    for (int i = 0; i < 1000; ++i) {
      std::this_thread::sleep_until(began + i * 5ms);
      connection.execute("INSERT INTO t DEFAULT VALUES");
    }
    figure.ours.push_back(secondsOf(
        [&] { await(connection, "SELECT EXISTS (SELECT FROM s WHERE id = (SELECT max(id) FROM t))"); }));
  }
  requireRight(connection, "s", query);
  bench.report.add(figure);
}

}  // namespace domino::bench
