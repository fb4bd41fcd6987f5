// Steps that read much state from the disk take turns. All at once, they would evict what the others had
// loaded.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <semaphore>

namespace domino::step {

/// All streams share one.
class Turns {
 public:
  explicit Turns(unsigned count) : free_(count) {}

  /// One stream's place. Its lanes may use it at once.
  class Place {
   public:
    explicit Place(Turns& turns) : turns_(turns) {}
    Place(const Place&) = delete;
    ~Place() { leave(); }

    /// `reads` is how many keys the stream has asked the disk for, ever.
    void beginStep(uint64_t reads);
    /// Within a step that has read much, waits for a turn unless it has one. `poll` may throw.
    void awaitTurn(uint64_t reads, const std::function<void()>& poll);
    /// Before a wait for the server.
    void leave();
    /// Gives whether it had a turn that others wait for.
    bool endStep();

   private:
    Turns& turns_;
    std::mutex mutex_;
    std::atomic<uint64_t> freeReads_ = UINT64_MAX;
    std::atomic<bool> hasTurn_ = false;
  };

 private:
  std::counting_semaphore<> free_;
  std::atomic<int> waiting_ = 0;
};

}  // namespace domino::step
