#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace domino::cli {

/// While it lives, shows how far a stream's backfill has come, if standard error is a terminal.
class ProgressBar {
 public:
  /// `table` is the stream's name, without schema or quotes.
  ProgressBar(std::string conninfo, std::string table);
  ProgressBar(const ProgressBar&) = delete;
  /// Erases it.
  ~ProgressBar();

 private:
  void follow(const std::string& conninfo, const std::string& table);
  /// Gives false when it is time to end.
  bool pause();

  std::mutex mutex_;
  std::condition_variable wake_;
  bool ending_ = false;
  bool drawn_ = false;
  std::thread thread_;
};

}  // namespace domino::cli
