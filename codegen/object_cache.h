// Object code on disk. It only saves time, so an entry that cannot be read or written is no error.
//
// An entry is a version byte, a 64-bit checksum of its key and code, and the code.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace domino::codegen {

/// Any thread or process may use it.
class ObjectCache {
 public:
  /// With an empty path it keeps nothing. Entries that have not been used for a month are removed.
  explicit ObjectCache(std::filesystem::path directory);

  /// A key for all that the code depends on, fit for the name of a file or a symbol.
  static std::string keyOf(std::string_view source);

  std::optional<std::string> find(const std::string& key) const;
  void keep(const std::string& key, std::string_view object) const;

 private:
  std::filesystem::path directory_;
};

}  // namespace domino::codegen
