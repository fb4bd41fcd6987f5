// Gives a dataflow the present rows of a stream's tables, at one snapshot of each source.
#pragma once

#include "runtime/dataflow/dataflow.h"
#include "runtime/stream/context.h"
#include "runtime/stream/lifecycle/actions.h"

namespace domino::stream {

/// A snapshot that was read. Every transaction that it does not see commits at or after `position`.
struct Start {
  pg::Lsn position;
  pg::Visibility visibility;
  feed::Layouts layouts;
};
using Starts = std::map<feed::SourceId, Start>;

/// domino.streams shows the backfill's progress for as long as it lives.
class TableScan {
 public:
  /// Checks and publishes the tables.
  TableScan(Context& context, const Caller& caller);
  TableScan(const TableScan&) = delete;
  ~TableScan();

  struct Options {
    bool withStreamedRows;
    /// With a round, the rows are compared with the ledgers instead of added.
    std::optional<uint64_t> round;
    /// The dataflow starts at the clock of the stream's table, and not at that of the snapshots.
    bool keepsClock = false;
  };
  /// It sets the clock, and without a round starts the Seeds. Then come the dimensions.
  Starts read(dataflow::Dataflow& dataflow, Options options);

 private:
  Context& context_;
};

}  // namespace domino::stream
