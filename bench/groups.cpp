// Ten rollups of one join in a stream group, beside one of them alone.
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
    ANALYZE; SET domino.dialect = extended)";

// Each has the status, so the update changes all of them.
constexpr const char* kKeys[] = {"region, category", "region", "category",         "segment", "brand",
                                 "channel",          "day",    "segment, channel", "joined",  "quantity"};

std::string rollupBy(std::string_view keys) {
  return fmt::format(
      "SELECT {0}, status, count(*), sum(quantity * price) FROM STREAMING items"
      " JOIN STREAMING orders o ON o.id = order_id JOIN STREAMING customers c ON c.id = customer"
      " JOIN STREAMING products p ON p.id = product GROUP BY {0}, status",
      keys);
}

struct Shop {
  Shop(Bench& bench, size_t count, const std::string& group) : database(bench.cluster), rollups(count) {
    connection.execute(kShop);
    for (size_t i = 0; i < rollups; ++i) {
      testing::executeStream(connection, fmt::format("CREATE STREAM s{} AS ({}) WITH (stream_group = {})", i,
                                                     rollupBy(kKeys[i]), group));
    }
    service.stop();
  }

  /// From the commit until all the rollups have it. Only one shop has a service at a time.
  double absorbUpdate(int run) {
    service.start();
    connection.execute("CALL domino.sync(timeout => '10min')");
    connection.query("UPDATE orders SET status = status || '+' WHERE id % 5 = $1::int % 5", {run});
    const double seconds = secondsOf([&] { connection.execute("CALL domino.sync(timeout => '10min')"); });
    service.stop();
    return seconds;
  }

  double megabytes() const {
    double bytes = 0;
    for (const auto& file : std::filesystem::recursive_directory_iterator(service.dataDirectory() / "state"))
      bytes += file.is_regular_file() ? static_cast<double>(file.file_size()) : 0;
    return bytes / (1 << 20);
  }

  void requireRight() {
    for (size_t i = 0; i < rollups; ++i)
      bench::requireRight(connection, fmt::format("s{}", i), rollupBy(kKeys[i]));
  }

  testing::Database database;
  const size_t rollups;
  testing::Service service{database};
  pg::Connection connection = database.connect();
};

}  // namespace

void groups(Bench& bench) {
  Shop one(bench, 1, "none");
  Shop ten(bench, std::size(kKeys), "reports");
  Figure time{"Ten rollups of a join in a group, an update", "s", {}, atMost(3), "one rollup"};
  Figure disk{"Ten rollups of a join in a group, their state", "MB", {}, atMost(3), "one rollup"};
  for (int run = 0; run < bench.runs; ++run) {
    time.theirs.push_back(one.absorbUpdate(run));
    time.ours.push_back(ten.absorbUpdate(run));
    disk.theirs.push_back(one.megabytes());
    disk.ours.push_back(ten.megabytes());
  }
  one.requireRight();
  ten.requireRight();
  bench.report.add(time);
  bench.report.add(disk);
}

}  // namespace domino::bench
