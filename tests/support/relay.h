// A network that fails at the worst moment.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <span>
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
  std::filesystem::path socketDirectory() const { return folder_.path(); }

  /// Cuts the next connection that commits, before it learns the outcome.
  void cutNextCommit() { armed_ = true; }
  /// The same for the next connection that drops a stream.
  void cutNextDrop() { awaitsDrop_ = true; }
  /// Cuts each connection once it has sent this text twice in one go. The server still gets the request.
  static constexpr std::string_view kFatalTwice = "fatal if it is sent twice";
  int cuts() const { return cuts_; }

  enum class Silence {
    All,         ///< Later connections too: they are accepted, and never answered.
    Existing,    ///< The connections that are open now.
    Replication  ///< The replication connections among those.
  };
  /// Nothing more passes on these connections, and neither end learns that the other has closed.
  void silence(Silence which);
  /// Cuts the silent connections, and serves new ones.
  void endSilence();

  /// Gives later connections another pid in BackendKeyData, as some hosts' proxies do. Cancelling still
  /// works.
  void disguisePids() { disguisesPids_ = true; }

  /// Holds back each reply on an ordinary connection until `action` has run, for one reply at a time.
  /// An empty function ends that.
  void beforeEachReply(std::function<void()> action);

 private:
  struct Link;

  void run();
  void carry(Link& link, bool isReply);
  bool isSilent(const Link& link) const;
  bool pass(Link& link, bool isReply);
  void readStartup(Link& link, bool isReply, std::span<char> bytes) const;

  std::filesystem::path server_;
  TemporaryFolder folder_;
  int listener_;
  std::atomic<bool> armed_ = false;
  std::atomic<bool> awaitsDrop_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> cuts_ = 0;
  std::atomic<bool> disguisesPids_ = false;
  /// Links are numbered as they come. Those below these numbers are silent.
  std::atomic<int> links_ = 0;
  std::atomic<int> silentBelow_ = 0;
  std::atomic<int> replicationSilentBelow_ = 0;
  std::mutex mutex_;
  std::function<void()> beforeReply_;
  std::thread thread_;
};

}  // namespace domino::testing
