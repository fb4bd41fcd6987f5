// Comparing positions. The sources' WALs have no common order, so two positions need have none.
#pragma once

#include <algorithm>

#include "runtime/catalog/record.h"

namespace domino::feed {

using catalog::Position;
using catalog::SourceId;

/// A position that does not name a source is at its very beginning.
inline pg::Lsn placeIn(const Position& position, SourceId source) {
  const auto found = position.find(source);
  return found == position.end() ? 0 : found->second;
}

/// Whether it is at or past `goal` in every source.
inline bool reaches(const Position& position, const Position& goal) {
  return std::ranges::all_of(
      goal, [&](const auto& place) { return placeIn(position, place.first) >= place.second; });
}

inline Position earliest(Position a, const Position& b) {
  for (auto& [source, lsn] : a) lsn = std::min(lsn, placeIn(b, source));
  return a;
}

inline Position latest(Position a, const Position& b) {
  for (const auto& [source, lsn] : b) a[source] = std::max(a[source], lsn);
  return a;
}

/// The first and the last of some transactions of one source, by their commits.
struct Span {
  pg::Lsn first = ~pg::Lsn{0};
  pg::Lsn last = 0;

  void add(const Span& more) {
    first = std::min(first, more.first);
    last = std::max(last, more.last);
  }
};
using Spans = std::map<SourceId, Span>;

}  // namespace domino::feed
