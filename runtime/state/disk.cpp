#include "runtime/state/disk.h"

#include <absl/cleanup/cleanup.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/snapshot.h>
#include <rocksdb/sst_file_writer.h>

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/state/database.h"
#include "runtime/state/disk_options.h"
#include "runtime/state/guarded_files.h"

namespace domino::state {
namespace {

constexpr size_t kMegabyte = 1 << 20;
/// With this many sorted runs, writes wait for the merge.
constexpr int kMostRuns = 40;
/// For a file's last block, and a record of the files.
constexpr uint64_t kSlackBytes = 64 << 10;
/// The blocks of this many keys are pinned at once.
constexpr size_t kKeysPerRead = 64;
/// Passing over this many stored keys costs about as much as looking one up.
constexpr size_t kKeysPerLookup = 20;

void throwIfFailed(const rocksdb::Status& status) {
  if (status.ok()) return;
  if (status.IsCorruption()) throw Corruption("the stored state is damaged: " + status.ToString());
  const std::string message = "cannot access the stored state: " + status.ToString();
  // RocksDB keeps only the text of most system errors.
  for (const int cause : {ENOSPC, EDQUOT, EFBIG}) {
    if (message.find(std::generic_category().message(cause)) != std::string::npos) throw NoRoom(message);
  }
  throw IoError(message);
}

/// An iterator that ends before a key, and leaves the block cache as it is.
class BoundedCursor {
 public:
  /// Unless `mostSkipped` is zero, a move that would pass over more erased keys ends as incomplete.
  BoundedCursor(rocksdb::DB& db, std::string end, uint64_t mostSkipped = 0) : end_(std::move(end)) {
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound_;
    options.fill_cache = false;
    options.max_skippable_internal_keys = mostSkipped;
    iterator_.reset(db.NewIterator(options));
  }
  BoundedCursor(const BoundedCursor&) = delete;

  rocksdb::Iterator* operator->() const { return iterator_.get(); }

 private:
  const std::string end_;
  const rocksdb::Slice bound_{end_};
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

}  // namespace

std::string pastPrefix(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  return end;
}

Disk::Batch::Batch() : batch_(std::make_unique<rocksdb::WriteBatch>()) {}
Disk::Batch::~Batch() = default;

void Disk::Batch::put(std::string_view key, std::string_view value) {
  throwIfFailed(batch_->Put(key, value));
}

void Disk::Batch::erase(std::string_view key) {
  throwIfFailed(batch_->Delete(key));
  ++erasures_;
}

void Disk::Batch::erasePrefix(std::string_view prefix) {
  throwIfFailed(batch_->DeleteRange(prefix, pastPrefix(prefix)));
}

size_t Disk::Batch::bytes() const {
  return batch_->GetDataSize();
}

Disk::Disk(const std::string& directory, size_t memory)
    : incoming_(std::filesystem::path(directory) / "incoming"),
      room_(directory),
      files_(std::make_shared<GuardedFiles>(room_)),
      env_(rocksdb::NewCompositeEnv(files_)) {
  std::error_code ignored;
  std::filesystem::remove_all(incoming_, ignored);
  room_.require(kSlackBytes, Room::Claim::Release);
  rocksdb::Options options = databaseOptions(memory);
  options.env = env_.get();
  options.listeners = {files_->listener()};
  rocksdb::DB* db = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(options, directory, &db);
  db_.reset(db);
  // Files that are missing, or left over without the file that names them, are damage too.
  if (status.IsPathNotFound() || status.IsNotFound() || status.IsInvalidArgument()) {
    check(rocksdb::Status::Corruption(status.ToString()));
  }
  check(status);
}

Disk::~Disk() {
  rocksdb::CancelAllBackgroundWork(db_.get(), /*wait=*/false);
  db_->DisableManualCompaction();
}

bool Disk::isStuck() const {
  return files_->isFrozen();
}

void Disk::check(const rocksdb::Status& status) const {
  // What RocksDB says of frozen files means nothing, be it success or damage.
  if (isStuck()) throwIfFailed(files_->failure());
  throwIfFailed(status);
}

void Disk::requireRoom(uint64_t bytes, Room::Claim claim) {
  uint64_t unflushed = 0;
  if (claim != Room::Claim::Release)
    db_->GetIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &unflushed);
  try {
    room_.require(bytes + unflushed + kSlackBytes, claim);
  } catch (const NoRoom&) {
    mergeIfWorthIt();
    throw;
  }
}

void Disk::awaitMerges() const {
  const auto isBehind = [&] {
    std::string runs;
    uint64_t merges = 0;
    return db_->GetProperty(rocksdb::DB::Properties::kNumFilesAtLevelPrefix + "0", &runs) &&
           std::stoi(runs) >= kMostRuns &&
           db_->GetIntProperty(rocksdb::DB::Properties::kNumRunningCompactions, &merges) && merges > 0;
  };
  while (isBehind() && !isStuck() && !files_->areMergesHeld())
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

void Disk::write(Batch& batch, Room::Claim claim) {
  if (batch.batch_->Count() == 0) return;
  awaitMerges();
  requireRoom(batch.bytes(), claim);
  {
    const std::shared_lock lock(ingestionMutex_);
    check(db_->Write({}, batch.batch_.get()));
  }
  noteWritten({batch.bytes(), batch.batch_->Count(), std::exchange(batch.erasures_, 0)});
  batch.batch_->Clear();
}

void Disk::writeSorted(uint64_t bytes, Room::Claim claim, const std::function<void(const Put&)>& produce) {
  awaitMerges();
  requireRoom(bytes, claim);
  check(env_->CreateDirIfMissing(incoming_));
  const std::filesystem::path path = incoming_ / (std::to_string(++incomingFiles_) + ".sst");
  const absl::Cleanup remove = [&] { env_->DeleteFile(path).PermitUncheckedError(); };
  rocksdb::SstFileWriter file({}, db_->GetOptions(), nullptr, /*invalidate_page_cache=*/false);
  check(file.Open(path));
  Tally tally;
  produce([&](std::string_view key, std::optional<std::string_view> value) {
    check(value ? file.Put(key, *value) : file.Delete(key));
    tally = {tally.bytes + key.size() + value.value_or("").size(), tally.keys + 1, tally.erasures + !value};
  });
  if (tally.keys == 0) return;
  check(file.Finish());
  ingest(path);
  noteWritten(tally);
}

// RocksDB 7 orders its newest files by their sequence numbers, and goes wrong if those of a flush lie around
// an ingested file's. So the file enters just as a flush would: after all earlier writes are in files, and
// with the next number, which a snapshot makes it take. Those writes are then as durable as it is, too.
void Disk::ingest(const std::string& path) {
  const std::lock_guard lock(ingestionMutex_);
  rocksdb::FlushOptions flush;
  flush.allow_write_stall = true;
  check(db_->Flush(flush));
  const rocksdb::ManagedSnapshot snapshot(db_.get());
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;
  check(db_->IngestExternalFile({path}, options));
}

void Disk::noteWritten(const Tally& tally) {
  {
    const std::lock_guard lock(mergeMutex_);
    writtenBytes_ += tally.bytes;
    writtenKeys_ += tally.keys;
    discardedBytes_ += tally.erasures * (writtenBytes_ / writtenKeys_);
  }
  if (tally.erasures > 0) mergeIfWorthIt();
}

void Disk::sync() {
  check(db_->SyncWAL());
}

void Disk::discard(std::string_view prefix) {
  if (!hasPrefix(prefix)) return;
  const uint64_t bytes = approximateBytes(prefix);
  Batch batch;
  batch.erasePrefix(prefix);
  write(batch, Room::Claim::Release);
  {
    const std::lock_guard lock(mergeMutex_);
    discardedBytes_ += bytes;
  }
  if (bytes > kMegabyte) files_->releaseMerges();
  mergeIfWorthIt();
}

void Disk::mergeIfWorthIt() {
  const std::lock_guard lock(mergeMutex_);
  if (isMerging_ || !isWorthMerging()) return;
  merging_ = std::async(std::launch::async, [this] { merge(); });
  isMerging_ = true;
}

bool Disk::isWorthMerging() const {
  uint64_t fileBytes = 0;
  const Room::Space space = room_.space();
  if (discardedBytes_ <= std::min<uint64_t>(16 * kMegabyte, space.reserve()) || files_->areMergesHeld() ||
      !db_->GetIntProperty(rocksdb::DB::Properties::kLiveSstFilesSize, &fileBytes)) {
    return false;
  }
  return discardedBytes_ > fileBytes / 4 &&
         space.fits(fileBytes - std::min(fileBytes, discardedBytes_), Room::Claim::Upkeep);
}

void Disk::merge() {
  std::unique_lock lock(mergeMutex_);
  while (isWorthMerging()) {
    const uint64_t bytes = discardedBytes_;
    lock.unlock();
    const rocksdb::Status status = db_->CompactRange({}, nullptr, nullptr);
    lock.lock();
    // A failure loses nothing, and one that lasts is reported by the next write.
    if (!status.ok()) break;
    discardedBytes_ -= bytes;
  }
  isMerging_ = false;
}

std::optional<std::string> Disk::get(std::string_view key) {
  std::string value;
  const rocksdb::Status status = db_->Get({}, key, &value);
  if (status.IsNotFound()) return std::nullopt;
  check(status);
  return value;
}

size_t Disk::sweep(std::span<const std::string_view> keys,
                   const std::function<void(size_t, std::string_view)>& found) {
  const BoundedCursor cursor(*db_, std::string(keys.back()) + '\0', kKeysPerRead * kKeysPerLookup);
  size_t next = 0;
  size_t passed = 0;
  for (cursor->Seek(keys.front()); cursor->Valid(); cursor->Next()) {
    const std::string_view key = cursor->key().ToStringView();
    for (int order = 0; next < keys.size() && (order = keys[next].compare(key)) <= 0; ++next) {
      if (order == 0) found(next, cursor->value().ToStringView());
    }
    if (++passed > (next + kKeysPerRead / 8) * kKeysPerLookup) return next;
  }
  if (cursor->status().IsIncomplete()) return next;
  check(cursor->status());
  return keys.size();
}

void Disk::getMany(std::span<const std::string_view> keys,
                   const std::function<void(size_t, std::string_view)>& found) {
  const bool sweeps = keys.size() >= kKeysPerRead && std::ranges::is_sorted(keys);
  for (size_t first = sweeps ? sweep(keys, found) : 0; first < keys.size(); first += kKeysPerRead) {
    const size_t count = std::min(kKeysPerRead, keys.size() - first);
    const std::vector<rocksdb::Slice> slices(&keys[first], &keys[first] + count);
    std::vector<rocksdb::PinnableSlice> values(count);
    std::vector<rocksdb::Status> statuses(count);
    db_->MultiGet({}, db_->DefaultColumnFamily(), count, slices.data(), values.data(), statuses.data());
    for (size_t i = 0; i < count; ++i) {
      if (statuses[i].IsNotFound()) continue;
      check(statuses[i]);
      found(first + i, values[i].ToStringView());
    }
  }
}

void Disk::scan(std::string_view prefix, std::string_view from,
                const std::function<bool(std::string_view, std::string_view)>& visit) {
  const BoundedCursor cursor(*db_, pastPrefix(prefix));
  cursor->Seek(std::max(prefix, from));
  while (cursor->Valid() && visit(cursor->key().ToStringView(), cursor->value().ToStringView()))
    cursor->Next();
  check(cursor->status());
}

bool Disk::hasPrefix(std::string_view prefix) {
  bool found = false;
  scan(prefix, {}, [&](std::string_view, std::string_view) {
    found = true;
    return false;
  });
  return found;
}

uint64_t Disk::approximateBytes(std::string_view prefix) {
  const std::string past = pastPrefix(prefix);
  const rocksdb::Range range(prefix, past);
  rocksdb::SizeApproximationOptions options;
  options.include_memtables = true;
  uint64_t bytes = 0;
  check(db_->GetApproximateSizes(options, db_->DefaultColumnFamily(), &range, 1, &bytes));
  return bytes;
}

}  // namespace domino::state
