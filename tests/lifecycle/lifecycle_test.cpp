// The phases of a stream, and the commands that move it between them.

#include <gmock/gmock.h>

#include "tests/lifecycle/model.h"
#include "tests/support/random.h"

namespace domino::stream {
namespace {

using namespace command;
using namespace phase;
using namespace std::chrono_literals;
using catalog::FailureReason;
using catalog::State;
using ::testing::HasSubstr;

bool isReady(const std::future<Reply>& reply) {
  return reply.wait_for(0s) == std::future_status::ready;
}

class Phases : public ::testing::Test {
 protected:
  template <typename Kind>
  bool isIn() const {
    return std::holds_alternative<Kind>(lifecycle_->phase());
  }
  /// The clock jumps over each rest.
  Next step() {
    const Next next = lifecycle_->step(now_ = std::max(now_, Clock::now()));
    now_ += next.rest;
    return next;
  }
  void runUntilIdle() {
    for (int steps = 0; step().again; ++steps) ASSERT_LT(steps, 10000);
  }
  /// Gives the message of its error, if it has one.
  std::string run(Command command) {
    std::future<Reply> reply = mailbox_.send(std::move(command));
    runUntilIdle();
    try {
      if (!isReady(reply)) return "no reply";
      reply.get();
      return "";
    } catch (const std::exception& error) {
      return error.what();
    }
  }
  void crash() { lifecycle_.emplace(model_, mailbox_); }

  Model model_;
  Mailbox mailbox_{[] {}};
  std::optional<Lifecycle> lifecycle_{std::in_place, model_, mailbox_};
  Clock::time_point now_;
};

TEST_F(Phases, ANewStreamWaitsForItsBackfillWhichIsNoRepair) {
  model_.stored.generation = 0;
  model_.stored.hasCreator = model_.stored.isBuilding = true;
  model_.end = 5;
  runUntilIdle();
  EXPECT_TRUE(isIn<AwaitingBackfill>());
  EXPECT_EQ(run(Backfill{1}), "");
  EXPECT_TRUE(isIn<Running>());
  EXPECT_EQ(model_.table(), 5);
  EXPECT_EQ(run(Backfill{1}), "");
  EXPECT_EQ(model_.counts["backfill"], 1);
  EXPECT_EQ(model_.counts["repair"], 0);
}

TEST_F(Phases, AStreamFailsJustBeforeTheTransactionAtFault) {
  for (const pg::Lsn fault : {0, 1, 499, 500, 998, 999}) {
    crash();
    model_.stored = Model().stored;
    model_.counts.clear();
    model_.faulty = {fault};
    model_.end = 1000;
    runUntilIdle();
    EXPECT_TRUE(isIn<Stopped>() && lifecycle_->isAtRest());
    EXPECT_EQ(model_.table(), fault);
    EXPECT_LT(model_.counts["step"], 25);
  }
  EXPECT_THAT(run(Resume{1}), HasSubstr("division by zero"));
  model_.mendedAt = model_.end++;
  EXPECT_EQ(run(Resume{1}), "");
  EXPECT_TRUE(isIn<Running>() && !lifecycle_->isAtRest());
  EXPECT_EQ(model_.table(), 1001);
}

TEST_F(Phases, APassingFaultInASearchIsTriedAgainAfterARest) {
  model_.faulty = {3};
  model_.end = 100;
  while (model_.counts["step"] == 0) step();
  model_.before = [](std::string_view) { throw pg::Error("too many connections", "53300"); };
  const Next first = step();
  EXPECT_GT(first.rest, 0s);
  EXPECT_GT(step().rest, first.rest);
  EXPECT_EQ(model_.waitingFor, "too many connections");
  EXPECT_TRUE(std::get<Closed>(lifecycle_->phase()).search);
}

TEST_F(Phases, CommandsThatChangeNothingKeepTheCache) {
  model_.end = 3;
  runUntilIdle();
  for (const Command& command :
       std::vector<Command>{OpenSnapshots{}, Resume{1}, Explain{0}, Reload{}, Backfill{1}})
    EXPECT_EQ(run(command), "");
  EXPECT_EQ(model_.counts["reopen"], 1);
  model_.stored.skipErrors = true;
  EXPECT_EQ(run(Reload{}), "");
  EXPECT_EQ(model_.counts["reopen"], 2);
}

TEST_F(Phases, DriftRebuildsAStreamWithoutHistoryAndFailsOneWith) {
  model_.hasDrifted = true;
  runUntilIdle();
  EXPECT_TRUE(isIn<Running>());
  EXPECT_EQ(model_.counts["repair"], 1);

  model_.hasDrifted = model_.stored.hasHistory = true;
  runUntilIdle();
  EXPECT_EQ(model_.stored.failure.value_or(catalog::Failure{}).reason, FailureReason::Drift);
  EXPECT_EQ(model_.counts["repair"], 1);
  EXPECT_EQ(model_.counts["drift"], 2);
}

TEST_F(Phases, AnErrorUnderAnOutdatedPlanIsNoFailure) {
  runUntilIdle();
  model_.before = [&](std::string_view work) {
    if (work != "step" || model_.stored.revision != 0) return;
    model_.stored.revision = 1;
    throw pg::Error("function does not exist", "42883");
  };
  runUntilIdle();
  EXPECT_TRUE(isIn<Running>());
  EXPECT_EQ(model_.counts["repair"], 1);
}

TEST_F(Phases, TheReasonForAFailureDecidesWhatResumeDoes) {
  model_.stored.hasHistory = true;
  for (const FailureReason reason :
       {FailureReason::Gap, FailureReason::LatePartition, FailureReason::Severed}) {
    model_.stored.state = State::Failed;
    model_.stored.failure = {reason, "the same words"};
    model_.counts.clear();
    EXPECT_EQ(run(Resume{1}).empty(), reason != FailureReason::Severed);
    EXPECT_EQ(model_.counts["acceptsLatePartitions"], reason == FailureReason::LatePartition);
  }
  EXPECT_EQ(run(Refresh{1}), "");
  EXPECT_TRUE(isIn<Running>());
}

TEST_F(Phases, APausedStreamResumesOverATruncationOrUpToAFault) {
  EXPECT_EQ(run(Pause{}), "");
  model_.truncations = {2};
  model_.end = 10;
  EXPECT_EQ(run(Resume{1}), "");
  EXPECT_EQ(model_.table(), 10);

  EXPECT_EQ(run(Pause{}), "");
  model_.faulty = {15};
  model_.end = 20;
  EXPECT_EQ(run(Resume{1}), "");
  EXPECT_EQ(model_.stored.state, State::Failed);
  EXPECT_EQ(model_.table(), 15);
}

TEST_F(Phases, ASuspendedStreamDoesNothingUntilItIsLetGoOrDropped) {
  EXPECT_EQ(run(Suspend{}), "");
  model_.end = 4;
  std::future<Reply> refreshed = mailbox_.send(Refresh{1});
  runUntilIdle();
  EXPECT_FALSE(isReady(refreshed));
  EXPECT_EQ(model_.table(), 0);
  EXPECT_EQ(run(Retire{}), "");
  mailbox_.unsuspend();
  runUntilIdle();
  EXPECT_THROW(refreshed.get(), pg::Error);
  EXPECT_TRUE(isIn<Dropped>());
}

TEST_F(Phases, APauseOvertakesACommandThatKeepsFailing) {
  model_.before = [](std::string_view work) {
    if (work == "refresh") throw TryAgain("a lock");
  };
  std::future<Reply> refreshed = mailbox_.send(Refresh{1});
  model_.end = 7;
  while (model_.table() < 7) step();
  const std::future<Reply> paused = mailbox_.send(Pause{});
  step();
  EXPECT_TRUE(isReady(paused) && !isReady(refreshed));
  mailbox_.close();
  EXPECT_THROW(refreshed.get(), Interrupted);
}

TEST_F(Phases, AResumeWaitsForAPauseThatIsTriedAgain) {
  int refusals = 3;
  model_.before = [&](std::string_view work) {
    if (work == "setState" && refusals-- > 0) throw TryAgain("a lock");
  };
  const std::future<Reply> paused = mailbox_.send(Pause{});
  EXPECT_EQ(run(Resume{1}), "");
  EXPECT_TRUE(isReady(paused) && isIn<Running>());
}

TEST_F(Phases, APauseCancelsAResumeThatIsTriedAgain) {
  EXPECT_EQ(run(Pause{}), "");
  model_.before = [](std::string_view work) {
    if (work == "step") throw server::Overdue("a function");
  };
  std::future<Reply> resumed = mailbox_.send(Resume{1});
  step();
  EXPECT_EQ(run(Pause{}), "");
  EXPECT_THROW(resumed.get(), pg::Error);
  EXPECT_TRUE(isIn<Stopped>());
}

// Whatever comes in whatever order, each command gets its reply, and the stream ends up with all or with a
// reason.
TEST_F(Phases, RandomFaultsCommandsAndCrashes) {
  testing::Random random(testing::firstSeed());
  for (int round = 0; round < 300; ++round) {
    model_.before = [&](std::string_view) {
      if (random.below(8) == 0) throw pg::Error("connection lost", "08006");
    };
    std::vector<std::future<Reply>> replies;
    for (int event = 0; event < 12; ++event) {
      const std::vector<std::function<void()>> events{
          [&] { model_.end += random.below(20); },
          [&] { model_.truncations.insert(model_.end++); },
          [&] { model_.faulty = {model_.end++}, model_.mendedAt = ~pg::Lsn{0}; },
          [&] { ++model_.stored.revision; },
          [&] { crash(), model_.hasCheckpoint = random.below(2) == 0; },
          [&] { replies.push_back(mailbox_.send(Pause{})); },
          [&] { replies.push_back(mailbox_.send(Resume{1})); },
          [&] { replies.push_back(mailbox_.send(Refresh{1})); },
          [&] { replies.push_back(mailbox_.send(OpenSnapshots{})); }};
      events[random.below(events.size())]();
      for (auto steps = random.below(4); steps > 0; --steps) step();
    }
    model_.before = [](std::string_view) {};
    runUntilIdle();
    ASSERT_TRUE(std::ranges::all_of(replies, isReady));
    ASSERT_FALSE(model_.stored.isBuilding);
    ASSERT_EQ(isIn<Running>(), model_.stored.state == State::Running);
    ASSERT_EQ(lifecycle_->isAtRest(), !isIn<Running>());
    ASSERT_TRUE(isIn<Stopped>() || model_.table() == model_.end);

    model_.faulty.clear();
    ASSERT_EQ(run(Resume{1}), "");
    ASSERT_EQ(model_.table(), model_.end);
  }
}

}  // namespace
}  // namespace domino::stream
