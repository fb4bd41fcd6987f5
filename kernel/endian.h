// Numbers at addresses that need not be aligned: as the machine has them, or big-endian as the server sends
// them.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace domino::kernel {

static_assert(std::endian::native == std::endian::little, "stored rows and states are little-endian");

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
void store(char* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
}

template <typename T>
std::string_view bytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T swapBytes(T value) {
  if constexpr (sizeof(T) == 2) return std::bit_cast<T>(__builtin_bswap16(std::bit_cast<uint16_t>(value)));
  if constexpr (sizeof(T) == 4) return std::bit_cast<T>(__builtin_bswap32(std::bit_cast<uint32_t>(value)));
  if constexpr (sizeof(T) == 8) return std::bit_cast<T>(__builtin_bswap64(std::bit_cast<uint64_t>(value)));
}

template <typename T>
T loadBigEndian(const char* bytes) {
  return swapBytes(load<T>(bytes));
}

template <typename T>
void storeBigEndian(char* bytes, T value) {
  store(bytes, swapBytes(value));
}

template <typename T>
void appendBigEndian(std::string& bytes, T value) {
  value = swapBytes(value);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace domino::kernel
