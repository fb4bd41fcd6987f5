// Shares a dataflow's rows out among copies of its graph, by the key of DISTRIBUTED BY.
#pragma once

#include <atomic>
#include <deque>

#include "runtime/dataflow/dataflow.h"
#include "runtime/dataflow/graph.h"
#include "runtime/dataflow/lane_hash.h"

namespace domino::dataflow {

class Lanes {
 public:
  Lanes(const codegen::Program& program, const delta::StateIds& stateIds, state::Store& store, Host& host,
        Parallelism parallelism);

  Graph& first() { return graphs_.front(); }
  std::deque<Graph>& graphs() { return graphs_; }

  /// Without an owner, the rows are done with when it returns.
  void push(OperatorId source, kernel::Oid partition, const Slice& rows, bool present,
            std::shared_ptr<const void> owner, size_t bytes);
  void drain();
  void flush();

 private:
  struct Waiting {
    OperatorId source;
    kernel::Oid partition;
    kernel::Batch batch;
    uint32_t begin;
    uint32_t end;
    bool present;
    std::shared_ptr<const void> owner;
  };

  void feed(uint32_t lane);
  /// A lane that starts late, or runs slowly, takes fewer of the batches.
  void feedAny(uint32_t lane, std::atomic<size_t>& taken);
  /// Calls `work` for each lane: on several threads, if that many rows repay waking them.
  void forEach(uint64_t rows, const std::function<void(size_t)>& work);

  const Parallelism parallelism_;
  const size_t largeRoundBytes_;
  /// The lanes run once this much is waiting.
  size_t roundBytes_;
  std::unique_ptr<Host> sharedHost_;
  std::deque<Graph> graphs_;
  /// By Source. Empty if any lane may take any row.
  std::map<OperatorId, std::vector<KeyColumn>> keys_;
  std::vector<Waiting> waiting_;
  uint64_t waitingRows_ = 0;
  size_t waitingBytes_ = 0;
  uint64_t unflushedRows_ = 0;
};

}  // namespace domino::dataflow
