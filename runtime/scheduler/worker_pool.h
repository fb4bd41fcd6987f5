// Threads that take turns at tasks. A task is stepped by one thread at a time.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "runtime/scheduler/next.h"

namespace domino::scheduler {

/// At most `size` steps run at once. A step that has run for long no longer counts, so that a rebuild, or a
/// wait for the server, does not hold up the other streams. It must outlive its tasks.
class WorkerPool {
 public:
  using Clock = std::chrono::steady_clock;

  explicit WorkerPool(unsigned size) : size_(size) {}
  ~WorkerPool();

  unsigned size() const { return size_; }

  /// Calls `work` once for each number below `count`: on this thread, and on the workers that are free.
  /// After all have ended, it throws what one of them threw.
  void share(size_t count, const std::function<void(size_t)>& work);

  /// Calls `wait`. Meanwhile the caller's step, if it is in one of this pool, does not count.
  void standAside(const std::function<void()>& wait);

  /// So many more steps, or fewer, wait for the server with no end in sight. Their threads are made up for.
  void noteHeldSteps(int change);

  /// Someone waits for the tasks: no rest holds them back now, or for a moment to come.
  void hurry();

  class Task {
   public:
    /// `step` must not throw.
    Task(WorkerPool& pool, std::function<Next()> step) : pool_(pool), step_(std::move(step)) {}
    Task(const Task&) = delete;
    ~Task() { close(); }

    /// No step runs before this, and one follows it.
    void start();
    /// Asks for a step that begins after this call. An urgent one ends any rest, and goes before the others.
    void wake(bool isUrgent);
    /// Waits for the running step. No other follows.
    void close();

   private:
    friend class WorkerPool;
    enum class State { New, Idle, Resting, Queued, Running, Closed };

    WorkerPool& pool_;
    const std::function<Next()> step_;
    State state_ = State::New;
    bool woken_ = false;     ///< While Running.
    bool isUrgent_ = false;  ///< While Running.
    bool closing_ = false;
    Clock::time_point restsUntil_;
    std::multimap<Clock::time_point, Task*>::iterator alarm_;  ///< While Resting.
  };

 private:
  void work();
  Task* take(std::unique_lock<std::mutex>& lock);
  void enqueue(Task& task);
  void enqueueFirst(Task& task);
  void enqueueWhenRested(Task& task);
  void putBack(Task& task, const Next& next);
  void summon();
  void countUntil(Clock::time_point time);

  const unsigned size_;
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable stepped_;
  std::deque<Task*> queue_;
  std::multimap<Clock::time_point, Task*> alarms_;
  /// When each running step stops counting.
  std::multiset<Clock::time_point> running_;
  Clock::time_point hurriesUntil_;
  int heldSteps_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace domino::scheduler
