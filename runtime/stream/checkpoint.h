// What a checkpoint of a stream's state says of itself.
#pragma once

#include <optional>
#include <string>

#include "runtime/catalog/record.h"

namespace domino::stream {

struct Checkpoint {
  struct Source {
    // As in feed::Lineage.
    int64_t epoch = 0;
    int64_t log = 0;
    /// The state reflects all changes before it.
    pg::Lsn position = 0;
    /// The table's position, which was flushed. The changes from there to `position` had no output.
    pg::Lsn tablePosition = 0;
    std::string layouts;

    bool operator==(const Source&) const = default;
  };
  std::map<catalog::SourceId, Source> sources;
  uint64_t planDigest = 0;
  int revision = 0;
  uint32_t lanes = 1;
  /// What each part of the state holds, by delta::stateFingerprints(). Version 2 has none.
  std::map<delta::StateId, uint64_t> parts;
  uint64_t sinkFingerprint = 0;
  std::optional<int64_t> clock;  ///< The dataflow's.

  /// Of a checkpoint that a whole stream group has made.
  struct Joint {
    int64_t stamp = 0;  ///< The same in each of them, and in no other.
    /// The generation of each shared part, by its digest.
    std::map<uint64_t, int64_t> parts;

    bool operator==(const Joint&) const = default;
  };
  Joint joint;

  catalog::Position position() const;
  catalog::Position tablePosition() const;

  bool operator==(const Checkpoint&) const = default;
};

std::string formatCheckpoint(const Checkpoint& checkpoint);
/// Nothing if there is none. Throws NewerFormat.
std::optional<Checkpoint> parseCheckpoint(const std::optional<std::string>& stored);

}  // namespace domino::stream
