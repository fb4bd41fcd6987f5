// The parts of one stream that last from one run to the next.
#pragma once

#include "runtime/feed/slot_hold.h"
#include "runtime/server/activity.h"
#include "runtime/stream/checkpoint_policy.h"
#include "runtime/stream/compiled_plan.h"
#include "runtime/stream/generations.h"
#include "runtime/stream/resources.h"

namespace domino::stream {

/// Each part guards its own state, and says which threads may use it.
struct Context {
  /// `wake` is called, under a feed's lock, when its tables have changed. `isWanted` is as for
  /// server::Activity. A shared part has a `storePrefix` of its own.
  Context(Resources& shared, catalog::StreamId id, const std::vector<feed::Feed*>& feeds,
          const std::function<void()>& wake, std::function<bool()> isWanted,
          const std::optional<std::string>& storePrefix = {});

  /// Reads the record and the plan, or makes the first of a stream from a dump. It gives false if the stream
  /// is gone. No store of it may be open.
  bool load();
  /// In place of load(), for a shared part, which goes by the record of a member that uses it.
  bool loadPart(const std::string& plan);
  bool isLoaded() const { return compiled_ != nullptr; }
  /// After load().
  CompiledPlan& compiled() { return *compiled_; }
  const delta::Plan& plan() const { return compiled_->plan(); }
  const catalog::StreamRecord& record() const { return entry.record(); }

  /// Gives a position after all that has committed, once the feeds have read that far.
  feed::Position awaitPresent() {
    return inputs.awaitPresent([this] { activity.poll(); });
  }

  /// As Stream::review(). `wake` asks for a step.
  bool review(bool isAtRest, const std::function<void()>& wake);

  /// It is committed together with others, and never by its own Runner.
  bool isJoint = false;
  /// It is a shared part. Its changes go to other dataflows, which need no netting.
  bool isPart = false;
  /// The Sources whose rows then come from one of those, and not from the WAL.
  std::set<delta::OperatorId> relayed;

  Resources& resources;
  catalog::Entry entry;
  server::Activity activity;
  feed::Inputs inputs;
  feed::SlotHold slotHold;
  Generations generations;
  CheckpointPolicy checkpoints;
  step::GroupCommit::Member commitMember;

 private:
  std::unique_ptr<CompiledPlan> compiled_;
};

}  // namespace domino::stream
