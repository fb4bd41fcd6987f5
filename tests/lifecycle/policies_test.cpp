// When a stream commits and makes checkpoints, what those say, and how positions of several sources compare.

#include <gtest/gtest.h>

#include "runtime/catalog/sources.h"
#include "runtime/step/commit_policy.h"
#include "runtime/step/pace.h"
#include "runtime/stream/checkpoint.h"
#include "runtime/stream/checkpoint_policy.h"
#include "runtime/stream/lifecycle/fault_search.h"
#include "runtime/system/versioned_file.h"

namespace domino::stream {
namespace {

using namespace std::chrono_literals;
using feed::Position;
using step::CommitPolicy;
using Decision = CommitPolicy::Decision;

constexpr CommitPolicy::Clock::time_point kStart{1h};
constexpr uint64_t kLarge = 100 << 20;

TEST(CommitPolicy, DefersOnlyWhileMoreIsComingAndNotForLong) {
  CommitPolicy policy({});
  EXPECT_EQ(policy.decide({.now = kStart, .rowsIn = 1}), Decision::Commit);
  EXPECT_EQ(policy.decide({.now = kStart, .rowsIn = 0, .logHasMore = true}), Decision::Commit);
  EXPECT_EQ(policy.decide({.now = kStart, .rowsIn = 1, .logHasMore = true, .mustEndHere = true}),
            Decision::Commit);
  EXPECT_EQ(policy.decide({.now = kStart, .rowsIn = 1, .logHasMore = true}), Decision::Defer);
  EXPECT_EQ(policy.decide({.now = kStart + 900ms, .rowsIn = 2, .serverHasMore = true}), Decision::Defer);
  EXPECT_EQ(policy.decide({.now = kStart + 1100ms, .rowsIn = 3, .logHasMore = true}), Decision::Commit);
  EXPECT_FALSE(policy.isStepOpen());
}

TEST(Pace, RestsOnlyWhileTheMachineHasNoTimeToSpare) {
  std::chrono::duration<double> idle = 1h;
  step::Pace pace([&] { return idle; });
  step::Pace::Clock::time_point now = kStart;
  const auto restAfterASecond = [&](double idleShare) {
    for (int i = 0; i < 10; ++i) {
      idle += 100ms * idleShare;
      pace.restAfter({}, now += 100ms);
    }
    return pace.restAfter(300us, now);
  };
  EXPECT_EQ(restAfterASecond(0.5), 300us);
  EXPECT_EQ(restAfterASecond(0), step::Pace::kLongestRest);
  EXPECT_EQ(restAfterASecond(0.12), step::Pace::kLongestRest);
  EXPECT_EQ(restAfterASecond(0.5), 300us);
  EXPECT_EQ(pace.restAfter(10s, now), step::Pace::kLongestRest);
}

TEST(CommitPolicy, OverlapsLargeStepsUnlessACheckpointWaits) {
  CommitPolicy::Situation full{.now = kStart, .rowsIn = 1, .bytesOut = kLarge, .logHasMore = true};
  EXPECT_EQ(CommitPolicy({}).decide(full), Decision::CommitWhileApplying);
  EXPECT_EQ(CommitPolicy({.isDedicated = true}).decide(full), Decision::Commit);
  full.checkpointWaits = true;
  EXPECT_EQ(CommitPolicy({}).decide(full), Decision::Commit);
}

TEST(CommitPolicy, FlushesOnlyWhatCannotBeMadeAgainOrIsRead) {
  EXPECT_FALSE(CommitPolicy({}).optionsFor(false, false).isDurable);
  EXPECT_TRUE(CommitPolicy({}).optionsFor(false, true).isDurable);
  EXPECT_TRUE(CommitPolicy({.isRestoredFromTable = true}).optionsFor(false, false).isDurable);
  EXPECT_FALSE(CommitPolicy({}).optionsFor(true, false).mayShare);
}

TEST(CheckpointPolicy, WantsOneOnlyForChangesOrTheLog) {
  CheckpointPolicy policy(1);
  policy.noteCheckpoint({}, kStart);
  EXPECT_FALSE(policy.review({}, kStart + 1h).wakesStream);
  policy.noteChanges();
  EXPECT_FALSE(policy.review({}, kStart + 1s).wakesStream);
  EXPECT_TRUE(policy.review({}, kStart + 1min).wakesStream && policy.wantsCheckpoint());
  policy.noteCheckpoint({}, kStart);
  EXPECT_TRUE(policy.review({.keepsLog = true, .isDiskTight = true}, kStart).wakesStream);
}

TEST(Checkpoint, KeepsAPositionForEachSource) {
  const Checkpoint written{.sources = {{0, {1, 2, 30, 20, "0/5/1:23:61"}}, {7, {3, 4, ~pg::Lsn{0}, 9, ""}}},
                           .planDigest = ~uint64_t{0},
                           .lanes = 2,
                           .parts = {{0, 11}, {9, 12}}};
  EXPECT_EQ(parseCheckpoint(formatCheckpoint(written)), written);
  EXPECT_EQ(written.tablePosition(), (Position{{0, 20}, {7, 9}}));
}

TEST(Checkpoint, ReadsVersion2AndRefusesANewerOne) {
  const Checkpoint expected{
      .sources = {{0, {1, 2, 30, 20, ""}}}, .planDigest = 99, .revision = 4, .lanes = 2};
  EXPECT_EQ(parseCheckpoint("2\n1 2 99 4 30 20  2"), expected);
  EXPECT_EQ(parseCheckpoint("3\n{"), std::nullopt);
  EXPECT_THROW(parseCheckpoint("4\n{}"), NewerFormat);
}

TEST(FaultSearch, NarrowsOneSourceAtATime) {
  const auto limitAfter = [](const feed::Spans& failed) {
    return FaultSearch::halve(failed).value_or(FaultSearch{}).limit;
  };
  EXPECT_EQ(limitAfter({{0, {10, 20}}, {1, {100, 200}}}), (Position{{0, 16}, {1, 201}}));
  EXPECT_EQ(limitAfter({{0, {10, 10}}, {1, {100, 200}}}), (Position{{0, 11}, {1, 151}}));
  EXPECT_FALSE(FaultSearch::halve({{0, {10, 10}}, {1, {}}}));
}

TEST(Position, MayBeAheadInOneSourceAndBehindInAnother) {
  const Position a{{0, 5}, {1, 1}};
  const Position b{{0, 2}, {1, 3}};
  EXPECT_FALSE(feed::reaches(a, b) || feed::reaches(b, a));
  EXPECT_EQ(feed::earliest(a, b), (Position{{0, 2}, {1, 1}}));
  EXPECT_EQ(feed::latest(a, b), (Position{{0, 5}, {1, 3}}));
}

TEST(CatalogNames, AnUnknownOneIsAnError) {
  EXPECT_EQ(catalog::parseEventKind("attach unread"), catalog::EventKind::UnreadAttach);
  EXPECT_THROW(catalog::parseEventKind("attach somehow"), std::runtime_error);
  EXPECT_THROW(catalog::parseFailureReason(""), std::runtime_error);
  EXPECT_THROW(catalog::parseState("asleep"), std::runtime_error);
}

}  // namespace
}  // namespace domino::stream
