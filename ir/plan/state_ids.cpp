#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/distribution.h"
#include "ir/plan/fields.h"
#include "ir/print.h"
#include "ir/state_ids.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

uint64_t hashOf(const std::string& text) {
  return XXH3_64bits(text.data(), text.size());
}

/// Describes one operator or the sink by a plan that has nothing else. Its columns are numbered anew, in
/// their old order, for that may decide how rows are encoded.
class Excerpt {
 public:
  Excerpt(const Plan& plan, const std::vector<uint64_t>& earlier) : plan_(plan), earlier_(earlier) {}

  uint64_t fingerprint(Operator op) {
    ir::ColumnSet columns(op.columns.begin(), op.columns.end());
    eachId(op.node, [&](Role role, uint32_t& id) {
      if (role != Role::Input) return static_cast<void>(columns.insert(id));
      inputs_.push_back(std::exchange(id, 0));
    });
    renumber(columns);
    eachId(op.node, [&](Role role, uint32_t& id) { id = role == Role::Input ? 0 : numbers_.at(id); });
    for (ColumnId& column : op.columns) column = numbers_.at(column);
    if (auto* source = std::get_if<Source>(&op.node)) source->name.clear();
    excerpt_.operators.push_back(std::move(op));
    return finish();
  }

  uint64_t fingerprint(Sink sink) {
    inputs_.push_back(std::exchange(sink.input, 0));
    renumber({});
    for (ColumnId& column : sink.columns) column = numbers_.at(column);
    sink.names.clear();
    excerpt_.sink = std::move(sink);
    return finish();
  }

 private:
  void renumber(ir::ColumnSet columns) {
    for (const OperatorId input : inputs_)
      columns.insert(plan_.operators[input].columns.begin(), plan_.operators[input].columns.end());
    for (const ColumnId column : columns) {
      numbers_[column] = static_cast<ColumnId>(excerpt_.columns.size());
      excerpt_.columns.push_back({.type = plan_.columns[column].type});
    }
  }

  uint64_t finish() {
    excerpt_.withData = plan_.withData;
    excerpt_.hasHistory = plan_.hasHistory;
    excerpt_.keepsPurged = plan_.keepsPurged;
    // State outlasts an upgrade of the server.
    excerpt_.settings.values = plan_.settings.values;
    std::string text = ir::toJson(excerpt_);
    for (const OperatorId input : inputs_) {
      text += fmt::format(";{}", earlier_[input]);
      for (const ColumnId column : plan_.operators[input].columns)
        text += fmt::format(" {}", numbers_.at(column));
    }
    return hashOf(text);
  }

  const Plan& plan_;
  const std::vector<uint64_t>& earlier_;
  std::vector<OperatorId> inputs_;
  std::map<ColumnId, ColumnId> numbers_;
  Plan excerpt_{};
};

}  // namespace

std::vector<uint64_t> stateFingerprints(const Plan& plan) {
  const Distribution laneKeys = distributionOf(plan).value_or(Distribution{});
  std::vector<uint64_t> fingerprints;
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    uint64_t own = Excerpt(plan, fingerprints).fingerprint(plan.operators[id]);
    if (const auto keys = laneKeys.find(id); keys != laneKeys.end())
      own = hashOf(fmt::format("{} by {}", own, fmt::join(keys->second, " ")));
    fingerprints.push_back(own);
  }
  fingerprints.push_back(Excerpt(plan, fingerprints).fingerprint(plan.sink));
  // A Take's tables hold what its Ledger gave, and a loop's what its Recursion gave.
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    if (const auto* ledger = std::get_if<Ledger>(&plan.operators[id].node))
      fingerprints[ledger->take] = hashOf(fmt::format("take of {}", fingerprints[id]));
    if (!std::holds_alternative<Recursion>(plan.operators[id].node)) continue;
    for (const OperatorId part : loopOf(plan, id))
      fingerprints[part] = hashOf(fmt::format("{} in {}", fingerprints[part], fingerprints[id]));
  }
  return fingerprints;
}

StateIds initialStateIds(const Plan& plan) {
  StateIds ids(plan.operators.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

StateIds inheritStateIds(const Plan& plan, const Plan& earlier, const StateIds& earlierIds) {
  const std::vector<uint64_t> before = stateFingerprints(earlier);
  std::multimap<uint64_t, StateId> unclaimed;
  for (size_t id = 0; id < earlierIds.size(); ++id) unclaimed.emplace(before[id], earlierIds[id]);
  StateId next = std::ranges::max(earlierIds) + 1;

  const std::vector<uint64_t> now = stateFingerprints(plan);
  StateIds ids;
  for (size_t id = 0; id < plan.operators.size(); ++id) {
    const auto [first, last] = unclaimed.equal_range(now[id]);
    ids.push_back(first == last ? next++ : unclaimed.extract(first).mapped());
  }
  return ids;
}

}  // namespace domino::delta
