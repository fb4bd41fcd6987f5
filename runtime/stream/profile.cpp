#include "runtime/stream/profile.h"

#include <fmt/format.h>

#include "ir/print.h"
#include "runtime/system/units.h"

namespace domino::stream {

std::string print(const Profile& profile) {
  const bool hasFigures = !profile.figures.empty();
  const std::string text = ir::print(profile.plan, [&](delta::OperatorId op) {
    std::vector<std::string> notes;
    const auto [rows, bytes, seconds] = hasFigures ? profile.figures.at(op) : OperatorFigures{};
    if (rows) notes.push_back(fmt::format("rows: {}", *rows));
    if (bytes > 0) notes.push_back("holds: " + formatSize(bytes));
    if (seconds >= 1e-3) notes.push_back("time: " + formatTime(std::chrono::duration<double>(seconds)));
    if (profile.sharing.contains(op)) notes.push_back(profile.sharing.at(op));
    return fmt::format("{}", fmt::join(notes, ", "));
  });
  return hasFigures ? text : text + "Rows and state are shown only while the stream is running.\n";
}

}  // namespace domino::stream
