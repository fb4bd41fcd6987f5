#include "runtime/postgres/lsn.h"

#include <fmt/core.h>

#include <charconv>
#include <stdexcept>

namespace domino::pg {

namespace {

bool parseHalf(std::string_view text, uint32_t& half) {
  const char* end = text.data() + text.size();
  auto [stop, error] = std::from_chars(text.data(), end, half, 16);
  return error == std::errc() && stop == end;
}

}  // namespace

std::string formatLsn(Lsn lsn) {
  return fmt::format("{:X}/{:X}", lsn >> 32, lsn & 0xFFFFFFFF);
}

Lsn parseLsn(std::string_view text) {
  size_t slash = text.find('/');
  uint32_t high = 0;
  uint32_t low = 0;
  if (slash == std::string_view::npos || !parseHalf(text.substr(0, slash), high) ||
      !parseHalf(text.substr(slash + 1), low)) {
    throw std::runtime_error(fmt::format("\"{}\" is not a WAL position", text));
  }
  return Lsn{high} << 32 | low;
}

}  // namespace domino::pg
