// One stream's work as others meet it: they can see what it waits for, and can cut it short.
#pragma once

#include <semaphore>
#include <stop_token>

#include "runtime/server/gauges.h"
#include "runtime/server/slow_queries.h"

namespace domino::server {

class Activity {
 public:
  /// `isWanted` tells whether a command waits to interrupt the work. Any thread may call it.
  Activity(SlowQueries& slowQueries, std::atomic<uint64_t>& changeCount, std::stop_token stopping,
           std::function<bool()> isWanted);

  Gauges& gauges() { return gauges_; }
  Figures figures() const { return gauges_.read(); }
  /// For the log.
  void setName(std::string name) { name_ = std::move(name); }
  /// The statement that the work is for; 0 for none.
  void setRequest(int64_t request) { request_ = request; }

  bool isWanted() const { return isWanted_(); }
  /// Throws Interrupted if the work should end. Any thread may call it.
  void poll() const;
  /// Sleeps before the next attempt, for longer after each. Throws Interrupted.
  void backOff(int attempt) const;
  /// Shows and logs what holds the stream up; with nothing, that it goes on.
  void showWait(const std::string& what);

  /// Runs a query that may call users' code, and that can be ended if it hangs. `run` sets the query's
  /// backend. Throws Overdue if it must wait its turn or was ended.
  void watch(const std::string& what, bool mayYield, const std::function<void(SlowQueries::Query&)>& run);
  /// As watch(), for a query with no effect, which it repeats rather than lose the work before it.
  void ask(pg::ConnectionPool& connections, const pg::ConnectionPool::Settings& settings,
           const std::string& what, const std::function<void(pg::Connection&)>& run);

  /// What becomes of the work when one of its queries is slow.
  enum class Patience {
    Repeat,   ///< If the query has to give way, ask() waits and repeats it.
    Abandon,  ///< The work ends then, for it holds a snapshot.
    None,     ///< The query is ended, for the work can be left out.
  };
  /// Sets the patience for as long as it lives.
  class Scope {
   public:
    Scope(Activity& activity, Patience patience)
        : activity_(activity), before_(activity.patience_.exchange(patience)) {}
    Scope(const Scope&) = delete;
    ~Scope() { activity_.patience_ = before_; }

   private:
    Activity& activity_;
    const Patience before_;
  };

  /// One of a limited number. It is given back early if the work has to wait, so that it holds up no other.
  class Permit {
   public:
    /// Throws TryAgain if there is none.
    Permit(Activity& activity, std::counting_semaphore<>& permits);
    Permit(const Permit&) = delete;
    ~Permit() { activity_.returnPermit(); }

   private:
    Activity& activity_;
  };

 private:
  void returnPermit();

  SlowQueries& slowQueries_;
  const std::stop_token stopping_;
  const std::function<bool()> isWanted_;
  Gauges gauges_;
  std::string name_;
  /// So that the attempts of one wait are logged once.
  std::string lastWait_;
  int64_t request_ = 0;
  std::atomic<Patience> patience_ = Patience::Repeat;
  std::atomic<std::counting_semaphore<>*> permits_ = nullptr;
  SlowQueries::Account account_;
};

}  // namespace domino::server
