// Ctrl-C and requests to end, as events that a command looks for.
#pragma once

#include <signal.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

namespace domino::cli {

/// While it lives, SIGINT is an interrupt, and SIGTERM and SIGHUP are interrupts that cannot be
/// cleared. Make it before any other thread.
class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  ~Signals();

  bool interrupted() const { return interrupted_ || mustEnd_; }
  bool mustEnd() const { return mustEnd_; }
  void clear();

  /// Each gives false, at once, if there is an interrupt.
  bool sleep(std::chrono::microseconds time) const;
  bool awaitInput(int descriptor) const;

  /// `action` is called on another thread at each interrupt, until it is replaced.
  void onInterrupt(std::function<void()> action);

 private:
  void receive();

  sigset_t caught_;
  sigset_t previousMask_;
  int event_;  ///< Readable while interrupted().
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> mustEnd_ = false;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::function<void()> action_;
  std::thread receiver_;
};

}  // namespace domino::cli
