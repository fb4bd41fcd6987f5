#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/report.h"

namespace domino::bench {
namespace {

constexpr int kWidth = 860;
constexpr int kRowHeight = 22;
constexpr int kLabelsEnd = 430;
/// Where a figure that equals its peer's stands.
constexpr int kAxis = 600;
constexpr double kPixelsPerDoubling = 50;

}  // namespace

std::string drawChart(const std::vector<std::string>& lines) {
  std::string bars;
  int y = 2 * kRowHeight;
  for (auto line = std::ranges::find(lines, "<!-- peers -->"); line != lines.end() && !line->empty();
       ++line) {
    const std::vector<std::string> cells = absl::StrSplit(*line, '|');
    double ratio = 0;
    if (cells.size() != 6 || !absl::SimpleAtod(cells[4], &ratio)) continue;
    const bool isRate = absl::StrContains(cells[2], "/s ") || absl::StrContains(cells[2], " tps ");
    const double margin = isRate ? ratio : 1 / ratio;
    const std::string label = fmt::format("{}({})", cells[1], cells[3].substr(1, cells[3].find(':') - 1));
    const double length = kPixelsPerDoubling * std::clamp(std::log2(margin), -3.0, 4.0);
    bars += fmt::format(R"(<text x="{}" y="{}" text-anchor="end">{}</text>)", kLabelsEnd, y + 12,
                        absl::StrReplaceAll(label, {{"&", "&amp;"}, {"<", "&lt;"}, {"`", ""}}));
    bars +=
        fmt::format(R"(<rect x="{:.0f}" y="{}" width="{:.0f}" height="15" fill="{}"/>)",
                    kAxis + std::min(length, 0.0), y, std::abs(length), margin >= 1 ? "#1f9254" : "#d33b3b");
    bars += fmt::format("<text x=\"{:.0f}\" y=\"{}\">{}×</text>\n", kAxis + std::max(length, 0.0) + 6, y + 12,
                        number(margin));
    y += kRowHeight;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="12">
<rect width="{0}" height="{1}" fill="white"/>
<text x="{2}" y="22" text-anchor="middle">Domino's speed as a multiple of its peer's</text>
{3}<path d="M{2} 34V{1}" stroke="#555"/>
</svg>
)",
      kWidth, y + 8, kAxis, bars);
}

}  // namespace domino::bench
