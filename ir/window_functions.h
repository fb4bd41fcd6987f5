// The window functions that are no aggregates.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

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

}  // namespace domino::ir
