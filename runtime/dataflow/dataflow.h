// Runs one stream's compiled plan over batches of changes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/state_ids.h"
#include "kernel/batch.h"
#include "runtime/dataflow/host.h"

namespace domino::codegen {
class Program;
}
namespace domino::state {
class Store;
}

namespace domino::dataflow {

class Graph;
class Lanes;

/// The work may be split into lanes, each with its own part of the state.
struct Parallelism {
  /// More than one only if the plan has a delta::Distribution. A store must always be used with the same.
  uint32_t lanes = 1;
  /// Calls `work` once for each number below `count`, on the threads that are free, and returns after all.
  std::function<void(size_t count, const std::function<void(size_t)>& work)> share;
};

/// The result's changes up to a flush() depend only on the changes given and on the order of those that reach
/// ledgers and dimensions, never on how they were batched: so a replay rebuilds exactly the state that was
/// lost.
class Dataflow {
 public:
  /// The program, the store and the host must outlive it. It holds next to no memory between flushes.
  Dataflow(const codegen::Program& program, delta::StateIds stateIds, state::Store& store, Host& host,
           Parallelism parallelism = {});
  ~Dataflow();

  /// As in kernel::Environment.
  std::vector<kernel::Oid> enumTypes() const;
  void setEnumLabels(kernel::Oid type, const std::vector<std::string>& inOrder);
  bool missedEnumLabel() const;

  /// As a timestamptz. Nothing if the plan does not read it, or it is not set yet.
  std::optional<int64_t> clock() const { return clock_; }
  /// Sets the clock to what it was at the store's checkpoint.
  void resumeClock(std::optional<int64_t> time);
  /// Applies the clock's move to a time, unless it is there already. On empty state, this comes first.
  void moveClock(int64_t time);
  /// After a flush. Empty if no move of the clock can change the result.
  DueTest dueTest();
  /// The least value of a Source's horizon column that it still takes, if it has such a limit.
  std::optional<int64_t> cutoff(delta::OperatorId source);

  /// Starts the Seed operators, and the counting of each partition's rows. Called once, on empty state.
  void seed();
  /// Rows `begin` to `end` of a batch whose columns are the Source's, in order. It skips the kinds of change
  /// that the Source's mode does not take, unless the rows are `present` ones: those start any mode.
  void push(delta::OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint32_t begin,
            uint32_t end, bool present = false);
  /// As push(), for a batch that lasts as long as `owner`, which holds that many bytes. Lanes put such
  /// batches off until they have enough to share out, or until drain() or flush().
  void lend(delta::OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint32_t begin,
            uint32_t end, std::shared_ptr<const void> owner, size_t bytes);
  void drain();
  /// As push(), for rows that are all deletions, in a plan that keeps purged rows.
  void purge(delta::OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint32_t begin,
             uint32_t end);
  /// Takes back every row that the Source has from a partition, or purges them. Gives false if its state does
  /// not tell what they were.
  bool retractPartition(delta::OperatorId source, kernel::Oid partition);
  /// That column of the Source, which only a keyless ledger's identity uses, was dropped upstream. From now
  /// on it arrives as NULL, and the ledger's identities match as if it had always been NULL.
  void forgetColumn(delta::OperatorId source, size_t position);
  /// After a gap, gives a STREAMING ALL Source with a ledger some of its table's present rows. A row that the
  /// ledger has with the same values keeps what it produced; any other is taken afresh. Each `round` is above
  /// zero and differs from those before.
  void reconcile(delta::OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint64_t round);
  /// Retracts the rows that reconcile() was not given in this round.
  void finishReconcile(delta::OperatorId source, uint64_t round);
  /// Gives the host all that the changes so far imply. Needed after a dimension's changes before the streamed
  /// rows that should see them, and after streamed rows before a dimension's changes that they should not
  /// see.
  void flush();
  /// Whether a row or a group was retracted more often than added. After a flush at the end of a transaction,
  /// that proves that some retraction was computed otherwise than its addition.
  bool hasNegativeCounts() const;
  /// Whether the result depends on a flush after each transaction: it has a Numbering, or a Take whose input
  /// is no Source.
  bool flushesEachTransaction() const;

  /// After a flush, gives the host the whole result once more. The plan must end in a Join or an Aggregate.
  void giveResult();

  /// Replaces a group's state with what Host::groupChanged was given; a purged part is added instead. The
  /// next flush gives the difference.
  void restoreGroup(delta::OperatorId aggregate, std::string_view key, std::string_view state);

  /// Of a plan with history, which has only one.
  Graph& graph();

  /// Rows that an operator has given since this dataflow was made, where they are counted.
  std::optional<uint64_t> rowsOut(delta::OperatorId id) const;
  /// How long an operator has worked since then. Those of one stage count as its last.
  double seconds(delta::OperatorId id) const;
  /// The size of an operator's state, roughly.
  uint64_t stateBytes(delta::OperatorId id) const;

 private:
  const delta::Plan& plan_;
  const delta::StateIds stateIds_;
  state::Store& store_;
  std::unique_ptr<Lanes> lanes_;
  const bool readsClock_;
  std::optional<int64_t> clock_;
};

}  // namespace domino::dataflow
