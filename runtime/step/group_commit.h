// Commits the small steps of a database's streams. Those that are ready while the server is busy with others
// share the next round trip and transaction.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "runtime/postgres/connection_pool.h"
#include "runtime/sink/sink.h"

namespace domino::step {

/// Any thread may use it. No stream waits long for another, or fails because of one.
class GroupCommit {
 public:
  using Clock = std::chrono::steady_clock;
  /// With more rows, the commit is the lesser cost of a step, and other streams should not wait for them.
  static constexpr uint64_t kMostRows = 100;
  /// As WorkerPool::standAside.
  using Aside = std::function<void(const std::function<void()>& wait)>;

  /// A queue has one transaction at a time, on a connection of its own. A stream stays in one queue, for each
  /// backend that writes it must compile and keep its plans. Durable commits have as many queues again,
  /// so that no other waits for a flush or for a standby.
  GroupCommit(pg::ConnectionPool& connections, size_t queues, Aside aside)
      : connections_(connections), aside_(std::move(aside)), queues_(2 * queues) {}

  /// What is remembered of one stream.
  class Member {
   public:
    /// How long the server worked on its last commit, without the round trip and the flush. Then zero.
    Clock::duration takeServerTime() { return std::exchange(serverTime_, {}); }

   private:
    friend class GroupCommit;
    /// The commits that it makes on its own before it may share again.
    int commitsAlone_ = 0;
    std::optional<size_t> queue_;
    std::chrono::microseconds serverTime_{};
  };

  /// As sink::commitRequests(), for requests that write `table`. They must fail if they are run again after a
  /// commit. If it is not known whether they took effect, it throws, and never as for a lock wait.
  /// While they run alone, `backend` is their process.
  void commit(Member& member, kernel::Oid table, const sink::Requests& requests, bool durable,
              std::atomic<int>& backend);

 private:
  enum class Status { Waiting, Taken, Committed, Alone, Failed };
  struct Outcome {
    Status status;
    std::exception_ptr failure = nullptr;
  };
  struct Entry {
    Member& member;
    kernel::Oid table;
    const sink::Requests& requests;
    bool durable;
    std::atomic<int>& backend;
    Outcome outcome{Status::Waiting};
    std::condition_variable called;
  };

  struct Queue {
    std::vector<Entry*> waiting;
    /// When each running transaction stops holding others back.
    std::multiset<Clock::time_point> running;
  };

  /// Gives true if the entry has left the queue to lead those in `group`, itself among them.
  static bool awaitTurn(std::unique_lock<std::mutex>& lock, Queue& queue, Entry& entry,
                        std::vector<Entry*>& group);
  void lead(std::unique_lock<std::mutex>& lock, size_t place, const std::vector<Entry*>& group);
  std::vector<Outcome> commitGroup(const std::vector<Entry*>& group, pg::ConnectionPool::Use use);
  static std::vector<Outcome> commitTogether(pg::Connection& connection, const std::vector<Entry*>& group);
  void commitAlone(const Entry& entry, pg::ConnectionPool::Use use);

  pg::ConnectionPool& connections_;
  const Aside aside_;
  std::mutex mutex_;
  std::vector<Queue> queues_;
  size_t admitted_ = 0;
};

}  // namespace domino::step
