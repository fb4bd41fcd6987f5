#include "bench/offline.h"

#include "bench/bench.h"
#include "frontend/script.h"
#include "frontend/snapshot/declarations.h"
#include "ir/lower.h"

namespace domino::bench {

std::shared_ptr<const codegen::Program> compileStream(const std::string& statement, ir::Catalog& catalog,
                                                      codegen::Compiler& compiler) {
  const auto parsed = std::get<frontend::CreateStream>(frontend::parseStreamStatement(statement));
  const frontend::BoundStream bound =
      frontend::bind(parsed, catalog, {.dialect = frontend::Dialect::Extended});
  return compiler.compile(std::make_shared<const delta::Plan>(ir::lower(ir::optimize(bound.query))));
}

std::unique_ptr<ir::Catalog> catalogOf(const std::string& schema) {
  auto catalog = std::make_unique<frontend::SnapshotCatalog>();
  frontend::Declarations declarations(*catalog);
  for (const frontend::ScriptItem& item : frontend::splitScript(schema)) declarations.apply(item.text);
  return catalog;
}

double timeCompilation(const std::string& statement, const std::string& schema) {
  const auto catalog = catalogOf(schema);
  codegen::Compiler compiler;
  return 1e3 * secondsOf([&] { compileStream(statement, *catalog, compiler); });
}

void compilation(Bench& bench) {
  const std::string statement =
      "CREATE STREAM s AS (SELECT n_name, o_orderdate, count(*), sum(o_totalprice)"
      " FROM STREAMING orders JOIN customer ON c_custkey = o_custkey"
      " JOIN nation ON n_nationkey = c_nationkey WHERE o_orderstatus <> 'P' GROUP BY 1, 2)";
  Series times;
  for (int run = 0; run < bench.runs; ++run)
    times.push_back(timeCompilation(statement, testing::readFile("bench/tpch/schema.sql")));
  bench.report.add({"Compiling a three-table stream", "ms", times, atMost(100)});
}

}  // namespace domino::bench
