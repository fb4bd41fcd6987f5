#pragma once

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
  void follow(const std::stop_token& stop, const std::string& conninfo, const std::string& table);

  bool drawn_ = false;
  std::jthread thread_;
};

}  // namespace domino::cli
