// Commits the small steps of a database's streams. Those that are ready while the server is busy with others
// share the next round trip and transaction.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/sink/sink.h"
#include "runtime/stream/connection_pool.h"

namespace domino::stream {

/// Any thread may use it. No stream waits long for another, or fails because of one.
class Committer {
 public:
  using Clock = std::chrono::steady_clock;
  /// As WorkerPool::standAside.
  using Aside = std::function<void(const std::function<void()>& wait)>;

  /// About `width` transactions run at once.
  Committer(ConnectionPool& connections, size_t width, Aside aside)
      : connections_(connections), width_(width), aside_(std::move(aside)) {}

  /// What is remembered of one stream.
  class Standing {
    friend class Committer;
    /// The commits that it makes on its own before it may share again.
    int alone_ = 0;
  };

  /// As sink::commitRequests(), for requests that write `table`. They must fail if they are run again after a
  /// commit.
  void commit(Standing& standing, kernel::Oid table, const sink::Requests& requests, bool durable);

 private:
  enum class Fate { Waiting, Taken, Committed, Alone, Barred };
  struct Entry {
    kernel::Oid table;
    const sink::Requests& requests;
    bool durable;
    Fate fate = Fate::Waiting;
    std::condition_variable called;
  };

  /// Gives true if the entry has left the queue to lead those in `party`, itself among them.
  bool awaitTurn(std::unique_lock<std::mutex>& lock, Entry& entry, std::vector<Entry*>& party);
  void lead(std::unique_lock<std::mutex>& lock, Standing& standing, const std::vector<Entry*>& party);
  std::vector<Fate> commitTogether(const std::vector<Entry*>& party);
  void commitAlone(Standing& standing, const Entry& entry);

  ConnectionPool& connections_;
  const size_t width_;
  const Aside aside_;
  std::mutex mutex_;
  std::vector<Entry*> waiting_;
  /// When each running transaction stops holding others back.
  std::multiset<Clock::time_point> running_;
};

}  // namespace domino::stream
