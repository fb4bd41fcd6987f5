// Figures, and their place in docs/performance.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace domino::bench {

/// One value for each run.
using Series = std::vector<double>;

double quantile(Series values, double fraction);
inline double median(const Series& values) {
  return quantile(values, 0.5);
}
/// To three digits.
std::string number(double value);

/// A bound on the ratio of the medians, or, where there is no peer, on the median.
struct Target {
  enum class Kind { None, AtLeast, AtMost };
  Kind kind = Kind::None;
  double bound = 0;
};
constexpr Target atLeast(double bound) {
  return {Target::Kind::AtLeast, bound};
}
constexpr Target atMost(double bound) {
  return {Target::Kind::AtMost, bound};
}

struct Figure {
  std::string workload;
  std::string unit;
  Series ours;
  Target target{};
  std::string peer{};
  Series theirs{};
};

/// Prints each row. Unless it is dry, it also puts it in the page, in place of the row with the same first
/// cell.
class Report {
 public:
  explicit Report(bool isDry) : isDry_(isDry) {}

  void add(const Figure& figure, const std::string& table = "figures");
  /// The table is the one that follows the comment `<!-- table -->`.
  void addRow(const std::string& table, const std::vector<std::string>& cells);

 private:
  const bool isDry_;
};

/// A bar for each of the table's rows that has a ratio and a target, as SVG.
std::string drawChart(const std::vector<std::string>& lines);

}  // namespace domino::bench
