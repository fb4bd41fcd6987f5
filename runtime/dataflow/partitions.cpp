#include "runtime/dataflow/partitions.h"

#include <algorithm>

#include "ir/traits.h"
#include "ir/walk.h"

namespace domino::dataflow {
namespace {

struct Reach {
  std::set<OperatorId> stateless;
  bool deservesShares = true;
};

Reach reachOf(const delta::Plan& plan, OperatorId source) {
  Reach reach{{source}};
  std::set<OperatorId> ungrouped{source};
  for (OperatorId id = source + 1; id < plan.operators.size(); ++id) {
    const delta::Operator& op = plan.operators[id];
    const auto readsAny = [&](const std::set<OperatorId>& ids) {
      return std::ranges::any_of(delta::inputs(op), [&](OperatorId input) { return ids.contains(input); });
    };
    if (readsAny(ungrouped) && !std::holds_alternative<delta::Aggregate>(op.node)) ungrouped.insert(id);
    if (!readsAny(reach.stateless)) continue;
    if (delta::traitsOf(op).keeps == delta::Traits::Keeps::Nothing) reach.stateless.insert(id);
    // A share would keep the rows that the clock lets a Crossing forget. A negative one would look like
    // drift.
    const auto* all = std::get_if<delta::Union>(&op.node);
    const auto negates = [&](const auto& branch) {
      return branch.negate && reach.stateless.contains(branch.input);
    };
    if (std::holds_alternative<delta::Crossing>(op.node) ||
        (all && std::ranges::any_of(all->branches, negates)))
      reach.deservesShares = false;
  }
  if (ungrouped.contains(plan.sink.input) || std::get<delta::Source>(plan.operators[source].node).horizon)
    reach.deservesShares = false;
  return reach;
}

std::string encode(const RowError& error) {
  return error.error.sqlState + '\0' + error.error.message + '\0' + error.row;
}

RowError errorOf(const Record& record) {
  const std::string_view text = record.row.view();
  const size_t first = text.find('\0');
  const size_t last = text.rfind('\0');
  return {std::string(record.key.view()),
          {std::string(text.substr(0, first)), std::string(text.substr(first + 1, last - first - 1))},
          std::string(text.substr(last + 1)),
          record.weight};
}

}  // namespace

Partitions::Partitions(Workspace& workspace) : workspace_(workspace) {
  workspace.errors.setObserver([this](const RowError& error) { noteError(error); });
}

void Partitions::addSource(OperatorId id, Source& source) {
  if (workspace_.plan.hasHistory) return;
  Reach reach = reachOf(workspace_.plan, id);
  state::Table& tallies = workspace_.table(id, kFirstShareIndex);
  sources_.emplace(id, Followed{source, tallies, Shares(workspace_, id, 0), std::move(reach.stateless),
                                reach.deservesShares, tallies.find(std::string_view()) != nullptr});
}

Pipe::Consumer Partitions::watch(const codegen::Stage& stage, Operator& op, Pipe::Consumer consumer) {
  Entrance* entrance = nullptr;
  bool keepsRows = false;
  for (auto& [id, followed] : sources_) {
    if (!followed.stateless.contains(stage.producer) || followed.stateless.contains(stage.consumer)) continue;
    if (auto* aggregate = dynamic_cast<Aggregate*>(&op)) {
      if (followed.hasShares) followed.aggregates.insert(aggregate);
      continue;
    }
    keepsRows = true;
    if (!followed.hasShares) continue;
    if (entrance == nullptr) entrance = &entrances_.emplace_back(workspace_, stage, consumer.accept);
    followed.entrances.push_back(entrance);
  }
  if (!keepsRows) return consumer;
  consumer.accept = [this, entrance, accept = std::move(consumer.accept)](Records records) {
    const OriginScope scope(workspace_.origin, {});
    if (const Origin& origin = scope.outer(); origin.share && origin.keepsShare)
      entrance->shares.add(*origin.share, records);
    accept(records);
  };
  return consumer;
}

void Partitions::start() {
  for (auto& [id, followed] : sources_) {
    followed.tallies.assign(followed.tallies.lookup(std::string_view()), "started");
    followed.isStarted = true;
  }
}

// After TRUNCATE, a table without partitions has nothing left that it would cost to read.
Partitions::Followed* Partitions::find(OperatorId source, kernel::Oid partition) {
  const delta::Plan& plan = workspace_.plan;
  if (partition == std::get<delta::Source>(plan.operators[source].node).table && !plan.keepsPurged)
    return nullptr;
  const auto found = sources_.find(source);
  return found != sources_.end() && found->second.isStarted ? &found->second : nullptr;
}

Partitions::Tally Partitions::tallyOf(Followed& followed, kernel::Oid partition) {
  const state::Cell* cell = followed.tallies.find(bytesOf(partition));
  return cell != nullptr ? load<Tally>(cell->data) : Tally{};
}

Origin Partitions::admit(OperatorId source, kernel::Oid partition, const Slice& rows,
                         const Weights& weights) {
  Followed* followed = find(source, partition);
  if (followed == nullptr) return {};
  Weights additions{};
  std::ranges::transform(weights, additions.begin(), [](int64_t weight) { return weight > 0; });
  Tally tally = tallyOf(*followed, partition);
  tally.rows += 2 * static_cast<int64_t>(rows.count(additions)) - static_cast<int64_t>(rows.count(weights));
  tally.latest = std::max(tally.latest, followed->source.latestOf(rows));
  followed->tallies.assign(followed->tallies.lookup(bytesOf(partition)), bytesOf(tally));
  return {.share = ShareId{workspace_.stateIds[source], partition}, .keepsShare = followed->hasShares};
}

void Partitions::noteError(const RowError& error) {
  const std::optional<ShareId>& share = workspace_.origin.share;
  for (auto& [id, followed] : sources_) {
    if (!share || workspace_.stateIds[id] != share->source) continue;
    const std::string text = encode(error);
    followed.errors.add(*share, std::array{Record{error.weight, Bytes::of(error.identity), Bytes::of(text)}});
  }
}

std::optional<int64_t> Partitions::rowsOf(OperatorId source, kernel::Oid partition) {
  Followed* followed = find(source, partition);
  return followed != nullptr ? std::optional(tallyOf(*followed, partition).rows) : std::nullopt;
}

bool Partitions::canRetract(OperatorId source, kernel::Oid partition) {
  Followed& followed = sources_.at(source);
  return followed.hasShares || followed.source.hasLeftForGood(tallyOf(followed, partition).latest);
}

void Partitions::retract(OperatorId source, kernel::Oid partition) {
  Followed& followed = sources_.at(source);
  const ShareId share{workspace_.stateIds[source], partition};
  followed.tallies.resize(followed.tallies.lookup(bytesOf(partition)), 0);
  followed.errors.take(share, [&](Records errors) {
    for (const Record& error : errors) workspace_.host.error(errorOf(error));
  });
  for (Aggregate* aggregate : followed.aggregates) aggregate->retract(share);
  for (Entrance* entrance : followed.entrances) entrance->shares.take(share, entrance->accept);
}

void Partitions::inherit(OperatorId source, Partitions& earlier, OperatorId earlierSource) {
  Followed& followed = sources_.at(source);
  Followed& before = earlier.sources_.at(earlierSource);
  forEachKey(earlier.workspace_, state::Table::Scan(before.tallies), [&](const std::string& key) {
    followed.tallies.assign(followed.tallies.lookup(key), before.tallies.lookup(key).value());
  });
}

void Partitions::release() {
  for (auto& [id, followed] : sources_) followed.errors.release();
  for (Entrance& entrance : entrances_) entrance.shares.release();
}

}  // namespace domino::dataflow
