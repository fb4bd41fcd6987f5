// What other threads may know and do about a connection that is in use.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace domino::pg {

/// A connection's socket, under a descriptor of its own, for libpq may close its one at any time.
class Socket {
 public:
  explicit Socket(int descriptor);
  Socket(const Socket&) = delete;
  ~Socket();

  /// Makes every call on the connection fail, now and later. Unlike a cancel, it needs no answer from anyone.
  void cut() const;

  /// For the connection's user, when it begins to wait for the server and when it ends that.
  void toggleWaiting() { turns_.store(turns() + 1, std::memory_order_relaxed); }
  /// Odd during a wait, and different for each wait.
  uint64_t turns() const { return turns_.load(std::memory_order_relaxed); }
  /// Whether TCP has got data through in the time just past, as it does during a long transfer.
  bool hasMovedWithin(std::chrono::milliseconds time) const;

  /// The server's process; 0 until Connection::backendPid() has asked.
  std::atomic<int> backend = 0;

 private:
  const int descriptor_;
  std::atomic<uint64_t> turns_ = 0;
};

/// The sockets of the connections that were made with it, for as long as each lives. Any thread may use it.
class Sockets {
 public:
  void add(const std::shared_ptr<Socket>& socket);
  std::vector<std::shared_ptr<Socket>> list();
  /// Cuts them all, and those that are added later.
  void cutAll();

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<Socket>> sockets_;
  bool isCut_ = false;
};

}  // namespace domino::pg
