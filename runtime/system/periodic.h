// A job that runs at intervals.
#pragma once

#include <exception>
#include <functional>
#include <thread>

#include "runtime/system/alarm.h"

namespace domino {

/// Runs the job on a thread of its own, until it is destroyed or the job throws.
class Periodic {
 public:
  Periodic(std::chrono::milliseconds interval, std::function<void()> job)
      : thread_([this, interval, job = std::move(job)](const std::stop_token& stop) {
          try {
            while (alarm_.wait(stop, interval)) job();
          } catch (...) {
            const std::lock_guard lock(mutex_);
            failure_ = std::current_exception();
          }
        }) {}

  /// Cuts the present interval short.
  void hurry() { alarm_.ring(); }

  /// Throws what the job threw, if it did.
  void rethrowFailure() {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Alarm alarm_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace domino
