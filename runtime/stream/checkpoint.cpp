#include "runtime/stream/checkpoint.h"

#include <fmt/core.h>

#include <sstream>

#include "runtime/stream/small_file.h"

namespace domino::stream {

namespace {
constexpr int kVersion = 2;
}  // namespace

std::string formatCheckpoint(const Checkpoint& c) {
  return withVersion(kVersion, fmt::format("{} {} {} {} {} {} {} {}", c.epoch, c.log, c.planDigest,
                                           c.revision, c.position, c.sinkPosition, c.layouts, c.lanes));
}

std::optional<Checkpoint> parseCheckpoint(const std::optional<std::string>& stored) {
  const auto text = stored ? afterVersion(kVersion, *stored, "the stream's state") : std::nullopt;
  if (!text) return std::nullopt;
  std::istringstream fields(*text);
  Checkpoint c;
  fields >> c.epoch >> c.log >> c.planDigest >> c.revision >> c.position >> c.sinkPosition;
  // A plan without a Source has no layouts, so that two spaces meet.
  std::getline(fields.ignore(), c.layouts, ' ') >> c.lanes;
  return fields ? std::optional(c) : std::nullopt;
}

}  // namespace domino::stream
