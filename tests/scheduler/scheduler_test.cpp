// The worker pool and the barriers of domino.sync, without a server.

#include <gtest/gtest.h>

#include <latch>
#include <list>

#include "runtime/scheduler/barriers.h"
#include "runtime/scheduler/worker_pool.h"
#include "tests/support/random.h"
#include "tests/support/wait.h"

namespace domino::scheduler {
namespace {

using namespace std::chrono_literals;
using testing::waitUntil;

TEST(WorkerPool, NoWakeIsLostAndNoTaskRunsTwiceAtOnce) {
  struct Counter {
    explicit Counter(WorkerPool& pool)
        : task(pool, [this] {
            EXPECT_FALSE(isRunning.exchange(true));
            seen = sent.load();
            isRunning = false;
            return Next{.rest = 100us};
          }) {}
    std::atomic<int> sent = 0;
    std::atomic<int> seen = 0;
    std::atomic<bool> isRunning = false;
    WorkerPool::Task task;
  };
  WorkerPool pool(3);
  std::deque<Counter> counters;
  for (int i = 0; i < 10; ++i) counters.emplace_back(pool).task.start();
  {
    std::list<std::jthread> wakers;
    for (int i = 0; i < 3; ++i) {
      wakers.emplace_back([&, i] {
        testing::Random random(testing::firstSeed() + i);
        for (int wake = 0; wake < 5000; ++wake) {
          Counter& counter = counters[random.below(counters.size())];
          ++counter.sent;
          counter.task.wake(random.below(4) == 0);
        }
      });
    }
  }
  for (const Counter& counter : counters)
    EXPECT_TRUE(waitUntil([&] { return counter.seen == counter.sent; }));
}

TEST(WorkerPool, OnlyAnUrgentWakeOrAHurryEndsARest) {
  WorkerPool pool(1);
  std::atomic<int> steps = 0;
  std::atomic<int> otherSteps = 0;
  WorkerPool::Task resting(pool, [&] { return ++steps, Next{.rest = 1h}; });
  WorkerPool::Task other(pool, [&] { return ++otherSteps, Next{}; });
  resting.start();
  other.start();
  ASSERT_TRUE(waitUntil([&] { return steps == 1 && otherSteps == 1; }));
  resting.wake(false);
  other.wake(false);
  ASSERT_TRUE(waitUntil([&] { return otherSteps == 2; }));
  EXPECT_EQ(steps, 1);
  resting.wake(true);
  ASSERT_TRUE(waitUntil([&] { return steps == 2; }));
  resting.wake(false);
  EXPECT_TRUE(waitUntil([&] { return pool.hurry(), steps == 3; }));
}

TEST(WorkerPool, AnUrgentTaskGetsTheThreadThatIsAddedWhenAllAreStuck) {
  WorkerPool pool(1);
  std::latch gate(1);
  std::atomic<int> stuck = 0;
  std::list<WorkerPool::Task> tasks;
  for (int i = 0; i < 30; ++i) {
    tasks
        .emplace_back(pool,
                      [&] {
                        ++stuck;
                        pool.standAside([&] { gate.wait(); });
                        return Next{};
                      })
        .start();
  }
  constexpr int kAllThreads = 17;
  EXPECT_TRUE(waitUntil([&] { return stuck == kAllThreads; }));
  std::atomic<bool> hasRun = false;
  WorkerPool::Task urgent(pool, [&] { return hasRun = true, Next{}; });
  urgent.start();
  urgent.wake(true);
  pool.noteHeldSteps(1);
  EXPECT_TRUE(waitUntil([&] { return hasRun.load(); }));
  gate.count_down();
}

TEST(WorkerPool, SharedWorkIsAllDoneOnceEvenIfSomeThrows) {
  WorkerPool pool(3);
  std::vector<std::atomic<int>> calls(100);
  EXPECT_THROW(pool.share(calls.size(),
                          [&](size_t i) {
                            if (++calls[i] == 1 && i % 7 == 0) throw std::range_error("one failed");
                          }),
               std::range_error);
  for (const std::atomic<int>& count : calls) EXPECT_EQ(count, 1);
}

TEST(Barriers, PassInOrderAndOnlyOnce) {
  using Passed = std::map<catalog::StreamId, pg::Lsn>;
  Barriers barriers;
  for (const pg::Lsn position : {10, 20, 30}) barriers.onMessage("sync 1", position);
  barriers.onMessage("sync 2", 40);
  barriers.onMessage("sync me", 5);
  const auto passedAt = [&](pg::Lsn reached) {
    return barriers.takePassed([&](catalog::StreamId, pg::Lsn marker) { return marker <= reached; });
  };
  EXPECT_EQ(passedAt(9), Passed{});
  EXPECT_EQ(passedAt(25), (Passed{{1, 20}}));
  EXPECT_EQ(passedAt(25), Passed{});
  EXPECT_EQ(passedAt(40), (Passed{{1, 30}, {2, 40}}));
}

}  // namespace
}  // namespace domino::scheduler
