// Queries after Nexmark's, with no server, beside Flink SQL if the environment names a Python that has it.
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <map>
#include <numeric>
#include <sstream>

#include "bench/bench.h"
#include "bench/offline.h"
#include "codegen/program.h"
#include "frontend/script.h"
#include "frontend/statement.h"
#include "runtime/dataflow/dataflow.h"
#include "runtime/state/store.h"

namespace domino::bench {
namespace {

constexpr const char* kSchema =
    "CREATE TABLE persons (n bigint); CREATE TABLE auctions (n bigint); CREATE TABLE bids (n bigint)";
constexpr int64_t kEvents = 4'000'000;
constexpr int64_t kCheckedEvents = 10'000;
/// Both engines give their changes after at most so many.
constexpr int64_t kEventsInAStep = 50'000;

struct Query {
  std::string name;
  std::string sql;
};

/// Each has the views that it names written out.
std::vector<Query> readQueries() {
  std::vector<std::pair<std::string, std::string>> views;
  std::vector<Query> queries;
  for (const frontend::ScriptItem& item :
       frontend::splitScript(testing::readFile("bench/nexmark/queries.sql"))) {
    if (item.kind == frontend::ScriptItem::Kind::Stream) {
      const auto stream = std::get<frontend::CreateStream>(frontend::parseStreamStatement(item.text));
      std::vector<std::string> used;
      for (const auto& [name, definition] : views) {
        if (item.text.find("FROM " + name) != std::string::npos ||
            item.text.find("JOIN " + name) != std::string::npos)
          used.push_back(definition);
      }
      queries.push_back(
          {stream.name.name, fmt::format("WITH {} {}", fmt::join(used, ", "), stream.plainQuery)});
    } else {
      const std::vector<std::string> words =
          absl::StrSplit(item.text.substr(item.text.find("CREATE VIEW")), absl::MaxSplits(' ', 4));
      views.emplace_back(words[2],
                         fmt::format("{} AS ({})", words[2], words[4].substr(0, words[4].find(';'))));
    }
  }
  return queries;
}

struct CountingHost : OfflineHost {
  void output(std::span<const kernel::Record> records) override {
    for (const kernel::Record& record : records) rows += record.weight;
  }
  int64_t rows = 0;
};

/// Gives the rows of the result.
int64_t run(const codegen::Program& program, state::Database& state, int64_t events) {
  const std::map<std::string, int64_t> shares{{"persons", 1}, {"auctions", 3}, {"bids", 46}};
  const delta::Plan& plan = *program.plan;
  state::Store store(state, "bench");
  CountingHost host;
  dataflow::Dataflow dataflow(program, delta::initialStateIds(plan), store, host);
  dataflow.seed();
  const std::vector changes(kernel::kBatchRows, kernel::Change::Insert);
  const std::vector<uint8_t> valid(kernel::kBatchRows / 8, 0xff);
  std::vector<int64_t> numbers(kernel::kBatchRows);
  const kernel::Batch batch{kernel::kBatchRows, changes.data(), {{valid.data(), numbers.data(), nullptr}}};
  for (int64_t done = 0; done < events; done += kEventsInAStep) {
    for (delta::OperatorId id = 0; id < plan.operators.size(); ++id) {
      const auto* source = std::get_if<delta::Source>(&plan.operators[id].node);
      if (source == nullptr) continue;
      const int64_t share = shares.at(source->name.substr(source->name.find('.') + 1));
      const int64_t last = std::min(events, done + kEventsInAStep) / 50 * share;
      for (int64_t before = done / 50 * share; before < last; before += kernel::kBatchRows) {
        std::iota(numbers.begin(), numbers.end(), before + 1);
        dataflow.push(id, source->table, batch, 0, std::min<int64_t>(kernel::kBatchRows, last - before));
      }
    }
    dataflow.flush();
  }
  return host.rows;
}

/// A line for each query, as flink.py prints it.
std::vector<std::string> byFlink(const char* python, const std::vector<Query>& queries, int runs) {
  std::vector<std::string> arguments{python, "bench/nexmark/flink.py", std::to_string(kEvents),
                                     std::to_string(kCheckedEvents), std::to_string(runs)};
  for (const Query& query : queries) arguments.push_back(testing::withoutStreaming(query.sql));
  const testing::Outcome outcome = testing::run(arguments);
  if (outcome.status != 0) throw std::runtime_error(outcome.output);
  std::vector<std::string> lines = absl::StrSplit(outcome.output, '\n');
  std::erase_if(lines, [](const std::string& line) { return !line.starts_with("result "); });
  return lines;
}

}  // namespace

void nexmark(Bench& bench) {
  const std::vector<Query> queries = readQueries();
  const char* python = std::getenv("FLINK_PYTHON");
  const std::vector<std::string> peer =
      python ? byFlink(python, queries, bench.runs) : std::vector<std::string>();
  const testing::TemporaryFolder folder;
  state::Database state(folder.path(), uint64_t{4} << 30);
  codegen::Compiler compiler;
  Series ratios;
  for (size_t i = 0; i < queries.size(); ++i) {
    const auto program =
        compileStream(fmt::format("CREATE STREAM s AS ({})", queries[i].sql), *catalogOf(kSchema), compiler);
    Figure figure{absl::StrReplaceAll(queries[i].name, {{"_", " "}}), "events/s", {}, {}, "Flink"};
    for (int round = 0; round < bench.runs; ++round)
      figure.ours.push_back(kEvents / secondsOf([&] { run(*program, state, kEvents); }));
    if (python) {
      std::istringstream fields(peer.at(i).substr(peer.at(i).find(' ')));
      int64_t rows = 0;
      if (fields >> rows; rows != run(*program, state, kCheckedEvents))
        throw std::runtime_error("Flink has another number of rows for " + queries[i].name);
      for (double seconds = 0; fields >> seconds;) figure.theirs.push_back(kEvents / seconds);
      ratios.push_back(median(figure.ours) / median(figure.theirs));
      figure.target = atLeast(1);
    }
    bench.report.add(figure, "nexmark");
  }
  if (python)
    bench.report.add({"Nexmark, the median query (slowest to fastest)", "× Flink", ratios, atLeast(10)});
}

}  // namespace domino::bench
