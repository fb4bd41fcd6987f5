#include "bench/report.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "tests/support/temporary_folder.h"

namespace domino::bench {
namespace {

constexpr const char* kPage = "docs/performance.md";
constexpr const char* kChart = "docs/images/performance.svg";

std::string withSpread(const Series& values, const std::string& unit) {
  if (values.size() == 1) return fmt::format("{} {}", number(values.front()), unit);
  return fmt::format("{} {} ({} to {})", number(median(values)), unit, number(quantile(values, 0)),
                     number(quantile(values, 1)));
}

}  // namespace

double quantile(Series values, double fraction) {
  std::ranges::sort(values);
  return values.at(std::lround(fraction * static_cast<double>(values.size() - 1)));
}

std::string number(double value) {
  if (value >= 999'500'000) return fmt::format("{:.3g}G", value / 1e9);
  if (value >= 999'500) return fmt::format("{:.3g}M", value / 1e6);
  return value >= 999.5 ? fmt::format("{:.3g}k", value / 1e3) : fmt::format("{:.3g}", value);
}

void Report::add(const Figure& figure, const std::string& table) {
  const bool hasPeer = !figure.theirs.empty();
  const double result = median(figure.ours) / (hasPeer ? median(figure.theirs) : 1);
  std::string target;
  if (figure.target.kind != Target::Kind::None) {
    const bool isFloor = figure.target.kind == Target::Kind::AtLeast;
    const bool isMet = isFloor ? result >= figure.target.bound : result <= figure.target.bound;
    target = fmt::format("{} {}, {}", isFloor ? "≥" : "≤", figure.target.bound, isMet ? "met" : "MISSED");
  }
  addRow(table,
         {figure.workload, withSpread(figure.ours, figure.unit),
          hasPeer ? figure.peer + ": " + withSpread(figure.theirs, figure.unit) : "",
          hasPeer ? number(result) : ""},
         target);
}

void Report::addRow(const std::string& table, const std::vector<std::string>& cells,
                    const std::string& verdict) {
  const std::string row = fmt::format("| {} |", fmt::join(cells, " | "));
  fmt::print("{} {}\n", row, verdict);
  std::fflush(stdout);
  if (isDry_) return;

  std::vector<std::string> lines = absl::StrSplit(testing::readFile(kPage), '\n');
  const std::string start = fmt::format("| {} |", cells[0]);
  auto line = std::ranges::find_if(lines, [&](const auto& text) { return text.starts_with(start); });
  if (line == lines.end()) {
    line = std::ranges::find(lines, fmt::format("<!-- {} -->", table));
    if (line == lines.end()) throw std::runtime_error(fmt::format("{} has no table {}", kPage, table));
    line = lines.emplace(
        std::find_if(line + 1, lines.end(), [](const auto& text) { return !text.starts_with('|'); }));
  }
  *line = row;
  std::ofstream(kPage) << fmt::format("{}", fmt::join(lines, "\n"));
  std::ofstream(kChart) << drawChart(lines);
}

}  // namespace domino::bench
