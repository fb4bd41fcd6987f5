#include "runtime/scheduler/worker_pool.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <utility>

namespace domino::scheduler {
namespace {

constexpr auto kLongStep = std::chrono::milliseconds(200);
constexpr auto kHurry = std::chrono::milliseconds(20);
/// Each may hold a connection.
constexpr unsigned kMostSpareThreads = 16;
/// With those that it shares its work with.
constexpr unsigned kMostThreadsOfStep = 8;

/// The pool of this thread, and the place of its step among the running.
thread_local const WorkerPool* ownPool = nullptr;
thread_local std::multiset<WorkerPool::Clock::time_point>::iterator ownStep;

}  // namespace

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wanted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::share(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> errors(count);
  const auto takeTurns = [&] {
    for (size_t i = next++; i < count; i = next++) {
      try {
        work(i);
      } catch (...) {
        errors[i] = std::current_exception();
      }
    }
    return Next{};
  };
  std::list<Task> helpers;
  while (helpers.size() + 1 < std::min<size_t>(count, size_)) helpers.emplace_back(*this, takeTurns).start();
  takeTurns();
  helpers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void WorkerPool::standAside(const std::function<void()>& wait) {
  if (ownPool != this) return wait();
  countUntil({});
  const absl::Cleanup comeBack = [this] { countUntil(Clock::now() + kLongStep); };
  wait();
}

void WorkerPool::countUntil(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  auto step = running_.extract(ownStep);
  step.value() = time;
  ownStep = running_.insert(std::move(step));
  if (time == Clock::time_point() && !queue_.empty()) summon();
}

void WorkerPool::noteHeldSteps(int change) {
  const std::lock_guard lock(mutex_);
  heldSteps_ += change;
  if (change > 0 && (!queue_.empty() || !alarms_.empty())) summon();
}

void WorkerPool::Task::start() {
  const std::lock_guard lock(pool_.mutex_);
  if (state_ != State::New) return;
  pool_.enqueue(*this);
  pool_.summon();
}

void WorkerPool::hurry() {
  const std::lock_guard lock(mutex_);
  hurriesUntil_ = Clock::now() + kHurry;
  if (alarms_.empty()) return;
  for (const auto& [time, task] : std::exchange(alarms_, {})) enqueue(*task);
  summon();
}

void WorkerPool::Task::wake(bool isUrgent) {
  const std::lock_guard lock(pool_.mutex_);
  if (state_ == State::Running) {
    woken_ = true;
    isUrgent_ |= isUrgent;
  }
  if (state_ != State::Idle && !(isUrgent && (state_ == State::Resting || state_ == State::Queued))) return;
  if (state_ == State::Queued) std::erase(pool_.queue_, this);
  if (state_ == State::Resting) pool_.alarms_.erase(alarm_);
  isUrgent ? pool_.enqueueFirst(*this) : pool_.enqueueWhenRested(*this);
  pool_.summon();
}

void WorkerPool::Task::close() {
  std::unique_lock lock(pool_.mutex_);
  closing_ = true;
  pool_.stepped_.wait(lock, [this] { return state_ != State::Running; });
  if (state_ == State::Queued) std::erase(pool_.queue_, this);
  if (state_ == State::Resting) pool_.alarms_.erase(alarm_);
  state_ = State::Closed;
}

void WorkerPool::enqueue(Task& task) {
  task.state_ = Task::State::Queued;
  queue_.push_back(&task);
}

void WorkerPool::enqueueFirst(Task& task) {
  task.state_ = Task::State::Queued;
  queue_.push_front(&task);
}

void WorkerPool::enqueueWhenRested(Task& task) {
  const auto now = Clock::now();
  if (now >= task.restsUntil_ || now < hurriesUntil_) return enqueue(task);
  task.state_ = Task::State::Resting;
  task.alarm_ = alarms_.emplace(task.restsUntil_, &task);
}

/// Has one idle thread look at the queue and the alarms.
void WorkerPool::summon() {
  if (threads_.size() > running_.size()) {
    wanted_.notify_one();
  } else if (!stopping_ &&
             threads_.size() < size_ + kMostSpareThreads + heldSteps_ * std::min(size_, kMostThreadsOfStep)) {
    threads_.emplace_back([this] { work(); });
  }
}

WorkerPool::Task* WorkerPool::take(std::unique_lock<std::mutex>& lock) {
  while (!stopping_) {
    const auto now = Clock::now();
    for (; !alarms_.empty() && alarms_.begin()->first <= now; alarms_.erase(alarms_.begin())) {
      enqueue(*alarms_.begin()->second);
    }
    const auto counted = running_.upper_bound(now);
    if (!queue_.empty() && std::distance(counted, running_.end()) < size_) {
      Task* task = queue_.front();
      queue_.pop_front();
      return task;
    }
    auto until = alarms_.empty() ? now + std::chrono::hours(1) : alarms_.begin()->first;
    if (!queue_.empty()) until = std::min(until, *counted);
    wanted_.wait_until(lock, until);
  }
  return nullptr;
}

void WorkerPool::putBack(Task& task, const Next& next) {
  task.state_ = Task::State::Idle;
  task.restsUntil_ = Clock::now() + next.rest;
  if (task.closing_) {
    stepped_.notify_all();
  } else if (task.isUrgent_) {
    enqueueFirst(task);
  } else if (task.woken_ || next.again) {
    enqueueWhenRested(task);
  }
}

void WorkerPool::work() {
  ownPool = this;
  std::unique_lock lock(mutex_);
  while (Task* task = take(lock)) {
    task->state_ = Task::State::Running;
    task->woken_ = task->isUrgent_ = false;
    ownStep = running_.insert(Clock::now() + kLongStep);
    if (!queue_.empty() || !alarms_.empty()) summon();
    lock.unlock();
    const Next next = task->step_();
    lock.lock();
    running_.erase(ownStep);
    putBack(*task, next);
  }
}

}  // namespace domino::scheduler
