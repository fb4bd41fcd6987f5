// Generated code on batches in memory, with no server.
#include <fmt/format.h>

#include <deque>
#include <future>
#include <random>

#include "bench/bench.h"
#include "bench/loops.h"
#include "bench/offline.h"
#include "codegen/program.h"
#include "runtime/dataflow/dataflow.h"
#include "runtime/scheduler/worker_pool.h"
#include "runtime/state/store.h"

namespace domino::bench {
namespace {

using kernel::Rep;

constexpr const char* kSchema = "CREATE TABLE a (k int, v bigint); CREATE TABLE b (k int, v bigint)";
constexpr int kKeys = 1024;
constexpr int kBatches = 4000;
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

/// Each column is an integer, or a numeric that is one.
class DigestingHost : public OfflineHost {
 public:
  DigestingHost(std::span<const Rep> columns, Digest& digest) : columns_(columns), digest_(digest) {}

  void output(std::span<const kernel::Record> records) override {
    if (digest_.readsValues) {
      for (const kernel::Record& record : records) digest_.add(valuesOf(record), record.weight);
      return;
    }
    int64_t rows = 0;
    for (const kernel::Record& record : records) rows += record.weight;
    digest_.rows += rows;
  }

 private:
  std::vector<Value> valuesOf(const kernel::Record& record) const {
    std::vector<Value> values;
    const char* cursor = record.row.data;
    for (const Rep rep : columns_) {
      Value& value = values.emplace_back();
      if (kernel::Datum datum{}; kernel::readValue(cursor, rep, datum))
        value = rep == Rep::Numeric ? datum.numeric.coefficient : kernel::integerOf(datum, rep);
    }
    return values;
  }

  std::span<const Rep> columns_;
  Digest& digest_;
};

struct Workload {
  const char* name;
  const char* query;
  std::vector<Rep> columns;
  void (*byHand)(Batches a, Batches b, Digest&);
};

std::vector<Workload> workloads() {
  return {{"Compiled filter",
           "SELECT k, v * 2 FROM STREAMING a WHERE v < 100",
           {Rep::Int32, Rep::Int64},
           [](Batches a, Batches, Digest& digest) { filterByHand(a, digest); }},
          {"Compiled rollup",
           "SELECT k, count(*), sum(v) FROM STREAMING a GROUP BY k",
           {Rep::Int32, Rep::Int64, Rep::Numeric},
           [](Batches a, Batches, Digest& digest) { rollUpByHand(a, digest); }},
          {"Compiled join",
           "SELECT k, a.v, b.v AS w FROM STREAMING a JOIN STREAMING b USING (k)",
           {Rep::Int32, Rep::Int64, Rep::Int64},
           joinByHand}};
}

/// The ways to run a workload.
class Sides {
 public:
  enum Side { ByHand, OneWorker, TwoWorkers };

  explicit Sides(const Workload& workload)
      : workload_(workload),
        program_(compileStream(fmt::format("CREATE STREAM s AS ({}) DISTRIBUTED BY (k)", workload.query),
                               *catalogOf(kSchema), compiler_)) {}

  void requireAgreement(const Table& a) {
    Digest digests[3] = {{true}, {true}, {true}};
    for (const Side side : {ByHand, OneWorker, TwoWorkers}) run(side, a, digests[side]);
    if (digests[OneWorker] != digests[ByHand] || digests[TwoWorkers] != digests[ByHand])
      throw std::runtime_error(fmt::format("{} is wrong", workload_.name));
  }

  /// In rows a second. One pass is too short to time, so it makes as many as fit in a second.
  double rate(Side side, const Table& a) {
    const Stopwatch watch;
    double rows = 0;
    for (Digest digest; watch.seconds() < 1;
         rows += static_cast<double>(a.batches.size()) * kernel::kBatchRows)
      run(side, a, digest);
    return rows / watch.seconds();
  }

 private:
  void run(Side side, const Table& a, Digest& digest) {
    if (side == ByHand) return workload_.byHand(a.batches, b_.batches, digest);
    scheduler::WorkerPool& workers = side == OneWorker ? one_ : two_;
    const delta::Plan& plan = *program_->plan;
    state::Store store(state_, "bench");
    DigestingHost host(workload_.columns, digest);
    dataflow::Dataflow dataflow(*program_, delta::initialStateIds(plan), store, host,
                                {workers.size(), std::bind_front(&scheduler::WorkerPool::share, &workers)});
    const auto owner = std::make_shared<int>();
    dataflow.seed();
    for (const auto& [name, table] : {std::pair{"b", &b_}, {"a", &a}}) {
      for (delta::OperatorId id = 0; id < plan.operators.size(); ++id) {
        const auto* source = std::get_if<delta::Source>(&plan.operators[id].node);
        if (!source || !source->name.ends_with(name)) continue;
        for (const kernel::Batch& batch : table->batches)
          dataflow.lend(id, source->table, batch, 0, batch.rows, owner, batch.rows * kRowBytes);
      }
      dataflow.flush();
    }
  }

  const Workload& workload_;
  const Table b_{1};
  const testing::TemporaryFolder folder_;
  state::Database state_{folder_.path(), uint64_t{1} << 30};
  codegen::Compiler compiler_;
  const std::shared_ptr<const codegen::Program> program_;
  scheduler::WorkerPool one_{1}, two_{2};
};

}  // namespace

void operators(Bench& bench) {
  const Table a(kBatches), twinTable(kBatches);
  for (const Workload& workload : workloads()) {
    Sides sides(workload), twin(workload);
    sides.requireAgreement(a);
    Series ours, split, twins, theirs;
    for (int run = 0; run < bench.runs; ++run) {
      ours.push_back(sides.rate(Sides::OneWorker, a));
      split.push_back(sides.rate(Sides::TwoWorkers, a));
      auto twinRate = std::async(std::launch::async, [&] { return twin.rate(Sides::OneWorker, twinTable); });
      twins.push_back(sides.rate(Sides::OneWorker, a));
      twins.back() += twinRate.get();
      theirs.push_back(sides.rate(Sides::ByHand, a));
    }
    const std::string name = workload.name;
    bench.report.add({name, "rows/s", ours, atLeast(1), "C++ by hand", theirs});
    bench.report.add(
        {name + ", on two workers", "rows/s", split, atLeast(0.9), "two copies that share nothing", twins});
  }
}

void operatorsTenfold(Bench& bench) {
  const Table few(kBatches), many(10 * kBatches);
  for (const Workload& workload : workloads()) {
    Sides sides(workload);
    sides.requireAgreement(many);
    compareTenfold(bench, workload.name, "ns/row",
                   [&](int times) { return 1e9 / sides.rate(Sides::OneWorker, times == 1 ? few : many); });
  }
}

}  // namespace domino::bench
