// What the operators of one dataflow share.
#pragma once

#include "ir/state_ids.h"
#include "runtime/dataflow/errors.h"
#include "runtime/dataflow/link_table.h"
#include "runtime/dataflow/origin.h"
#include "runtime/dataflow/timesheet.h"
#include "runtime/state/store.h"

namespace domino::dataflow {

struct Workspace {
  /// A frame without input or output.
  kernel::Frame frame() {
    return {.links = links.data(), .context = &context, .recycle = [](kernel::Context& used) {
              used.arena.reset();
            }};
  }
  /// An operator's state.
  state::Table& table(OperatorId id, uint32_t index = 0) { return store.table(stateIds[id], index); }
  state::Multiset& multiset(OperatorId id, uint32_t index = 0, state::Multiset::Order order = {}) {
    return store.multiset(stateIds[id], index, std::move(order));
  }
  /// Lets the host abandon the work, and the store shrink, which voids every Cell*.
  void pollAndEvict() {
    host.poll();
    environment.rethrowFailure();
    if (store.relieve()) ++reliefs;
  }

  const codegen::Program& program;
  const delta::StateIds& stateIds;
  kernel::Environment& environment;
  state::Store& store;
  Host& host;
  const delta::Plan& plan = *program.plan;
  LinkTable links{program, environment};
  ErrorReporter errors{plan, stateIds, host};
  Timesheet timesheet{plan};
  kernel::Context context;     ///< Nothing in its arena outlives the giving of a row.
  uint64_t reliefs = 0;        ///< A Cell* is valid for as long as this stays the same.
  int64_t negativeGroups = 0;  ///< Those that have lost more rows than they had.
  uint64_t unflushedRows = 0;  ///< That the tables have given since the last flush.
  int64_t clock = 0;           ///< As a timestamptz.
  Origin origin;
};

/// Visits copies of the scan's keys, a batch at a time. The state may be changed meanwhile.
void forEachKey(Workspace& workspace, state::Table::Scan scan,
                const std::function<void(const std::string&)>& visit);

/// Unlike clear(), it frees the memory.
template <typename... Containers>
void discard(Containers&... containers) {
  const auto swapOut = []<typename Container>(Container& container) { Container().swap(container); };
  (swapOut(containers), ...);
}

}  // namespace domino::dataflow
