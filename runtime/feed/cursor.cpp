#include "runtime/feed/cursor.h"

#include <algorithm>
#include <utility>

#include "runtime/catalog/sources.h"

namespace domino::feed {

Cursor::Cursor(Input& input, const delta::Plan& plan, Oid view, dataflow::Dataflow& dataflow, Start start)
    : input_(input),
      plan_(plan),
      view_(view),
      intake_(plan, view, dataflow, input.feed.log(), std::move(start.layouts)),
      position_(start.position),
      replayUntil_(start.replayUntil) {
  watchForUnannouncedPartitions();
}

void Cursor::watchForUnannouncedPartitions() {
  const bool hasPartitions = std::ranges::any_of(intake_.layouts(), [&](const auto& entry) {
    return !entry.second.leaves.contains(std::get<delta::Source>(plan_.operators[entry.first].node).table);
  });
  if (!hasPartitions) return;
  const bool hasTriggers = catalog::hasEventTriggers(*feed().connections().acquire());
  wildcard_ = hasTriggers ? Feed::Subscription::kUnreadTable : Feed::Subscription::kAnyTable;
  intake_.watchForPartitions([this, hasTriggers](Oid root, Oid table) {
    return !isReplaying() &&
           catalog::mayBeUnannouncedPartition(*feed().connections().acquire(), root, table, hasTriggers);
  });
}

void Cursor::apply(Lsn to, Intake::Deadline deadline) {
  if (isReplaying()) to = std::min(to, replayUntil_);
  // The feed knows how far no tick has had any of its tables.
  if (isSubscribed_) position_ = std::max(position_, std::min(input_.subscription.reached(), to));
  position_ = intake_.apply(position_, to, deadline);
}

void Cursor::confirm(Lsn position, bool layoutChanged) {
  if (std::exchange(isSubscribed_, true) && !layoutChanged) return input_.subscription.advance(position);
  std::set<Oid> tables = tablesOf(plan_, intake_.layouts());
  tables.insert(view_);
  if (wildcard_) tables.insert(*wildcard_);
  input_.subscription.follow(tables, position);
}

}  // namespace domino::feed
