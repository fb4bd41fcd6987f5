// Commits the small steps of a database's streams. Those that are ready while the server is busy with others
// share the next round trip and transaction.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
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

  /// A line has one transaction at a time, on a connection of its own. A stream stays in one line, for each
  /// backend that writes it must compile and keep its plans. Durable commits have as many lines again,
  /// so that no other waits for a flush or for a standby.
  Committer(ConnectionPool& connections, size_t lines, Aside aside)
      : connections_(connections), aside_(std::move(aside)), lines_(2 * lines) {}

  /// What is remembered of one stream.
  class Standing {
    friend class Committer;
    /// The commits that it makes on its own before it may share again.
    int alone_ = 0;
    std::optional<size_t> ticket_;
  };

  /// As sink::commitRequests(), for requests that write `table`. They must fail if they are run again after a
  /// commit. If it is not known whether they took effect, it throws, and never as for a lock wait.
  /// While they run alone, `backend` is their process.
  void commit(Standing& standing, kernel::Oid table, const sink::Requests& requests, bool durable,
              std::atomic<int>& backend);

 private:
  enum class Fate { Waiting, Taken, Committed, Alone, Failed };
  struct Outcome {
    Fate fate;
    std::exception_ptr failure = nullptr;
  };
  struct Entry {
    Standing& standing;
    kernel::Oid table;
    const sink::Requests& requests;
    bool durable;
    std::atomic<int>& backend;
    Outcome outcome{Fate::Waiting};
    std::condition_variable called;
  };

  struct Line {
    std::vector<Entry*> waiting;
    /// When each running transaction stops holding others back.
    std::multiset<Clock::time_point> running;
  };

  /// Gives true if the entry has left the queue to lead those in `party`, itself among them.
  static bool awaitTurn(std::unique_lock<std::mutex>& lock, Line& line, Entry& entry,
                        std::vector<Entry*>& party);
  void lead(std::unique_lock<std::mutex>& lock, size_t place, const std::vector<Entry*>& party);
  std::vector<Outcome> commitParty(const std::vector<Entry*>& party, ConnectionPool::Use use);
  static std::vector<Outcome> commitTogether(pg::Connection& connection, const std::vector<Entry*>& party);
  void commitAlone(const Entry& entry, ConnectionPool::Use use);

  ConnectionPool& connections_;
  const Aside aside_;
  std::mutex mutex_;
  std::vector<Line> lines_;
  size_t admitted_ = 0;
};

}  // namespace domino::stream
