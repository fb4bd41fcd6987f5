// Each TPC-H query, kept current while orders arrive.
#include <fmt/format.h>

#include "bench/bench.h"
#include "bench/offline.h"
#include "frontend/script.h"
#include "frontend/statement.h"

namespace domino::bench {
namespace {

constexpr const char* kTransaction = "CALL place_orders(10)";
constexpr int kTransactionsInARun = 5;

/// An order without a limit means nothing to a view, and pg_ivm refuses it.
std::string unordered(const std::string& query) {
  return query.find("LIMIT") == std::string::npos ? query.substr(0, query.rfind("ORDER BY")) : query;
}

std::string byPgIvm(Bench& bench, pg::Connection& connection, const std::string& query) {
  if (!usePgIvm(connection)) return "";
  try {
    createImmv(connection, "triggered", unordered(query));
  } catch (const pg::Error&) {
    return "refused";
  }
  Series times;
  for (int i = 0; i < kTransactionsInARun * bench.runs; ++i)
    times.push_back(1e3 * secondsOf([&] { connection.execute(kTransaction); }));
  connection.execute("DROP TABLE triggered");
  return number(median(times));
}

}  // namespace

void tpch(Bench& bench) {
  const testing::Database database(bench.cluster);
  pg::Connection connection = database.connect();
  const std::string schema = testing::readFile("bench/tpch/schema.sql");
  connection.execute(schema + testing::readFile("bench/tpch/generator.sql"));
  connection.execute("CALL generate(0.1)");
  connection.execute("VACUUM ANALYZE");
  connection.execute("SET domino.dialect = extended; CHECKPOINT");
  const testing::Service service(database);

  Series speedups;
  for (const frontend::ScriptItem& item :
       frontend::splitScript(testing::readFile("bench/tpch/queries.sql"))) {
    if (item.kind != frontend::ScriptItem::Kind::Stream) continue;
    const auto stream = std::get<frontend::CreateStream>(frontend::parseStreamStatement(item.text));
    const std::string& name = stream.name.name;
    const double creation = secondsOf([&] { testing::executeStream(connection, item.text); });
    connection.execute(
        fmt::format("CREATE MATERIALIZED VIEW refreshed AS {} WITH NO DATA", stream.plainQuery));
    connection.execute("CALL domino.sync()");

    Series compilations, absorptions, wholes, refreshes;
    for (int run = 0; run < bench.runs; ++run) {
      compilations.push_back(timeCompilation(item.text, schema));
      for (int i = 0; i < kTransactionsInARun; ++i) {
        const Stopwatch watch;
        connection.execute(kTransaction);
        absorptions.push_back(1e3 * secondsOf([&] { connection.execute("CALL domino.sync()"); }));
        wholes.push_back(1e3 * watch.seconds());
      }
      refreshes.push_back(1e3 *
                          secondsOf([&] { connection.execute("REFRESH MATERIALIZED VIEW refreshed"); }));
      requireRight(connection, name, "TABLE refreshed");
    }
    const double bytes = std::stod(connection.execute("SELECT state_bytes FROM domino.streams").text(0, 0));
    connection.execute("DROP MATERIALIZED VIEW refreshed");
    testing::executeStream(connection, "DROP STREAM " + name);

    speedups.push_back(median(refreshes) / median(absorptions));
    bench.report.addRow("tpch",
                        {name, number(median(compilations)), number(creation), number(bytes / (1 << 20)),
                         number(median(absorptions)), number(median(refreshes)), number(speedups.back()),
                         number(median(wholes)), byPgIvm(bench, connection, stream.plainQuery)});
  }
  bench.report.add({"TPC-H, the median query (slowest to fastest)", "× REFRESH", speedups, atLeast(20)});
}

}  // namespace domino::bench
