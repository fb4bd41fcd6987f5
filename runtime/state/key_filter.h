// A growing Bloom filter over the hashes of keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace domino::state {

/// It may mistake a few in a hundred other hashes for its own.
class KeyFilter {
 public:
  /// Keeps `total` in step with bytes().
  explicit KeyFilter(size_t& total) : total_(total) {}
  KeyFilter(const KeyFilter&) = delete;
  ~KeyFilter() { total_ -= bytes_; }

  /// `coming` is about how many hashes are being added with this one.
  void add(uint32_t hash, size_t coming);
  bool mayContain(uint32_t hash) const;
  bool empty() const { return layers_.empty(); }
  size_t bytes() const { return bytes_; }

 private:
  /// A hash sets a few bits of one word. Only the last layer takes more.
  std::vector<std::vector<uint64_t>> layers_;
  size_t room_ = 0;
  size_t bytes_ = 0;
  size_t& total_;
};

}  // namespace domino::state
