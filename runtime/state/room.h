// The free space of the state's file system, and how much of it one stream has taken.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

namespace domino::state {

/// A reserve is kept for the TLog, and for the writes that let other files go.
class Room {
 public:
  explicit Room(std::string directory) : directory_(std::move(directory)) {}

  /// How much of the reserve a write may use.
  enum class Claim {
    Growth,   ///< None.
    Upkeep,   ///< Half. A checkpoint lets the TLog be trimmed, and a merge drops replaced keys.
    Release,  ///< All.
  };

  struct Space {
    uint64_t capacity;
    uint64_t free;

    uint64_t reserve() const;
    bool fits(uint64_t bytes, Claim claim) const;
  };
  /// A file system that does not tell its size seems endless.
  Space space() const;
  /// Throws NoRoom unless the bytes fit.
  void require(uint64_t bytes, Claim claim) const;

 private:
  std::string directory_;
};

/// What a stream's work since its last checkpoint has put on the disk, and from how much input.
class Footprint {
 public:
  explicit Footprint(const Room& room) : room_(room) {}

  // Any thread may call these.

  void addInput(uint64_t bytes) { input_ += bytes; }
  void addSpill(uint64_t bytes) { spilled_ += bytes; }
  void removeSpill(uint64_t bytes) { spilled_ -= bytes; }
  void addState(uint64_t bytes) { written_ += bytes; }
  /// Calls `write`. If that finds no room and this work is the cause, it throws Runaway in place of NoRoom.
  void attempt(const std::function<void()>& write) const;
  /// At a checkpoint. `storedBytes` tells the size in the files of the state that is written from now on.
  void restart(std::function<uint64_t()> storedBytes);

 private:
  void checkRunaway() const;

  const Room& room_;
  std::atomic<uint64_t> input_ = 0;
  std::atomic<uint64_t> spilled_ = 0;
  std::atomic<uint64_t> written_ = 0;
  mutable std::mutex mutex_;
  std::function<uint64_t()> storedBytes_;
};

}  // namespace domino::state
