#include "runtime/dataflow/aggregate/recent_groups.h"

#include <array>
#include <utility>

namespace domino::dataflow {

namespace {

constexpr uint32_t kMostParts = kernel::RecentGroups::kMostParts;
constexpr uint32_t kLeadingWords = kernel::RecentGroups::kLeadingWords;
constexpr int kPlaceBits = 13;
/// A step with fewer rows does not repay the cache.
constexpr uint64_t kLeastRows = 512;
/// A step with more misses has too many groups, and the cache keeps what it has.
constexpr uint64_t kMostRows = 4 << kPlaceBits;

}  // namespace

RecentGroups::RecentGroups(const Workspace& workspace, const Columns& keys)
    : workspace_(workspace), keys_(workspace.plan, keys) {}

void RecentGroups::note(std::span<state::Cell* const> groups) {
  dropIfRelieved();
  rows_ += groups.size();
  if (rows_ < kLeastRows || rows_ > kMostRows) return;
  entries_.resize((kLeadingWords + keys_.columns().size()) << kPlaceBits);
  for (state::Cell* group : groups) note(*group);
}

void RecentGroups::note(state::Cell& group) {
  const size_t parts = keys_.columns().size();
  std::array<int64_t, kLeadingWords + kMostParts> entry{reinterpret_cast<int64_t>(group.data),
                                                        reinterpret_cast<int64_t>(&group)};
  uint64_t hash = 0;
  const char* cursor = group.key().data();
  for (size_t i = 0; i < parts; ++i) {
    Datum value;
    if (!kernel::readValue(cursor, keys_.rep(i), value)) return;
    entry[kLeadingWords + i] = kernel::integerOf(value, keys_.rep(i));
    hash = (hash ^ entry[kLeadingWords + i]) * kernel::RecentGroups::kMultiplier;
  }
  std::copy_n(entry.begin(), kLeadingWords + parts,
              &entries_[(hash >> (64 - kPlaceBits)) * (kLeadingWords + parts)]);
}

kernel::RecentGroups RecentGroups::view() {
  static constexpr std::array<int64_t, size_t{2} * (kLeadingWords + kMostParts)> kTwoEmptyEntries{};
  dropIfRelieved();
  if (entries_.empty()) return {kTwoEmptyEntries.data(), 63};
  return {entries_.data(), 64 - kPlaceBits};
}

void RecentGroups::dropIfRelieved() {
  if (std::exchange(reliefs_, workspace_.reliefs) != workspace_.reliefs) clear();
}

void RecentGroups::clear() {
  discard(entries_);
  rows_ = 0;
}

}  // namespace domino::dataflow
