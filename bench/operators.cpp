// Generated code on batches in memory, with no server.
#include <fmt/format.h>

#include <deque>
#include <random>
#include <set>

#include "bench/bench.h"
#include "bench/loops.h"
#include "bench/offline.h"
#include "codegen/program.h"
#include "runtime/scheduler/worker_pool.h"
#include "runtime/state/store.h"
#include "runtime/stream/driver/dataflow.h"

namespace domino::bench {
namespace {

constexpr const char* kSchema = "CREATE TABLE a (k int, v bigint); CREATE TABLE b (k int, v bigint)";
constexpr int kKeys = 1024;
constexpr size_t kRowBytes = sizeof(kernel::Change) + sizeof(int32_t) + sizeof(int64_t);

class Table {
 public:
  /// With one batch, each key stands once.
  explicit Table(int batchCount)
      : changes_(kernel::kBatchRows, kernel::Change::Insert), valid_(kernel::kBatchRows / 8, 0xff) {
    std::mt19937 random(batchCount);
    for (int i = 0; i < batchCount; ++i) {
      std::vector<int32_t>& keys = keys_.emplace_back();
      std::vector<int64_t>& values = values_.emplace_back();
      for (uint32_t row = 0; row < kernel::kBatchRows; ++row) {
        keys.push_back(static_cast<int32_t>((batchCount == 1 ? row : random()) % kKeys));
        values.push_back(static_cast<int64_t>(random() % 1000));
      }
      batches.push_back({kernel::kBatchRows,
                         changes_.data(),
                         {{valid_.data(), keys.data(), nullptr}, {valid_.data(), values.data(), nullptr}}});
    }
  }

  std::vector<kernel::Batch> batches;

 private:
  std::vector<kernel::Change> changes_;
  std::vector<uint8_t> valid_;
  std::deque<std::vector<int32_t>> keys_;
  std::deque<std::vector<int64_t>> values_;
};

class CountingHost : public driver::Host {
 public:
  void output(std::span<const kernel::Record> records) override {
    for (const kernel::Record& record : records) total += record.weight;
  }
  void error(const driver::RowError& error) override { throw std::runtime_error(error.row); }
  std::vector<driver::ServerAnswer> callServer(delta::OperatorId, std::span<const kernel::Bytes>) override {
    throw std::logic_error("there is no server");
  }
  void groupChanged(delta::OperatorId, std::string_view, std::string_view) override {}
  void poll() override {}

  int64_t total = 0;
};

int64_t runCompiled(const codegen::Program& program, state::Database& state, const Table& a, const Table& b,
                    scheduler::WorkerPool& workers) {
  const delta::Plan& plan = *program.plan;
  state::Store store(state, "bench");
  CountingHost host;
  driver::Dataflow dataflow(program, store, host,
                            {workers.size(), std::bind_front(&scheduler::WorkerPool::share, &workers)});
  const auto owner = std::make_shared<int>();
  dataflow.seed();
  for (const auto& [name, table] : {std::pair{"b", &b}, {"a", &a}}) {
    for (delta::OperatorId id = 0; id < plan.operators.size(); ++id) {
      const auto* source = std::get_if<delta::Source>(&plan.operators[id].node);
      if (!source || !source->name.ends_with(name)) continue;
      for (const kernel::Batch& batch : table->batches)
        dataflow.lend(id, source->table, batch, 0, batch.rows, owner, batch.rows * kRowBytes);
    }
    dataflow.flush();
  }
  return host.total;
}

}  // namespace

void operators(Bench& bench) {
  const Table a(4000);
  const Table b(1);
  const double rows = static_cast<double>(a.batches.size()) * kernel::kBatchRows;
  struct Workload {
    const char* name;
    const char* query;
    std::function<int64_t()> byHand;
  };
  const Workload workloads[] = {
      {"filter", "SELECT k, v * 2 FROM STREAMING a WHERE v < 100", [&] { return filterByHand(a.batches); }},
      {"rollup", "SELECT k, count(*), sum(v) FROM STREAMING a GROUP BY k",
       [&] { return rollUpByHand(a.batches); }},
      {"join", "SELECT k, a.v, b.v AS w FROM STREAMING a JOIN STREAMING b USING (k)",
       [&] { return joinByHand(a.batches, b.batches); }}};

  const testing::TemporaryFolder folder;
  state::Database state(folder.path(), uint64_t{1} << 30);
  codegen::Compiler compiler;
  scheduler::WorkerPool one(1), two(2);
  for (const Workload& workload : workloads) {
    const auto program =
        compileStream(fmt::format("CREATE STREAM s AS ({}) DISTRIBUTED BY (k)", workload.query),
                      *catalogOf(kSchema), compiler);
    Series ours, split, theirs;
    for (int run = 0; run < bench.runs; ++run) {
      std::set<int64_t> totals;
      ours.push_back(rows / secondsOf([&] { totals.insert(runCompiled(*program, state, a, b, one)); }));
      split.push_back(rows / secondsOf([&] { totals.insert(runCompiled(*program, state, a, b, two)); }));
      theirs.push_back(rows / secondsOf([&] { totals.insert(workload.byHand()); }));
      if (totals.size() != 1)
        throw std::runtime_error(fmt::format("the compiled {} is wrong", workload.name));
    }
    const std::string name = fmt::format("Compiled {}", workload.name);
    bench.report.add({name, "rows/s", ours, atLeast(1), "C++ by hand", theirs});
    bench.report.add({name + ", on two workers", "rows/s", split, atLeast(1.6), "one worker", ours});
  }
}

}  // namespace domino::bench
