// The window functions that are no aggregates, and what a window's calls make of rows that tie.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "ir/relation.h"

namespace domino::ir {

enum class WindowFunction {
  RowNumber,
  Rank,
  DenseRank,
  PercentRank,
  CumeDist,
  Ntile,
  Lag,
  Lead,
  FirstValue,
  LastValue,
  NthValue
};

inline std::optional<WindowFunction> findWindowFunction(std::string_view name) {
  using enum WindowFunction;
  constexpr std::pair<std::string_view, WindowFunction> kFunctions[] = {{"row_number", RowNumber},
                                                                        {"rank", Rank},
                                                                        {"dense_rank", DenseRank},
                                                                        {"percent_rank", PercentRank},
                                                                        {"cume_dist", CumeDist},
                                                                        {"ntile", Ntile},
                                                                        {"lag", Lag},
                                                                        {"lead", Lead},
                                                                        {"first_value", FirstValue},
                                                                        {"last_value", LastValue},
                                                                        {"nth_value", NthValue}};
  for (const auto& [known, function] : kFunctions) {
    if (known == name) return function;
  }
  return std::nullopt;
}

/// Whether its result depends on the order of rows that tie.
bool seesOrderOfPeers(const WindowCall& each);
/// Whether further sort keys would change its meaning.
bool needsPeers(const WindowCall& each);

}  // namespace domino::ir
