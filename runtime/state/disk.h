// Ordered keys and values on disk. This is all that the rest of the program sees of RocksDB.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>

#include "runtime/state/room.h"

namespace rocksdb {
class DB;
class Env;
class Status;
class WriteBatch;
}  // namespace rocksdb

namespace domino::state {

class GuardedFiles;

/// A crash loses only the latest writes, and none before the last sync(). Calls throw Corruption or IoError.
class Disk {
 public:
  /// Changes that are written atomically.
  class Batch {
   public:
    Batch();
    ~Batch();
    void put(std::string_view key, std::string_view value);
    void erase(std::string_view key);
    void erasePrefix(std::string_view prefix);
    size_t bytes() const;

   private:
    friend class Disk;
    std::unique_ptr<rocksdb::WriteBatch> batch_;
    uint64_t erasures_ = 0;
  };

  /// `memory` covers the write buffers and the cache of data, index and filter blocks.
  Disk(const std::string& directory, size_t memory);
  ~Disk();

  const Room& room() const { return room_; }
  /// Throws NoRoom unless so many bytes fit, beside those that are yet to be flushed.
  void requireRoom(uint64_t bytes, Room::Claim claim);

  /// Leaves the batch empty.
  void write(Batch& batch, Room::Claim claim = Room::Claim::Growth);
  /// Without a value, it erases the key.
  using Put = std::function<void(std::string_view key, std::optional<std::string_view> value)>;
  /// From this size on, writeSorted() is quicker than batches.
  static constexpr uint64_t kLeastSortedBytes = 4 << 20;
  /// Writes keys that come in ascending order, of about so many bytes, straight into a file of their own.
  void writeSorted(uint64_t bytes, Room::Claim claim, const std::function<void(const Put&)>& produce);
  void sync();
  /// Erases all keys with the prefix. Their space comes back in the background, once such keys make up a
  /// quarter of the files and the disk has room for a copy of the rest; else as new writes are merged.
  void discard(std::string_view prefix);

  std::optional<std::string> get(std::string_view key);
  /// Calls `found` with the position and the value of each key that is present.
  void getMany(std::span<const std::string_view> keys,
               const std::function<void(size_t, std::string_view)>& found);
  /// Visits the keys with the prefix that are not before `from`, in order, while `visit` gives true.
  void scan(std::string_view prefix, std::string_view from,
            const std::function<bool(std::string_view key, std::string_view value)>& visit);
  bool hasPrefix(std::string_view prefix);
  uint64_t approximateBytes(std::string_view prefix);

  /// A write has failed, and none will succeed until the disk is opened again.
  bool isStuck() const;

 private:
  struct Tally {
    uint64_t bytes = 0;
    uint64_t keys = 0;
    uint64_t erasures = 0;
  };

  /// getMany() for ascending keys, in one pass for as long as they lie close together. Gives how many it did.
  size_t sweep(std::span<const std::string_view> keys,
               const std::function<void(size_t, std::string_view)>& found);
  void ingest(const std::string& path);
  void noteWritten(const Tally& tally);
  void check(const rocksdb::Status& status) const;
  void awaitMerges() const;
  void mergeIfWorthIt();
  bool isWorthMerging() const;
  /// Rewrites all files without the discarded keys.
  void merge();

  /// The folder of the files that writeSorted() has not finished.
  const std::filesystem::path incoming_;
  std::atomic<uint64_t> incomingFiles_ = 0;
  const Room room_;
  const std::shared_ptr<GuardedFiles> files_;
  const std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::DB> db_;

  /// Writes share it.
  std::shared_mutex ingestionMutex_;
  std::mutex mergeMutex_;
  /// What a merge of all files would free, roughly.
  uint64_t discardedBytes_ = 0;
  uint64_t writtenBytes_ = 0;
  uint64_t writtenKeys_ = 0;
  bool isMerging_ = false;
  /// Last, so that it ends before the rest.
  std::future<void> merging_;
};

/// The least string after all that have the prefix, which must have a byte other than 0xff.
std::string pastPrefix(std::string_view prefix);

}  // namespace domino::state
