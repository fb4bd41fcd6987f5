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

/// Prints each row, with whether it meets its target. Unless it is dry, it also puts the row in the page, in
/// place of the one with the same first cell.
class Report {
 public:
  explicit Report(bool isDry) : isDry_(isDry) {}

  void add(const Figure& figure, const std::string& table = "figures");
  /// A new row goes to the table that follows the comment `<!-- table -->`.
  void addRow(const std::string& table, const std::vector<std::string>& cells,
              const std::string& verdict = "");

 private:
  const bool isDry_;
};

/// A bar for each row of the page's table `peers`, as SVG.
std::string drawChart(const std::vector<std::string>& lines);

}  // namespace domino::bench
