// The file system as RocksDB sees it, on which no append ever fails.
//
// RocksDB asserts that a file is left alone after a failed write, yet its own threads go on to sync, flush or
// append to it. Where it is built with assertions, as by Debian, that aborts the process. So:
// - A table file keeps its failure until it is synced, which is the last that RocksDB does with it. If a
//   merge was writing it, nothing is lost, and the merge is tried again.
// - Any other failure freezes all files, as if the process had been killed at that moment. Later writes are
//   dropped, and the database must be opened again.
#pragma once

#include <rocksdb/file_system.h>
#include <rocksdb/listener.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <set>

#include "runtime/state/room.h"

namespace domino::state {

class GuardedFiles : public rocksdb::FileSystemWrapper {
 public:
  explicit GuardedFiles(const Room& room);

  /// The database needs it among its listeners, to tell merges from flushes.
  std::shared_ptr<rocksdb::EventListener> listener();

  bool isFrozen() const { return isFrozen_; }
  /// What froze the files.
  rocksdb::IOStatus failure() const;

  /// A merge has failed, and the next would fare no better.
  bool areMergesHeld() const;
  /// The next merge has less to write.
  void releaseMerges();

  const char* Name() const override { return "GuardedFiles"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to,
                               const rocksdb::IOOptions& options, rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  class File;
  class Listener;
  using Clock = std::chrono::steady_clock;

  void freeze(const rocksdb::IOStatus& cause);
  void holdMerges();

  const Room& room_;
  std::atomic<bool> isFrozen_ = false;
  std::atomic<uint64_t> freeBeforeMerge_ = 0;

  mutable std::mutex mutex_;
  rocksdb::IOStatus failure_;
  /// Of the files that merges are about to create.
  std::set<std::string> mergePaths_;
  /// It ends with either.
  struct Hold {
    Clock::time_point until;
    uint64_t untilFree;
  };
  std::optional<Hold> hold_;
};

}  // namespace domino::state
