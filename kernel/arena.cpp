#include "kernel/arena.h"

#include <algorithm>

namespace domino::kernel {

namespace {
constexpr size_t kFirstBlock = 1024;
constexpr size_t kLargestBlock = size_t{64} * 1024;
}  // namespace

std::string_view Arena::copy(std::string_view bytes) {
  char* target = allocate(bytes.size());
  std::copy(bytes.begin(), bytes.end(), target);
  return {target, bytes.size()};
}

void Arena::reset() {
  used_ = 0;
  if (blocks_.empty()) return;
  if (lastBlockSize_ > kLargestBlock) {
    *this = Arena();
    return;
  }
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  next_ = blocks_.back().get();
}

void Arena::grow(size_t size) {
  lastBlockSize_ = std::max(size, std::clamp(lastBlockSize_ * 2, kFirstBlock, kLargestBlock));
  next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(lastBlockSize_)).get();
  end_ = next_ + lastBlockSize_;
}

}  // namespace domino::kernel
