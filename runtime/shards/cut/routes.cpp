#include "runtime/shards/cut/routes.h"

#include <algorithm>
#include <utility>

namespace domino::shards {
namespace {

using Values = std::map<std::string, std::string>;

bool differ(const Values& known, const Values& present) {
  return std::ranges::any_of(present, [&](const auto& fact) {
    const auto found = known.find(fact.first);
    return found != known.end() && !found->second.empty() && found->second != fact.second;
  });
}

}  // namespace

Harm updateFacts(Facts& known, Facts present) {
  for (auto& [name, value] : present.lasting) {
    if (value.empty() && known.lasting.contains(name)) value = known.lasting.at(name);
  }
  const Facts before = std::exchange(known, std::move(present));
  if (before.lasting.empty()) return Harm::None;
  const auto cameWithRows = [&](const auto& part) {
    return !part.second && !before.parts.contains(part.first);
  };
  if (differ(before.lasting, known.lasting) || std::ranges::any_of(known.parts, cameWithRows) ||
      (before.files != known.files && differ(before.versions, known.versions)))
    return Harm::Lost;
  const auto isGone = [&](const auto& part) { return !known.parts.contains(part.first); };
  return std::ranges::any_of(before.parts, isGone) ? Harm::Shrunk : Harm::None;
}

void Placements::apply(const CatalogChange& change) {
  switch (change.kind) {
    using enum CatalogChange::Kind;
    case Placed:
      all[change.placement] = {change.shard, change.group};
      break;
    case Unplaced:
      all.erase(change.placement);
      break;
    case ShardAdded:
      leafOfShard[change.shard] = change.table;
      break;
    case ShardDropped:
      leafOfShard.erase(change.shard);
      std::erase_if(shardOfTable, [&](const auto& entry) { return entry.second == change.shard; });
      break;
  }
}

std::set<int64_t> Placements::countedIn(int group) const {
  std::set<int64_t> shards;
  for (const auto& [id, placement] : all) {
    if (placement.second == group) shards.insert(placement.first);
  }
  for (const auto& [id, placement] : all) {
    if (placement.second < group) shards.erase(placement.first);
  }
  return shards;
}

}  // namespace domino::shards
