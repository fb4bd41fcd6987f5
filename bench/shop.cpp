// Streams over a join of four tables: how long they take to make, and to absorb a large update.
#include <fmt/format.h>

#include "bench/bench.h"

namespace domino::bench {
namespace {

constexpr const char* kShop = R"(
    CREATE TABLE customers (id int PRIMARY KEY, region text, segment text, joined date);
    CREATE TABLE products (id int PRIMARY KEY, category text, brand text);
    CREATE TABLE orders (id int PRIMARY KEY, customer int, status text, channel text, day date);
    CREATE TABLE items (id int PRIMARY KEY, order_id int, product int, quantity int, price numeric(8, 2));
    INSERT INTO customers SELECT n, 'region ' || n % 20, 'segment ' || n % 7, date '2020-01-01' + n % 1000
      FROM generate_series(1, 100000) n;
    INSERT INTO products SELECT n, 'category ' || n % 50, 'brand ' || n % 301 FROM generate_series(1, 20000) n;
    INSERT INTO orders SELECT n, 1 + n * 7919::bigint % 100000, 'status ' || n % 5, 'channel ' || n % 3,
      date '2024-01-01' + n % 365 FROM generate_series(1, 500000) n;
    INSERT INTO items SELECT n, (n + 3) / 4, 1 + n * 104729::bigint % 20000, 1 + n % 9, n % 9973 / 100.0
      FROM generate_series(1, 2000000) n;
    SET domino.dialect = extended)";

constexpr const char* kJoin =
    "STREAMING items i JOIN STREAMING orders o ON o.id = order_id JOIN STREAMING customers c ON c.id = "
    "customer"
    " JOIN STREAMING products p ON p.id = product";

// Each has the status, so the update changes all of them.
constexpr const char* kKeys[] = {"region, category", "region", "category",         "segment", "brand",
                                 "channel",          "day",    "segment, channel", "joined",  "quantity"};

std::string rollupBy(std::string_view keys) {
  return fmt::format("SELECT {0}, status, count(*), sum(quantity * price) FROM {1} GROUP BY {0}, status",
                     keys, kJoin);
}

std::string wideQuery() {
  return fmt::format("SELECT i.id, order_id, region, category, status, quantity, price FROM {}", kJoin);
}

struct Shop {
  explicit Shop(Bench& bench) : database(bench.cluster) {
    connection.execute(kShop);
    connection.execute("VACUUM ANALYZE");
    settle();
  }

  /// Leaves the server and the service with nothing to do.
  void settle() {
    connection.execute("CALL domino.sync(timeout => '10min')");
    connection.execute("CHECKPOINT");
  }

  /// From the commit of an update of 100,000 orders until all streams have it.
  double absorbUpdate(int run) {
    settle();
    connection.query("UPDATE orders SET status = status || '+' WHERE id % 5 = $1::int % 5", {run});
    return secondsOf([&] { connection.execute("CALL domino.sync(timeout => '10min')"); });
  }

  testing::Database database;
  testing::Service service{database};
  pg::Connection connection = database.connect();
};

struct Rollups : Shop {
  Rollups(Bench& bench, size_t number, const std::string& group) : Shop(bench), count(number) {
    for (size_t i = 0; i < count; ++i) {
      testing::executeStream(connection, fmt::format("CREATE STREAM s{} AS ({}) WITH (stream_group = {})", i,
                                                     rollupBy(kKeys[i]), group));
    }
  }

  void measure(int runs) {
    for (int run = 0; run < runs; ++run) seconds.push_back(absorbUpdate(run));
    for (int run = 0; run < runs && count == 1; ++run) {
      service.stop();
      service.start();
      secondsFromDisk.push_back(absorbUpdate(runs + run));
    }
    for (size_t i = 0; i < count; ++i) requireRight(connection, fmt::format("s{}", i), rollupBy(kKeys[i]));
    service.stop();
    double bytes = 0;
    for (const auto& file : std::filesystem::recursive_directory_iterator(service.dataDirectory() / "state"))
      bytes += file.is_regular_file() ? static_cast<double>(file.file_size()) : 0;
    megabytes.push_back(bytes / (1 << 20));
  }

  const size_t count;
  Series seconds, secondsFromDisk, megabytes;
};

}  // namespace

void shopCreation(Bench& bench) {
  Shop shop(bench);
  const auto compare = [&](const std::string& name, const std::string& query, const std::string& key,
                           const std::string& clause) {
    Figure figure{"`CREATE STREAM` of " + name, "s", {}, atMost(1.5), "materialized view"};
    for (int run = 0; run < bench.runs; ++run) {
      figure.theirs.push_back(secondsOf([&] {
        shop.connection.execute(fmt::format("CREATE MATERIALIZED VIEW m AS {}; CREATE UNIQUE INDEX ON m ({})",
                                            testing::withoutStreaming(query), key));
      }));
      shop.settle();
      figure.ours.push_back(secondsOf([&] {
        testing::executeStream(shop.connection, fmt::format("CREATE STREAM s AS ({}) {}", query, clause));
      }));
      requireRight(shop.connection, "s", "TABLE m");
      testing::executeStream(shop.connection, "DROP STREAM s");
      shop.connection.execute("DROP MATERIALIZED VIEW m");
      shop.settle();
    }
    bench.report.add(figure);
  };
  compare("the shop's rollup", rollupBy(kKeys[0]), "region, category, status", "");
  compare("the shop's wide stream", wideQuery(), "id", "PRIMARY KEY (id)");
}

void shopUpdate(Bench& bench) {
  Shop shop(bench);
  testing::executeStream(shop.connection,
                         fmt::format("CREATE STREAM s AS ({}) PRIMARY KEY (id)", wideQuery()));
  shop.connection.execute("CREATE TABLE copy AS TABLE s; ALTER TABLE copy ADD PRIMARY KEY (id)");
  shop.connection.execute("VACUUM ANALYZE");
  Figure figure{"400,000 rewritten rows of the wide stream", "s", {}, atMost(1.5), "`UPDATE` of a copy"};
  for (int run = 0; run < bench.runs; ++run) {
    figure.ours.push_back(shop.absorbUpdate(run));
    shop.settle();
    figure.theirs.push_back(secondsOf([&] {
      shop.connection.query("UPDATE copy SET status = status || '+' WHERE order_id % 5 = $1::int % 5", {run});
    }));
  }
  requireRight(shop.connection, "s", wideQuery());
  bench.report.add(figure);
}

void shopRollups(Bench& bench) {
  Rollups one(bench, 1, "none");
  one.measure(bench.runs);
  Rollups apart(bench, std::size(kKeys), "none");
  apart.measure(bench.runs);
  bench.report.add(
      {"An update under ten rollups of the shop", "s", apart.seconds, atMost(12), "one rollup", one.seconds});
  bench.report.add({"Those ten, beside one that reads the disk too", "s", apart.seconds, atMost(12),
                    "one rollup", one.secondsFromDisk});
  Rollups grouped(bench, std::size(kKeys), "reports");
  grouped.measure(bench.runs);
  bench.report.add(
      {"The same, in a stream group", "s", grouped.seconds, atMost(3), "one rollup", one.seconds});
  bench.report.add({"That group, beside one that reads the disk too", "s", grouped.seconds, atMost(3),
                    "one rollup", one.secondsFromDisk});
  bench.report.add({"That group's state", "MB", grouped.megabytes, atMost(3), "one rollup", one.megabytes});
}

}  // namespace domino::bench
