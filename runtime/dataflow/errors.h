// Turns failed rows into weighted errors.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "ir/state_ids.h"
#include "runtime/dataflow/host.h"
#include "runtime/dataflow/rows.h"

namespace domino::dataflow {

class ErrorReporter {
 public:
  /// Is told of the errors between a Take and its Ledger, with their rows' tickets.
  using Witness = std::function<void(int64_t ticket, const RowError& error)>;

  ErrorReporter(const delta::Plan& plan, const delta::StateIds& stateIds, Host& host);

  void setWitness(OperatorId ledger, const Witness& witness);
  /// It is told of every error.
  void setObserver(std::function<void(const RowError&)> observer) { observer_ = std::move(observer); }
  /// The record's key and row are an encoding of `head` and of `tail`.
  void report(OperatorId culprit, const Columns& head, const Columns& tail, const Record& record,
              const kernel::Error& error);

 private:
  struct Chain {
    ColumnId ticket;
    Witness witness;
  };

  const delta::Plan& plan_;
  const delta::StateIds& stateIds_;
  Host& host_;
  /// Tickets and marks, which mean nothing to people. Marks also depend on batching.
  std::set<ColumnId> hidden_;
  std::map<OperatorId, Chain> chains_;
  std::function<void(const RowError&)> observer_;
};

}  // namespace domino::dataflow
