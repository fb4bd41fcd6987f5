// Takes the big-endian numbers and counted values of the binary formats from the front of some bytes.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

#include "kernel/endian.h"

namespace domino::kernel {

/// Throws std::runtime_error past the end.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  bool atEnd() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  std::string_view take(size_t size) {
    if (size > rest_.size()) endedEarly();
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename Integer>
  Integer read() {
    return loadBigEndian<Integer>(take(sizeof(Integer)).data());
  }
  char byte() { return take(1)[0]; }
  /// Ends at a zero byte.
  std::string_view string() {
    const std::string_view text = take(rest_.find('\0'));
    byte();
    return text;
  }
  /// Nothing for NULL.
  std::optional<std::string_view> value() {
    const auto size = read<int32_t>();
    if (size < 0) return std::nullopt;
    return take(size);
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void endedEarly() {
    throw std::runtime_error("a message from the server is cut short");
  }

  std::string_view rest_;
};

}  // namespace domino::kernel
