// A network that fails at the worst moment.
#pragma once

#include <atomic>
#include <filesystem>
#include <string>
#include <string_view>
#include <thread>

#include "tests/support/temporary_folder.h"

namespace domino::testing {

/// Passes connections on to a private server's socket.
class Relay {
 public:
  explicit Relay(const std::filesystem::path& serverSocketDirectory);
  ~Relay();

  std::string conninfo(const std::string& database) const;

  /// Cuts the next connection that commits, before it learns the outcome.
  void cutNextCommit() { armed_ = true; }
  /// The same for the next connection that drops a stream.
  void cutNextDrop() { awaitsDrop_ = true; }
  /// Cuts each connection once it has sent this text twice in one go. The server still gets the request.
  static constexpr std::string_view kFatalTwice = "fatal if it is sent twice";
  int cuts() const { return cuts_; }

 private:
  void run();
  bool pass(int from, int to, bool isReply, std::atomic<bool>& isDoomed);

  std::filesystem::path server_;
  TemporaryFolder folder_;
  int listener_;
  std::atomic<bool> armed_ = false;
  std::atomic<bool> awaitsDrop_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> cuts_ = 0;
  std::thread thread_;
};

}  // namespace domino::testing
