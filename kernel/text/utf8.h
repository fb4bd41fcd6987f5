// Characters of text that is known to be valid UTF-8.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace domino::kernel::text {

inline constexpr size_t kLongestCharacter = 4;

inline bool isContinuation(char byte) {
  return (byte & 0xC0) == 0x80;
}

inline bool isAscii(std::string_view text) {
  char all = 0;
  for (const char byte : text) all = static_cast<char>(all | byte);
  return (all & 0x80) == 0;
}

inline char asciiLower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte + ('a' - 'A')) : byte;
}

inline char asciiUpper(char byte) {
  return byte >= 'a' && byte <= 'z' ? static_cast<char>(byte - ('a' - 'A')) : byte;
}

inline int64_t countCharacters(std::string_view text) {
  int64_t count = 0;
  for (const char byte : text) count += !isContinuation(byte);
  return count;
}

/// The first `count` characters, or all if there are fewer.
inline std::string_view prefix(std::string_view text, int64_t count) {
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    ++end;
    while (end < text.size() && isContinuation(text[end])) ++end;
  }
  return text.substr(0, end);
}

/// What is left after the first `count` characters.
inline std::string_view skip(std::string_view text, int64_t count) {
  return text.substr(prefix(text, count).size());
}

/// Removes the first character, and returns it.
inline std::string_view takeCharacter(std::string_view& text) {
  const std::string_view character = prefix(text, 1);
  text.remove_prefix(character.size());
  return character;
}

inline char32_t decode(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character.front());
  if (character.size() == 1) return lead;
  char32_t code = lead & (0x7FU >> std::min(character.size(), kLongestCharacter));
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

/// Writes at most kLongestCharacter bytes, and returns their end.
inline char* encode(char32_t code, char* out) {
  const int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  constexpr unsigned char kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  *out++ = static_cast<char>(kLeads[trailing] | code >> 6 * trailing);
  for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
    *out++ = static_cast<char>(0x80 | (code >> shift & 0x3F));
  }
  return out;
}

/// The part of a char(n) that counts.
inline std::string_view withoutPadding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace domino::kernel::text
