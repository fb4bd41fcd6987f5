#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

namespace domino::kernel {

/// Memory that is freed all at once. Allocations never move, and are not aligned.
class Arena {
 public:
  char* allocate(size_t size) {
    if (size > static_cast<size_t>(end_ - next_)) grow(size);
    char* result = next_;
    next_ += size;
    used_ += size;
    return result;
  }
  std::string_view copy(std::string_view bytes);

  /// Ends every allocation, and keeps at most one small block.
  void reset();
  /// Bytes handed out since the last reset.
  size_t used() const { return used_; }

 private:
  void grow(size_t size);

  char* next_ = nullptr;
  char* end_ = nullptr;
  size_t used_ = 0;
  size_t lastBlockSize_ = 0;
  std::vector<std::unique_ptr<char[]>> blocks_;
};

}  // namespace domino::kernel
