// What a checkpoint of a stream's state says of itself.
#pragma once

#include <optional>
#include <string>

#include "runtime/postgres/lsn.h"

namespace domino::stream {

struct Checkpoint {
  int64_t epoch = 0;
  int64_t log = 0;
  uint64_t planDigest = 0;
  int revision = 0;
  /// The state reflects all changes before it.
  pg::Lsn position = 0;
  /// The table's position, which was flushed. The changes from there to `position` had no output.
  pg::Lsn sinkPosition = 0;
  std::string layouts;
  uint32_t lanes = 1;
};

std::string formatCheckpoint(const Checkpoint& checkpoint);
/// Nothing if there is none. Throws NewerFormat.
std::optional<Checkpoint> parseCheckpoint(const std::optional<std::string>& stored);

}  // namespace domino::stream
