#include "runtime/state/guarded_files.h"

namespace domino::state {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

/// A merge that fails takes all the room for a moment, so it should not do that often.
constexpr auto kLongestHold = std::chrono::minutes(1);

/// RocksDB goes on writing after this error, and repeats the merge in a second.
IOStatus mergeLater() {
  IOStatus status = IOStatus::IOError("a merge is put off");
  status.SetRetryable(true);
  return status;
}

}  // namespace

class GuardedFiles::Listener : public rocksdb::EventListener {
 public:
  explicit Listener(GuardedFiles& files) : files_(files) {}

  void OnCompactionBegin(rocksdb::DB*, const rocksdb::CompactionJobInfo& merge) override {
    // Disk asks for one only if its result should fit.
    if (merge.compaction_reason == rocksdb::CompactionReason::kManualCompaction) files_.releaseMerges();
    files_.freeBeforeMerge_ = files_.room_.space().free;
  }

  void OnTableFileCreationStarted(const rocksdb::TableFileCreationBriefInfo& file) override {
    if (file.reason != rocksdb::TableFileCreationReason::kCompaction) return;
    const std::lock_guard lock(files_.mutex_);
    files_.mergePaths_.insert(file.file_path);
  }

  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status, bool* recovers) override {
    *recovers = false;
  }

  /// RocksDB refuses all writes from here on. Damage is not mended by opening it again.
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override {
    const bool isRepeated =
        reason == rocksdb::BackgroundErrorReason::kCompaction && error->ToString() == mergeLater().ToString();
    if (error->IsIOError() && !isRepeated) files_.freeze(IOStatus::IOError(error->ToString()));
  }

 private:
  GuardedFiles& files_;
};

class GuardedFiles::File : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  enum class Kind { Flushed, Merged, Other };

  File(GuardedFiles& files, std::unique_ptr<FSWritableFile> file, Kind kind)
      : FSWritableFileOwnerWrapper(std::move(file)), files_(files), kind_(kind) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, IODebugContext* debug) override {
    return attempt([&] {
      if (kind_ == Kind::Merged && !files_.room_.space().fits(data.size(), Room::Claim::Upkeep))
        return IOStatus::NoSpace();
      return target()->Append(data, options, debug);
    });
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, const rocksdb::DataVerificationInfo&,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }
  IOStatus Flush(const IOOptions& options, IODebugContext* debug) override {
    return attempt([&] { return target()->Flush(options, debug); });
  }
  IOStatus RangeSync(uint64_t offset, uint64_t size, const IOOptions& options,
                     IODebugContext* debug) override {
    return attempt([&] { return target()->RangeSync(offset, size, options, debug); });
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    return finish([&] { return target()->Sync(options, debug); });
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return finish([&] { return target()->Fsync(options, debug); });
  }
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return finish([&] { return target()->Close(options, debug); });
  }

 private:
  template <typename Write>
  IOStatus attempt(Write write) {
    if (isLost_) return IOStatus::OK();
    if (files_.isFrozen()) {
      lose();
    } else if (const IOStatus status = write(); !status.ok()) {
      kind_ == Kind::Merged ? files_.holdMerges() : files_.freeze(status);
      lose();
    }
    return IOStatus::OK();
  }

  template <typename Write>
  IOStatus finish(Write write) {
    attempt(write);
    if (!isLost_ || kind_ == Kind::Other) return IOStatus::OK();
    return files_.isFrozen() ? files_.failure() : mergeLater();
  }

  /// Nothing names a table that is unfinished, so its room can be given back at once.
  void lose() {
    isLost_ = true;
    if (kind_ == Kind::Other) return;
    target()->Truncate(0, {}, nullptr).PermitUncheckedError();
  }

  GuardedFiles& files_;
  const Kind kind_;
  std::atomic<bool> isLost_ = false;  ///< One thread may sync the log while another appends to it.
};

GuardedFiles::GuardedFiles(const Room& room) : FileSystemWrapper(FileSystem::Default()), room_(room) {}

std::shared_ptr<rocksdb::EventListener> GuardedFiles::listener() {
  return std::make_shared<Listener>(*this);
}

IOStatus GuardedFiles::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void GuardedFiles::freeze(const IOStatus& cause) {
  const std::lock_guard lock(mutex_);
  if (isFrozen_) return;
  // Only the text is kept: RocksDB would try to recover from some kinds of error.
  failure_ = IOStatus::IOError(cause.getState() ? cause.getState() : cause.ToString());
  isFrozen_ = true;
}

bool GuardedFiles::areMergesHeld() const {
  const std::lock_guard lock(mutex_);
  return hold_ && Clock::now() < hold_->until && room_.space().free <= hold_->untilFree;
}

void GuardedFiles::holdMerges() {
  const std::lock_guard lock(mutex_);
  hold_ = {Clock::now() + kLongestHold, freeBeforeMerge_ + freeBeforeMerge_ / 4};
}

void GuardedFiles::releaseMerges() {
  const std::lock_guard lock(mutex_);
  hold_.reset();
}

IOStatus GuardedFiles::NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                       std::unique_ptr<rocksdb::FSWritableFile>* file,
                                       IODebugContext* debug) {
  File::Kind kind = path.ends_with(".sst") ? File::Kind::Flushed : File::Kind::Other;
  {
    const std::lock_guard lock(mutex_);
    if (mergePaths_.erase(path) > 0) kind = File::Kind::Merged;
  }
  if (isFrozen_) return failure();
  if (kind == File::Kind::Merged && areMergesHeld()) return mergeLater();
  std::unique_ptr<rocksdb::FSWritableFile> opened;
  if (const IOStatus status = target()->NewWritableFile(path, options, &opened, debug); !status.ok()) {
    kind == File::Kind::Merged ? holdMerges() : freeze(status);
    return isFrozen_ ? failure() : mergeLater();
  }
  *file = std::make_unique<File>(*this, std::move(opened), kind);
  return IOStatus::OK();
}

IOStatus GuardedFiles::RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                                  IODebugContext* debug) {
  return isFrozen_ ? failure() : target()->RenameFile(from, to, options, debug);
}

IOStatus GuardedFiles::DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) {
  // RocksDB may take the file for obsolete on the strength of writes that were dropped.
  return isFrozen_ ? failure() : target()->DeleteFile(path, options, debug);
}

}  // namespace domino::state
