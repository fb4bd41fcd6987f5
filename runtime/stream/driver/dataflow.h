// Runs one stream's compiled plan over batches of changes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/delta_plan.h"
#include "kernel/batch.h"
#include "kernel/context.h"
#include "kernel/row.h"

namespace domino::codegen {
class Program;
}
namespace domino::state {
class Store;
}

namespace domino::driver {

/// A row that an expression failed on. Equal errors of equal rows cancel.
struct RowError {
  std::string identity;  ///< The same for the same operator, row and error.
  kernel::Error error;
  std::string row;  ///< For people: `(id, total) = (3, 0)`.
  int64_t weight;
};

struct ServerAnswer {
  std::string value;  ///< The result, encoded as a row of one column.
  std::optional<kernel::Error> error;
};

/// What a dataflow needs from outside. Any of these may throw, after which the dataflow must be discarded.
class Host {
 public:
  virtual ~Host() = default;
  /// Changes of the result, not netted. A key is the locator's columns as spelled, or empty if the sink is
  /// not unique.
  virtual void output(std::span<const kernel::Record> records) = 0;
  virtual void error(const RowError& error) = 0;
  /// One answer for each encoded row of arguments.
  virtual std::vector<ServerAnswer> callServer(delta::OperatorId call,
                                               std::span<const kernel::Bytes> arguments) = 0;
  /// At a flush, each changed group of an insert-only Aggregate, as restoreGroup() takes it.
  virtual void groupChanged(delta::OperatorId aggregate, std::string_view key, std::string_view state) = 0;
  /// Called between batches, also inside a join's fan-out, so that long work can be abandoned.
  virtual void poll() = 0;
};

/// The result's changes up to a flush() depend only on the changes given and on the order of those that reach
/// ledgers and dimensions, never on how they were batched: so a replay rebuilds exactly the state that was
/// lost.
class Dataflow {
 public:
  /// All four must outlive it. It holds next to no memory between flushes.
  Dataflow(const codegen::Program& program, kernel::Environment& environment, state::Store& store,
           Host& host);
  ~Dataflow();

  /// Starts the Seed operators. Called once, on empty state.
  void seed();
  /// Rows `begin` to `end` of a batch whose columns are the Source's, in order. It skips the kinds of change
  /// that the Source's mode does not take, unless the rows are `present` ones: those start any mode.
  void push(delta::OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint32_t begin,
            uint32_t end, bool present = false);
  /// Takes back every row that the Source's ledger has from a partition.
  void retractPartition(delta::OperatorId source, kernel::Oid partition);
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
  /// Whether the result depends on a flush after each transaction: it has a Take whose input is no Source.
  bool flushesEachTransaction() const;

  /// Replaces a group's state with what Host::groupChanged was given. The next flush gives the difference.
  void restoreGroup(delta::OperatorId aggregate, std::string_view key, std::string_view state);

  /// Rows that an operator has given since this dataflow was made, where they are counted.
  std::optional<uint64_t> rowsOut(delta::OperatorId id) const;
  /// The size of an operator's state, roughly.
  uint64_t stateBytes(delta::OperatorId id) const;

 private:
  struct Graph;
  std::unique_ptr<Graph> graph_;
};

}  // namespace domino::driver
