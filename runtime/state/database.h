// The state of all streams: one RocksDB, a folder for spill files, and the memory budget.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/state/memory.h"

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

class Disk;

/// Any thread may use it. It must outlive its Stores and NetBuffers.
class Database {
 public:
  /// Creates the directory if it is missing. Throws std::runtime_error if a newer version wrote it.
  Database(const std::string& directory, size_t memoryBudget);
  ~Database();

  /// Removes all state from the directory of a database that is not open.
  static void destroy(const std::string& directory);

  /// The ids of the stores that have written anything.
  std::vector<std::string> stores();
  /// The store must not be open.
  void drop(std::string_view id);
  /// Makes all checkpoints so far survive a crash of the machine, with one fsync.
  void sync();

  /// What RocksDB leaves of the budget, for caches and buffers.
  MemoryBudget& memory() { return memory_; }
  const std::string& spillDirectory() const { return spillDirectory_; }
  Disk& disk() { return *disk_; }

 private:
  MemoryBudget memory_;
  std::string spillDirectory_;
  std::unique_ptr<Disk> disk_;
};

}  // namespace domino::state
