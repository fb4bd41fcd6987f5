#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace domino::decoder {

/// Runs a job on a thread of its own, at intervals, until it goes or the job throws.
class Periodic {
 public:
  Periodic(std::chrono::milliseconds interval, std::function<void()> job)
      : interval_(interval),
        job_(std::move(job)),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  /// Cuts the present interval short.
  void hurry() {
    std::lock_guard lock(mutex_);
    hurried_ = true;
    wake_.notify_one();
  }

  /// Throws what the job threw, if it did.
  void rethrowFailure() {
    std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void run(const std::stop_token& stop) try {
    while (awaitTurn(stop)) job_();
  } catch (...) {
    std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }

  bool awaitTurn(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, stop, interval_, [this] { return hurried_; });
    hurried_ = false;
    return !stop.stop_requested();
  }

  std::chrono::milliseconds interval_;
  std::function<void()> job_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool hurried_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace domino::decoder
