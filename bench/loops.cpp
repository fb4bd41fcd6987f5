#include "bench/loops.h"

#include <absl/container/flat_hash_map.h>

#include <array>
#include <stdexcept>

namespace domino::bench {
namespace {

template <size_t kColumns>
class Changes {
 public:
  using Row = std::array<Value, kColumns>;

  explicit Changes(Digest& digest) : digest_(digest) { buffer_.reserve(kernel::kBatchRows); }

  void add(const Row& row, int64_t weight) {
    buffer_.push_back({row, weight});
    if (buffer_.size() == kernel::kBatchRows) flush();
  }

  [[gnu::noinline]] void flush() {
    Digest digest = digest_;
    for (const Change& change : buffer_) digest.add(change.row, change.weight);
    digest_ = digest;
    buffer_.clear();
  }

 private:
  struct Change {
    Row row;
    int64_t weight;
  };
  Digest& digest_;
  std::vector<Change> buffer_;
};

template <typename Integer>
Value read(const kernel::Column& column, uint32_t row) {
  return column.valid[row / 8] >> (row % 8) & 1 ? Value(static_cast<const Integer*>(column.values)[row])
                                                : std::nullopt;
}

template <typename Visit>
void forEachRow(Batches batches, Visit visit) {
  for (const kernel::Batch& batch : batches) {
    const kernel::Column k = batch.columns[0];
    const kernel::Column v = batch.columns[1];
    for (uint32_t row = 0; row < batch.rows; ++row) {
      visit(read<int32_t>(k, row), read<int64_t>(v, row), static_cast<int>(batch.changes[row]) & 1 ? -1 : 1);
    }
  }
}

}  // namespace

void filterByHand(Batches a, Digest& digest) {
  Changes<2> changes(digest);
  forEachRow(a, [&](Value k, Value v, int weight) {
    int64_t doubled = 0;
    if (!v || *v >= 100) return;
    if (__builtin_mul_overflow(*v, 2, &doubled)) throw std::overflow_error("bigint out of range");
    changes.add({k, doubled}, weight);
  });
  changes.flush();
}

void rollUpByHand(Batches a, Digest& digest) {
  struct Group {
    __int128 sum = 0;
    int64_t rows = 0;
    int64_t values = 0;
  };
  absl::flat_hash_map<int64_t, Group> groups;
  forEachRow(a, [&](Value k, Value v, int weight) {
    Group& group = groups[k.value_or(INT64_MIN)];
    group.rows += weight;
    group.values += v ? weight : 0;
    group.sum += static_cast<__int128>(v.value_or(0)) * weight;
  });
  Changes<3> changes(digest);
  for (const auto& [k, group] : groups) {
    if (group.rows != 0) changes.add({k, group.rows, group.values != 0 ? Value(group.sum) : std::nullopt}, 1);
  }
  changes.flush();
}

void joinByHand(Batches a, Batches b, Digest& digest) {
  using Side = absl::flat_hash_map<int64_t, absl::flat_hash_map<Value, int64_t>>;
  Changes<3> changes(digest);
  const auto join = [&](Batches batches, Side& own, const Side& other) {
    forEachRow(batches, [&](Value k, Value v, int weight) {
      if (!k) return;
      auto& rows = own[*k];
      if ((rows[v] += weight) == 0) rows.erase(v);
      const auto partners = other.find(*k);
      if (partners == other.end()) return;
      for (const auto& [partner, copies] : partners->second) changes.add({k, v, partner}, weight * copies);
    });
  };
  Side left, right;
  join(b, right, left);
  join(a, left, right);
  changes.flush();
}

}  // namespace domino::bench
