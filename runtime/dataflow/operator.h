// An operator that stands between generated stages.
//
// Rows are pushed depth first. A Recursion queues what its loop gives it, and the plan has no other cycle. So
// no other operator is entered while it gives rows; but those after it may make the store shrink, so what it
// gives never points into a cell.
#pragma once

#include <list>
#include <memory>
#include <stdexcept>
#include <vector>

#include "runtime/dataflow/pipe.h"
#include "runtime/state/bytes.h"

namespace domino::dataflow {

/// As it is, it hands on what it gets: it is a Union, a Seed, a WorkingTable, or a Filter or Map with several
/// consumers.
class Operator {
 public:
  Operator(Workspace& workspace, OperatorId id) : workspace_(workspace), id_(id) {}
  Operator(const Operator&) = delete;
  virtual ~Operator() = default;

  /// Takes records in the form of the interface's intake number `port`.
  virtual void accept(size_t /*port*/, Records records) { emit(records); }
  /// Adds what the stage before it needs of it to that stage's frame.
  virtual void prepare(kernel::Frame&) {}
  /// Gives what it has held back. Its inputs have been flushed.
  virtual void flush() {}
  /// Gives what the workspace's clock has changed. The first call comes before any row.
  virtual void moveClock() {}
  /// Empty if no move of the clock would make it give rows.
  virtual DueTest dueTest() { return {}; }
  /// Gives all the rows that it has ever given, netted, from its state. Only a Join and an Aggregate can.
  virtual void giveResult() { throw std::logic_error("the operator does not keep its result"); }
  /// Frees what it needs only while rows flow.
  virtual void release();

  Pipe& connect(const codegen::Stage& stage, Pipe::Consumer consumer) {
    const OperatorId timed = stage.fused.empty() ? stage.consumer : stage.fused.back();
    return pipes_.emplace_back(workspace_, stage.code, interface(), timed, std::move(consumer));
  }
  uint64_t rowsOut() const { return rowsOut_; }

 protected:
  const codegen::Interface& interface() const { return workspace_.program.interfaces[id_]; }
  template <typename Node>
  const Node& node() const {
    return std::get<Node>(workspace_.plan.operators[id_].node);
  }

  void emit(Records records);
  void emit(const Slice& rows, const Weights& weights);

  /// A copy that lasts until send().
  Bytes keep(std::string_view bytes) {
    char* copy = kept_.allocate(bytes.size());
    state::copyBytes(copy, bytes);
    return {copy, bytes.size()};
  }
  /// Queues a row whose bytes last until send(), which it calls when the queue is full.
  [[gnu::always_inline]] void give(int64_t weight, Bytes head, Bytes tail) {
    queue_.push_back({weight, head, tail});
    if (queue_.size() == kernel::kBatchRows || kept_.used() > kQueueBytes) send();
  }
  void send();

  Workspace& workspace_;
  const OperatorId id_;

 private:
  static constexpr size_t kQueueBytes = 256 << 10;

  std::list<Pipe> pipes_;
  std::vector<Record> queue_;
  kernel::Arena kept_;
  uint64_t rowsOut_ = 0;
};

std::unique_ptr<Operator> makeServerCall(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeUnnest(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeJoin(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeBandJoin(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeLookup(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makePad(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeTopN(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeWindow(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeNumbering(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeCrossing(Workspace& workspace, OperatorId id);
std::unique_ptr<Operator> makeClockMap(Workspace& workspace, OperatorId id);
/// `loop` has the operators of delta::loopOf.
std::unique_ptr<Operator> makeRecursion(Workspace& workspace, OperatorId id, std::vector<Operator*> loop);

}  // namespace domino::dataflow
