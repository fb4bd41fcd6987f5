// The state of all streams: one RocksDB, a folder for spill files, and the memory budget.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/state/memory.h"
#include "runtime/state/room.h"

namespace domino::state {

/// Stored state is damaged. Nothing in the database can be trusted: close it, and Database::destroy() it.
struct Corruption : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A file could not be read or written, as on a full disk. Discard the Store or NetBuffer, and try later.
struct IoError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The disk, a quota or the limit on a file's size leaves no room.
struct NoRoom : IoError {
  using IoError::IoError;
};

/// Throws IoError or NoRoom, as the errno says.
[[noreturn]] void throwIoError(const std::string& action, int error);

/// There is no room because of what the caller itself has made of little input. Trying again will not help.
struct Runaway : std::runtime_error {
  using runtime_error::runtime_error;
};

class Disk;

/// Any thread may use it. It must outlive its Stores and NetBuffers.
class Database {
 public:
  /// Creates the directory if it is missing. Throws std::runtime_error if a newer version wrote it.
  Database(const std::string& directory, size_t memoryBudget);
  Database(const Database&) = delete;
  ~Database();

  /// The same database, with a footprint of its own: for one Store, and the NetBuffers that work with it.
  Database account();

  /// Removes all state from the directory of a database that is not open.
  static void destroy(const std::string& directory);

  /// The ids of the stores that have written anything.
  std::vector<std::string> stores();
  /// The store must not be open.
  void drop(std::string_view id);
  /// The copy opens as of the last checkpoint of the original, which may be in use. `poll` may throw.
  void copy(std::string_view from, std::string_view to, const std::function<void()>& poll);
  /// Makes all checkpoints so far survive a crash of the machine, with one fsync.
  void sync();

  /// Of its file system.
  uint64_t freeBytes() const;

  /// What RocksDB leaves of the budget, for caches and buffers.
  MemoryBudget& memory() { return *memory_; }
  const std::string& spillDirectory() const { return spillDirectory_; }
  Disk& disk() { return *disk_; }
  Footprint& footprint() { return footprint_; }

 private:
  explicit Database(const Database* whole);

  std::shared_ptr<MemoryBudget> memory_;
  std::string spillDirectory_;
  std::shared_ptr<Disk> disk_;
  Footprint footprint_;
};

}  // namespace domino::state
