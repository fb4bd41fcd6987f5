// What each partition has put into an Aggregate's groups.
#pragma once

#include <deque>

#include "runtime/dataflow/aggregate/group_states.h"
#include "runtime/dataflow/shares.h"

namespace domino::dataflow {

class GroupShares {
 public:
  GroupShares(Workspace& workspace, OperatorId id)
      : workspace_(workspace), states_(workspace, id, kFirstShareIndex) {
    for (uint32_t set = 0; set < states_.layout().sets.size(); ++set)
      values_.emplace_back(workspace, id, set);
  }

  void addRows(ShareId share, Records records) { states_.add(keys_.of(share, records)); }
  void addState(ShareId share, std::string_view key, std::string_view state) {
    states_.add(std::string(bytesOf(share)).append(key), state);
  }
  /// One for each of the layout's sets.
  std::deque<Shares>& values() { return values_; }

  using StateVisitor = std::function<void(ShareId share, std::string_view key, std::string_view state)>;
  /// Removes the accumulators of one share, and visits them.
  void takeStates(ShareId share, const StateVisitor& visit) { scan(bytesOf(share), /*removes=*/true, visit); }
  void forEachState(const StateVisitor& visit) { scan({}, /*removes=*/false, visit); }

  void release() {
    keys_.release();
    for (Shares& shares : values_) shares.release();
  }

 private:
  void scan(std::string_view prefix, bool removes, const StateVisitor& visit) {
    state::Table& table = states_.table();
    forEachKey(workspace_, state::Table::Scan(table, prefix), [&](const std::string& key) {
      state::Cell& cell = table.lookup(key);
      const std::string state(cell.value());
      if (removes) table.resize(cell, 0);
      visit(load<ShareId>(key.data()), std::string_view(key).substr(sizeof(ShareId)), state);
    });
  }

  Workspace& workspace_;
  GroupStates states_;
  std::deque<Shares> values_;
  SharedKeys keys_;
};

}  // namespace domino::dataflow
