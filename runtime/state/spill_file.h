// Records in a temporary file, which has no name and so leaves nothing behind.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernel/row.h"
#include "runtime/state/database.h"

namespace domino::state {

/// Calls throw IoError or Runaway.
class SpillFile {
 public:
  /// Records that were appended one after another.
  struct Run {
    uint64_t begin;
    uint64_t end;
  };

  explicit SpillFile(Database& database);
  SpillFile(const SpillFile&) = delete;
  ~SpillFile();

  void append(const kernel::Record& record);
  /// Makes readable what was appended since the last call.
  Run endRun();

  class Reader {
   public:
    Reader(const SpillFile& file, Run run) : descriptor_(file.descriptor_), unread_(run) {}
    /// False at the end. The record's bytes last until the next call.
    bool next(kernel::Record& record);

   private:
    /// Gives the next `size` bytes.
    const char* take(size_t size);

    int descriptor_;
    Run unread_;
    std::string buffer_;
    size_t taken_ = 0;
  };

  /// The size of a Reader's buffer, unless a record is larger.
  static constexpr size_t kBufferBytes = 64 << 10;

 private:
  void flush();

  Database& database_;
  int descriptor_;
  Run run_{};
  std::string buffer_;
};

}  // namespace domino::state
