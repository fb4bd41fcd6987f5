// Keeps users' code that hangs on the server from holding up anything but its own stream.
//
// A query that has run for a second is slow. Each takes a connection, so only a few may go on at once. Beyond
// that, those that have used up their allowance are ended. Their streams then queue for another attempt, with
// twice the allowance, so that a query that is merely long gets through in the end.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "runtime/postgres/connection_pool.h"
#include "runtime/system/periodic.h"

namespace domino::server {

/// Any thread may use it.
class SlowQueries {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::duration kSlow = std::chrono::seconds(1);

  /// `onCount` is told how many more threads than before are held by slow queries.
  SlowQueries(pg::ConnectionPool& connections, std::function<void(int change)> onCount);

  /// What is remembered of one stream.
  class Account {
   public:
    /// `onSlow` is told what a slow query is for. `mustEnd` tells whether the stream is wanted for something
    /// else.
    Account(SlowQueries& all, std::function<void(const std::string& what)> onSlow,
            std::function<bool()> mustEnd)
        : all_(all), onSlow_(std::move(onSlow)), mustEnd_(std::move(mustEnd)) {}
    Account(const Account&) = delete;
    ~Account();

    /// The statement for which it works; 0 for none.
    std::atomic<int64_t> request = 0;

   private:
    friend class SlowQueries;
    SlowQueries& all_;
    const std::function<void(const std::string&)> onSlow_;
    const std::function<bool()> mustEnd_;
    /// Its last slow query was ended, and none has got through since.
    std::atomic<bool> isOverdue_ = false;
    Clock::duration allowance_ = kSlow;
    Clock::time_point askedAt_;
  };

  /// One query, for as long as it lives.
  class Query {
   public:
    /// Unless it `mayYield`, it is ended only when its own stream is wanted.
    Query(Account& account, std::string what, bool mayYield)
        : account_(account), what_(std::move(what)), mayYield_(mayYield) {}
    Query(const Query&) = delete;
    ~Query();

    /// Gives false if it must wait its turn.
    bool tryBegin();
    bool wasEnded() const { return wasEnded_; }
    bool wasSlow() const { return isSlow_; }
    /// The process that runs it, while one does.
    std::atomic<int> backend = 0;

   private:
    friend class SlowQueries;
    Account& account_;
    const std::string what_;
    const bool mayYield_;
    Clock::time_point began_;
    std::atomic<bool> isSlow_ = false;
    std::atomic<bool> wasEnded_ = false;
  };

  /// The statements whose streams are held up by a slow query, or wait to try one again.
  std::set<int64_t> stalledRequests();
  /// Calls `wait`, during which the thread counts as held.
  void holdThread(const std::function<void()>& wait);

 private:
  bool begin(Query& query);
  void finish(Query& query);
  void markSlow(Query& query);
  size_t slowCount() const;
  void review();

  pg::ConnectionPool& connections_;
  const std::function<void(int)> onCount_;
  std::mutex mutex_;
  std::set<Query*> running_;
  std::set<Account*> overdue_;
  Periodic reviewer_;
};

}  // namespace domino::server
