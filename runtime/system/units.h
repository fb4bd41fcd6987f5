// Sizes and times, as people write and read them. A kB is 1,024 bytes, as in PostgreSQL.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace domino {

/// Such as `256MB` or `1.5 GiB`; a bare number is bytes.
std::optional<uint64_t> parseSize(std::string_view text);
/// Such as `20ms` or `1.5 min`. Only zero needs no unit.
std::optional<std::chrono::microseconds> parseTime(std::string_view text);

inline double secondsSince1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string formatSize(uint64_t bytes);
std::string formatTime(std::chrono::duration<double> time);
/// With commas between thousands.
std::string formatCount(uint64_t count);

}  // namespace domino
