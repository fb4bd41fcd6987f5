// A running stream: it has its pipeline seal steps, and its writer commit them, as the policies say.
#pragma once

#include "runtime/step/writer.h"
#include "runtime/stream/lifecycle/actions.h"
#include "runtime/stream/pipeline.h"

namespace domino::stream {

/// Leaves the connection in a transaction with a new snapshot.
pg::Visibility beginSnapshot(pg::Connection& connection);

class Runner : public Run {
 public:
  Runner(Context& context, int64_t generation);
  ~Runner() override;

  Pipeline& pipeline() { return pipeline_; }
  step::Writer& writer() { return writer_; }

  std::optional<Next> step(std::optional<FaultSearch>& search) override;
  feed::Spans uncommitted() const override { return pipeline_.uncommitted(); }
  void catchUp(const Caller& caller) override;
  void openSnapshots(const SnapshotConnections& connections) override;
  std::vector<OperatorFigures> operatorFigures() override;

  /// Applies all that has committed, and flushes. From then on no cursor skips a snapshot's transactions.
  void applyToPresent();
  /// Commits all that is applied, with the stream in a new state. It waits for as long as the table is
  /// locked. In a group it is endAs(). If the outcome replaces all, the state is stored first.
  void commitAs(catalog::Advance::Outcome outcome, const Caller& caller);
  /// Commits all that is applied. Gives false if the table is locked.
  bool commitApplied();
  void checkpoint() override;
  /// The stream has stood still, so its clock is to jump to the present even if no row is due.
  void noteStandstill() { hasStood_ = true; }

  // For a JointRun, which commits in its place.

  /// The next step leaves the stream in that state.
  void endAs(catalog::Advance::Outcome outcome, const Caller& caller);
  step::Step sealEnding() { return pipeline_.seal(std::exchange(ending_, {})); }
  bool needsFlush(const step::Step& step) { return optionsFor(step).isDurable || writer_.isDistributed(); }
  void acknowledgeJointly(const step::Step& step, bool wasWritten, Clock::duration took);
  void checkpointJointly(const Checkpoint::Joint& joint);

 private:
  step::CommitOptions optionsFor(const step::Step& step) const;
  void countStep(Clock::duration took, bool isEnded);
  void tendCache(bool tookRows);
  /// Gives false if the table is locked. `meanwhile` runs while the server writes.
  bool commitSealed(const std::function<void()>& meanwhile = {});
  void afterCommit(const Position& end, std::optional<FaultSearch>& search, bool tookRows);
  /// Call it with nothing uncommitted.
  void watchClock();

  Context& context_;
  Pipeline pipeline_;
  step::Writer writer_;
  step::CommitPolicy policy_;
  /// The step that is being committed, or that found the table locked.
  std::optional<step::Step> sealed_;
  Pipeline::Sealing ending_;
  bool hasStood_ = false;
  /// Other streams wait to load their state, so it frees its own after the commit.
  bool makesWay_ = false;
  bool watchesClock_ = false;
};

}  // namespace domino::stream
