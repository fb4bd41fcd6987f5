// Netting is an external merge sort by hash, key and row: unlike partitioning, it cannot be defeated by a hot
// key.
#include "runtime/state/net_buffer.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "kernel/arena.h"
#include "kernel/batch.h"
#include "kernel/endian.h"
#include "runtime/state/bytes.h"
#include "runtime/state/spill_file.h"

namespace domino::state {
namespace {

using kernel::Bytes;
using kernel::Record;

constexpr size_t kChunkBytes = 1 << 20;
/// Larger runs would save little, and take the memory from caches.
constexpr size_t kMaxRunBytes = 32 << 20;
/// The buffers of all runs that are merged at once.
constexpr size_t kMergeBytes = 8 << 20;

struct Entry {
  uint64_t hash;
  Record record;
};

uint64_t hashOf(const Record& record, NetBuffer::Order order) {
  const Bytes& bytes = record.key.size > 0 ? record.key : record.row;
  if (order == NetBuffer::Order::Bytewise) return leadingBytes(bytes.view());
  const uint64_t hash = XXH3_64bits(bytes.data, bytes.size);
  if (order == NetBuffer::Order::ByHash || bytes.size <= sizeof(uint32_t)) return hash;
  // The first value follows the byte that tells a NULL.
  return uint64_t{kernel::load<uint32_t>(bytes.data + 1)} << 32 | hash >> 32;
}

bool operator<(const Entry& a, const Entry& b) {
  if (a.hash != b.hash) return a.hash < b.hash;
  const int order = compareBytes(a.record.key.view(), b.record.key.view());
  return (order != 0 ? order : compareBytes(a.record.row.view(), b.record.row.view())) < 0;
}

size_t bytesOf(const Record& record) {
  return record.key.size + record.row.size;
}

Record copyOf(const Record& record, char* to) {
  copyBytes(to, record.key.view());
  copyBytes(to + record.key.size, record.row.view());
  return {record.weight, {to, record.key.size}, {to + record.key.size, record.row.size}};
}

/// Hands records on in chunks, which it cuts between keys where it can.
class Chunker {
 public:
  explicit Chunker(const NetBuffer::Consumer& consume) : consume_(consume) {}

  /// The record's bytes must last until finish().
  void refer(const Record& record) {
    makeRoom(record);
    records_.push_back(record);
  }
  void copy(const Record& record) {
    makeRoom(record);
    records_.push_back(copyOf(record, arena_.allocate(bytesOf(record))));
  }
  void finish() {
    if (!records_.empty()) consume_(records_);
    records_.clear();
    arena_.reset();
    bytes_ = 0;
    overflow_ = {};
  }

 private:
  struct Overflow {
    size_t records = 0;
    size_t bytes = 0;
  };

  void makeRoom(const Record& record) {
    if (records_.size() >= kernel::kBatchRows || bytes_ >= kChunkBytes) {
      const bool sameKey = record.key.size > 0 && record.key.view() == records_.back().key.view();
      if (sameKey && overflow_.records < kernel::kBatchRows && overflow_.bytes < kChunkBytes) {
        overflow_ = {overflow_.records + 1, overflow_.bytes + bytesOf(record)};
      } else {
        finish();
      }
    }
    bytes_ += bytesOf(record);
  }

  const NetBuffer::Consumer& consume_;
  std::vector<Record> records_;
  kernel::Arena arena_;
  size_t bytes_ = 0;
  Overflow overflow_;
};

/// Nets records that arrive in order.
class Netter {
 public:
  explicit Netter(const NetBuffer::Consumer& consume) : chunker_(consume) {}

  void add(const Record& record) {
    if (record.key.view() == last_.key.view() && record.row.view() == last_.row.view()) {
      last_.weight += record.weight;
      return;
    }
    if (last_.weight != 0) chunker_.copy(last_);
    bytes_.resize(bytesOf(record));
    last_ = copyOf(record, bytes_.data());
  }
  void finish() {
    if (last_.weight != 0) chunker_.copy(last_);
    chunker_.finish();
  }

 private:
  Chunker chunker_;
  Record last_{};
  std::string bytes_;
};

void merge(const SpillFile& file, std::span<const SpillFile::Run> runs, NetBuffer::Order order,
           const NetBuffer::Consumer& consume) {
  struct Source {
    SpillFile::Reader reader;
    Entry head;
  };
  std::vector<Source> sources;
  sources.reserve(runs.size());
  std::vector<Source*> heap;
  const auto later = [](const Source* a, const Source* b) { return b->head < a->head; };
  const auto advance = [&](Source& source) {
    if (!source.reader.next(source.head.record)) return;
    source.head.hash = hashOf(source.head.record, order);
    heap.push_back(&source);
    std::push_heap(heap.begin(), heap.end(), later);
  };
  for (const SpillFile::Run& run : runs) advance(sources.emplace_back(Source{{file, run}, {}}));

  Netter netter(consume);
  while (!heap.empty()) {
    std::pop_heap(heap.begin(), heap.end(), later);
    Source& least = *heap.back();
    heap.pop_back();
    netter.add(least.head.record);
    advance(least);
  }
  netter.finish();
}

NetBuffer::Consumer appendTo(SpillFile& file) {
  return [&file](std::span<const Record> records) {
    for (const Record& record : records) file.append(record);
  };
}

}  // namespace

/// The runs in the file are in the order of arrival until it starts to net, and sorted from then on.
class NetBuffer::Contents {
 public:
  Contents(Database& database, Netting netting, Order order)
      : database_(database), reservation_(database.memory()), netting_(netting), order_(order) {}

  void add(std::span<const Record> records) {
    for (const Record& record : records) {
      if (record.weight == 0) continue;
      hasRetractions |= record.weight < 0;
      if (hasRetractions && !nets_ && netting_ == Netting::IfRetracted) startNetting();
      ++addedRecords;
      addedBytes += bytesOf(record);
      largestRecord_ = std::max(largestRecord_, bytesOf(record));
      hold(record);
    }
  }

  void drain(const Consumer& consume) {
    if (!nets_) {
      Chunker chunker(consume);
      if (file_) readAll(*file_, runs_, [&](const Record& record) { chunker.copy(record); });
      for (const Entry& entry : entries_) chunker.refer(entry.record);
      chunker.finish();
    } else if (!file_) {
      netEntries(consume);
    } else {
      if (!entries_.empty()) spill();
      reduceRuns();
      merge(*file_, runs_, order_, consume);
    }
  }

  bool hasRetractions = false;
  uint64_t addedRecords = 0;
  uint64_t addedBytes = 0;

 private:
  template <typename Visit>
  static void readAll(const SpillFile& file, const std::vector<SpillFile::Run>& runs, Visit visit) {
    SpillFile::Reader reader(file, {runs.front().begin, runs.back().end});
    for (Record record{}; reader.next(record);) visit(record);
  }

  void hold(const Record& record) {
    entries_.push_back({0, copyOf(record, arena_.allocate(bytesOf(record)))});
    sorted_ = false;
    const size_t bytes = arena_.used() + entries_.capacity() * sizeof(Entry);
    if (bytes < reservation_.bytes() + SpillFile::kBufferBytes) return;
    reservation_.set(bytes);
    const bool shouldShrink = reservation_.shouldShrink() && bytes > database_.memory().limit() / 32;
    if (shouldShrink || bytes > kMaxRunBytes) spill();
  }

  void startNetting() {
    nets_ = true;
    if (!file_) return;
    const std::unique_ptr<SpillFile> arrivals = std::move(file_);
    readAll(*arrivals, std::exchange(runs_, {}), [&](const Record& record) { hold(record); });
  }

  void netEntries(const Consumer& consume) {
    if (!sorted_) {
      for (Entry& entry : entries_) entry.hash = hashOf(entry.record, order_);
      std::sort(entries_.begin(), entries_.end());
      sorted_ = true;
    }
    Netter netter(consume);
    for (const Entry& entry : entries_) netter.add(entry.record);
    netter.finish();
  }

  void spill() {
    if (!file_) file_ = std::make_unique<SpillFile>(database_);
    if (nets_) {
      netEntries(appendTo(*file_));
    } else {
      for (const Entry& entry : entries_) file_->append(entry.record);
    }
    runs_.push_back(file_->endRun());
    entries_ = std::vector<Entry>();
    arena_.reset();
    reservation_.set(0);
  }

  /// Merges runs until all can be read at once.
  void reduceRuns() {
    const size_t fanIn = std::max<size_t>(2, kMergeBytes / std::max(SpillFile::kBufferBytes, largestRecord_));
    while (runs_.size() > fanIn) {
      auto merged = std::make_unique<SpillFile>(database_);
      std::vector<SpillFile::Run> runs;
      for (size_t first = 0; first < runs_.size(); first += fanIn) {
        merge(*file_, std::span(runs_).subspan(first, std::min(fanIn, runs_.size() - first)), order_,
              appendTo(*merged));
        runs.push_back(merged->endRun());
      }
      file_ = std::move(merged);
      runs_ = std::move(runs);
    }
  }

  Database& database_;
  Reservation reservation_;
  const Netting netting_;
  bool nets_ = netting_ == Netting::Always;
  const Order order_;
  kernel::Arena arena_;
  std::vector<Entry> entries_;
  bool sorted_ = false;
  size_t largestRecord_ = 0;
  std::unique_ptr<SpillFile> file_;
  std::vector<SpillFile::Run> runs_;
};

NetBuffer::NetBuffer(Database& database, Netting netting, Order order)
    : database_(&database), netting_(netting), order_(order) {}
NetBuffer::NetBuffer(NetBuffer&&) noexcept = default;
NetBuffer& NetBuffer::operator=(NetBuffer&&) noexcept = default;
NetBuffer::~NetBuffer() = default;

void NetBuffer::add(std::span<const Record> records) {
  if (records.empty()) return;
  if (!contents_) contents_ = std::make_unique<Contents>(*database_, netting_, order_);
  contents_->add(records);
}

void NetBuffer::drain(const Consumer& consume) {
  if (contents_) contents_->drain(consume);
}

void NetBuffer::clear() {
  contents_.reset();
}

bool NetBuffer::hasRetractions() const {
  return contents_ && contents_->hasRetractions;
}

uint64_t NetBuffer::addedRecords() const {
  return contents_ ? contents_->addedRecords : 0;
}

uint64_t NetBuffer::addedBytes() const {
  return contents_ ? contents_->addedBytes : 0;
}

}  // namespace domino::state
