// Finds the transaction that a step failed on, so that a stream fails at its last good state.
#pragma once

#include <optional>

#include "runtime/feed/position.h"

namespace domino::stream {

/// A bisection: a step up to `ceiling` has failed, so the next goes only up to `limit`.
struct FaultSearch {
  feed::Position limit;
  feed::Position ceiling;

  /// After a step with these transactions has failed. Nothing once no source has two that could be parted.
  static std::optional<FaultSearch> halve(const feed::Spans& failed) {
    FaultSearch search;
    for (const auto& [source, span] : failed) search.ceiling[source] = span.last + 1;
    search.limit = search.ceiling;
    for (const auto& [source, span] : failed) {
      if (span.first >= span.last) continue;
      search.limit[source] = span.first + (span.last - span.first) / 2 + 1;
      return search;
    }
    return std::nullopt;
  }

  /// After the step up to `limit` has been committed. Nothing if that was all.
  std::optional<FaultSearch> widen() const {
    return limit == ceiling ? std::nullopt : std::optional(FaultSearch{ceiling, ceiling});
  }
};

}  // namespace domino::stream
