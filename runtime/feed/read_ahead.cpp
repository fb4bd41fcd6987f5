#include "runtime/feed/read_ahead.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace domino::feed {
namespace {

/// As many again are being taken. A batch has about a megabyte at most.
constexpr size_t kMostWaiting = 8;

class Handover {
 public:
  using Batches = std::vector<std::pair<kernel::Oid, GatheredBatch>>;

  explicit Handover(size_t readers) : readers_(readers) {}

  void give(kernel::Oid leaf, GatheredBatch batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || waiting_.size() < kMostWaiting; });
    if (failure_) std::rethrow_exception(failure_);
    waiting_.emplace_back(leaf, std::move(batch));
    changed_.notify_all();
  }

  /// None at the end.
  Batches take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || readers_ == 0 || !waiting_.empty(); });
    if (failure_) std::rethrow_exception(failure_);
    changed_.notify_all();
    return std::exchange(waiting_, {});
  }

  void endReader() {
    const std::lock_guard lock(mutex_);
    --readers_;
    changed_.notify_all();
  }

  void fail(const std::exception_ptr& cause) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = cause;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Batches waiting_;
  size_t readers_;
  std::exception_ptr failure_;
};

}  // namespace

void readAhead(const std::vector<std::function<void(const BatchGiver&)>>& readers, const BatchTaker& take) {
  Handover handover(readers.size());
  std::vector<std::jthread> threads;
  try {
    for (const auto& read : readers) {
      threads.emplace_back([&] {
        try {
          read(std::bind_front(&Handover::give, &handover));
          handover.endReader();
        } catch (...) {
          handover.fail(std::current_exception());
        }
      });
    }
    for (Handover::Batches batches = handover.take(); !batches.empty(); batches = handover.take()) {
      for (const auto& [leaf, batch] : batches) take(leaf, batch.view());
    }
  } catch (...) {
    handover.fail(std::current_exception());
    throw;
  }
}

}  // namespace domino::feed
