#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace domino {

/// An open file or directory. Every failure throws std::system_error.
class File {
 public:
  /// `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  File(const File&) = delete;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  uint64_t size() const;
  /// Gives the number of bytes read, which is short only at the file's end.
  size_t read(uint64_t offset, std::span<char> into) const;
  void write(uint64_t offset, std::string_view bytes);
  void truncate(uint64_t size);
  void sync();
  /// Takes an exclusive lock for as long as the file is open; false if another has it.
  bool tryLock();

 private:
  [[noreturn]] void fail(const char* action) const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace domino
