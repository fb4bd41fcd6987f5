// How fast rows that are already written reach their streams.
#include <fmt/format.h>

#include "bench/bench.h"

namespace domino::bench {
namespace {

using testing::Database;
using testing::Service;

constexpr int kRows = 2'000'000;
/// The base size beside ten times the data.
constexpr int kFew = 1'000'000;
constexpr int kRowsInATransaction = 10'000;

constexpr const char* kSchema = R"(
  CREATE TABLE sales (id bigint PRIMARY KEY, shop int, product int, quantity int, amount numeric(10,2), sold timestamptz);
  CREATE TABLE shops AS SELECT n AS id, 'city ' || n % 40 AS city FROM generate_series(0, 999) n;
  CREATE TABLE products AS SELECT n AS id, 'kind ' || n % 25 AS kind FROM generate_series(0, 9999) n;
  ALTER TABLE shops ADD PRIMARY KEY (id);
  ALTER TABLE products ADD PRIMARY KEY (id);)";

constexpr const char* kRollup =
    "SELECT shop, count(*) AS sales, sum(amount) AS total, max(quantity) AS most"
    " FROM STREAMING sales GROUP BY shop";
constexpr const char* kWidened =
    "SELECT s.id, s.amount, s.sold, city, kind FROM STREAMING sales s"
    " JOIN shops ON shops.id = shop JOIN products ON products.id = product";

std::vector<std::string> differentRollups(int count) {
  const char* keys[] = {"shop", "shop % 100", "product % 500", "quantity", "shop / 10"};
  const char* sums[] = {"amount", "quantity", "amount * quantity", "product"};
  std::vector<std::string> queries;
  queries.reserve(count);
  for (int i = 0; i < count; ++i) {
    queries.push_back(
        fmt::format("SELECT {} AS key, count(*) AS sales, sum({}) AS total"
                    " FROM STREAMING sales WHERE quantity > {} GROUP BY 1",
                    keys[i % 5], sums[i / 5 % 4], i / 20));
  }
  return queries;
}

struct Source {
  explicit Source(Bench& bench) : database(bench.cluster) { connection.execute(kSchema); }

  void write(int rows) {
    for (int first = 1; first <= rows; first += kRowsInATransaction) {
      connection.prepared(
          "INSERT INTO sales SELECT n, (hashint4(n) & 1048575) % 1000, (hashint4(-n) & 1048575) % 10000, "
          "1 + n % 97, n % 99991 * 0.01, now() FROM generate_series($1::int, $2::int) n",
          {first, first + kRowsInATransaction - 1});
    }
  }

  /// Leaves the server with nothing else to do.
  void writeBacklog(int rows) {
    connection.execute("ALTER TABLE sales SET (autovacuum_enabled = off)");
    write(rows);
    connection.execute("CHECKPOINT");
  }

  Database database;
  pg::Connection connection = database.connect();
};

// Each of these gives rows a second.

double byStreams(Bench& bench, const std::vector<std::string>& queries, int rows) {
  Source source(bench);
  Service service(source.database, {"--log-level", "warning"});
  for (size_t i = 0; i < queries.size(); ++i) create(source.connection, fmt::format("s{}", i), queries[i]);
  service.stop();
  source.writeBacklog(rows);
  const double seconds = secondsOf([&] {
    service.start();
    source.connection.execute("CALL domino.sync(timeout => '15 min')");
  });
  for (size_t i = 0; i < queries.size(); ++i)
    requireRight(source.connection, fmt::format("s{}", i), queries[i]);
  return rows / seconds;
}

double bySubscriber(Bench& bench) {
  Source source(bench);
  Subscriber subscriber(source.database, kSchema, "sales");
  source.writeBacklog(kRows);
  subscriber.enable();
  subscriber.awaitWorker();
  return kRows / secondsOf([&] {
           await(subscriber.connection,
                 fmt::format("SELECT EXISTS (SELECT FROM sales WHERE id = {})", kRows));
         });
}

double bySlotReader(Bench& bench) {
  Source source(bench);
  const SlotReader reader(source.database);
  source.writeBacklog(kRows);
  const std::string end = source.connection.execute("SELECT pg_current_wal_flush_lsn()").text(0, 0);
  return kRows / secondsOf([&] {
           if (reader.start(end).wait() != 0) throw std::runtime_error("pg_recvlogical failed");
         });
}

double byDecodingInServer(Bench& bench) {
  Source source(bench);
  const SlotReader reader(source.database);
  source.writeBacklog(kRows);
  return kRows / secondsOf([&] {
           source.connection.execute(
               "SELECT count(*) FROM pg_logical_slot_peek_binary_changes('reader', NULL, NULL,"
               " 'proto_version', '1', 'binary', 'true', 'publication_names', 'everything')");
         });
}

/// Its work is part of the writes, so the whole of them is timed. Nothing without pg_ivm.
std::optional<double> byPgIvm(Bench& bench, const std::vector<std::string>& queries) {
  constexpr int kFewerRows = kRows / 20;
  Source source(bench);
  if (!usePgIvm(source.connection)) return std::nullopt;
  for (size_t i = 0; i < queries.size(); ++i)
    createImmv(source.connection, fmt::format("s{}", i), queries[i]);
  return kFewerRows / secondsOf([&] { source.write(kFewerRows); });
}

/// A table that is already full, and a running service.
struct Backfill {
  Backfill(Bench& bench, int rows) : source(bench) {
    source.write(rows);
    connection.execute("VACUUM ANALYZE sales");
    connection.execute(fmt::format("CREATE MATERIALIZED VIEW refreshed AS {}; CHECKPOINT",
                                   testing::withoutStreaming(kRollup)));
    connection.execute("CALL domino.sync()");
  }

  double seconds() {
    const double seconds = secondsOf([&] { create(connection, "s", kRollup); });
    requireRight(connection, "s", "TABLE refreshed");
    testing::executeStream(connection, "DROP STREAM s");
    return seconds;
  }

  Source source;
  pg::Connection& connection = source.connection;
  const Service service{source.database};
};

}  // namespace

void drainBesideDecoding(Bench& bench) {
  Figure figure{
      "Drain into a rollup, beside decoding alone", "rows/s", {}, atLeast(0.7), "inside the server"};
  for (int run = 0; run < bench.runs; ++run) {
    figure.ours.push_back(byStreams(bench, {kRollup}, kRows));
    figure.theirs.push_back(byDecodingInServer(bench));
  }
  bench.report.add(figure);
}

void drain(Bench& bench) {
  Series rollup, widened, one, many, subscriber, reader, ivm;
  for (int run = 0; run < bench.runs; ++run) {
    rollup.push_back(byStreams(bench, {kRollup}, kRows));
    subscriber.push_back(bySubscriber(bench));
    widened.push_back(byStreams(bench, {kWidened}, kRows));
    reader.push_back(bySlotReader(bench));
    one.push_back(kRows / byStreams(bench, differentRollups(1), kRows));
    many.push_back(kRows / byStreams(bench, differentRollups(200), kRows));
    if (const auto rate = byPgIvm(bench, {kRollup})) ivm.push_back(*rate);
  }
  Report& report = bench.report;
  report.add({"Drain into a rollup", "rows/s", rollup, atLeast(3), "subscriber", subscriber});
  report.add({"Drain into a rollup, beside reading alone", "rows/s", rollup, {}, "pg_recvlogical", reader});
  if (!ivm.empty()) report.add({"Drain into a rollup, beside triggers", "rows/s", rollup, {}, "pg_ivm", ivm});
  report.add({"Drain, widened by two dimensions", "rows/s", widened, atLeast(1.5), "subscriber", subscriber});
  report.add({"Drain into 200 rollups", "s", many, atMost(4), "one rollup", one});
}

void backfill(Bench& bench) {
  Backfill table(bench, kRows);
  Series ours, copy, refresh;
  for (int run = 0; run < bench.runs; ++run) {
    ours.push_back(table.seconds());
    copy.push_back(secondsOf([&] {
      table.connection.copyOut("COPY sales (shop, quantity, amount) TO STDOUT (FORMAT binary)",
                               [](std::string_view) {});
    }));
    refresh.push_back(secondsOf([&] { table.connection.execute("REFRESH MATERIALIZED VIEW refreshed"); }));
  }
  bench.report.add({"Backfill of the rollup", "s", ours, atMost(1.5), "binary COPY", copy});
  bench.report.add({"Backfill of the rollup, beside a refresh", "s", ours, {}, "REFRESH", refresh});
}

void widenedTenfold(Bench& bench) {
  compareTenfold(bench, "Drain, widened", "µs/row",
                 [&](int times) { return 1e6 / byStreams(bench, {kWidened}, times * kFew); });
}

void backlogTenfold(Bench& bench) {
  compareTenfold(bench, "Drain into a rollup", "µs/row",
                 [&](int times) { return 1e6 / byStreams(bench, {kRollup}, times * kFew); });
  compareTenfold(bench, "Drain into 200 rollups", "µs/row",
                 [&](int times) { return 1e6 / byStreams(bench, differentRollups(200), times * kFew / 5); });
  Backfill few(bench, kFew), many(bench, 10 * kFew);
  compareTenfold(bench, "Backfill", "µs/row",
                 [&](int times) { return 1e6 * (times == 1 ? few : many).seconds() / (times * kFew); });
}

}  // namespace domino::bench
