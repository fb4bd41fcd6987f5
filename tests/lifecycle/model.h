// A stream without a server: transactions are numbers, and its table is the number of those that it has
// taken.
#pragma once

#include <gtest/gtest.h>

#include <set>

#include "runtime/server/errors.h"
#include "runtime/stream/lifecycle/lifecycle.h"

namespace domino::stream {

class Model : public Actions {
 public:
  // What the catalog and the source have. Transaction n commits at position n.
  catalog::StreamRecord stored{.id = 1, .name = "s", .generation = 1, .progress = {{0, {}}}};
  bool isGone = false;
  pg::Lsn end = 0;
  /// A step that ends after one of these fails, unless it is also past `mendedAt`.
  std::set<pg::Lsn> faulty;
  pg::Lsn mendedAt = ~pg::Lsn{0};
  /// The TLog does not tell what these did.
  std::set<pg::Lsn> truncations;
  bool hasCheckpoint = true;
  bool hasDrifted = false;
  /// Is called before each piece of work, and may throw.
  std::function<void(std::string_view work)> before = [](std::string_view) {};

  // What has happened.
  std::map<std::string, int, std::less<>> counts;
  int openRuns = 0;
  std::string waitingFor;

  pg::Lsn table() const { return stored.progress.at(0).lsn; }

  bool load() override {
    EXPECT_EQ(openRuns, 0);
    work("load");
    record_ = stored;
    return !isGone;
  }
  const catalog::StreamRecord& record() const override { return record_; }
  bool isCurrent() override { return work("compare"), !isGone && record_ == stored; }
  bool isOutdated() override { return work("look"), isGone || record_.revision != stored.revision; }
  void setState(catalog::State state, const std::optional<catalog::Failure>& failure) override {
    work("setState");
    store(state, failure);
  }
  void endBuilding() override { record_.isBuilding = stored.isBuilding = false; }
  void noteDrift(const std::string&) override { work("drift"); }

  std::unique_ptr<Run> reopen() override {
    work("reopen");
    return hasCheckpoint && !record_.needsPlanning() ? std::make_unique<ModelRun>(*this) : nullptr;
  }
  std::unique_ptr<Run> backfill(const Caller&) override { return build("backfill", catalog::State::Running); }
  std::unique_ptr<Run> repair(const std::optional<Damage>&, const Caller&) override {
    EXPECT_NE(stored.generation, 0);
    return build("repair", catalog::State::Running);
  }
  std::unique_ptr<Run> refresh(const Caller&) override {
    return build("refresh", stored.state == catalog::State::Paused ? stored.state : catalog::State::Running);
  }
  bool fillInGroup(const std::shared_ptr<Group>&, const Caller&) override { return false; }
  void replace(const Replacement&) override {
    build("replace", catalog::State::Running);
    stored.replaces.reset();
  }
  Findings audit(const Caller&) override { return work("audit"), Findings{}; }
  void publishSources(const Caller&) override { work("publish"); }
  void checkpointAtTable() override { EXPECT_EQ(openRuns, 0); }
  void stopFollowing() override {
    EXPECT_EQ(openRuns, 0);
    work("stopFollowing");
  }
  void releaseFeeds() override { ++counts["releaseFeeds"]; }
  void dropState() override { EXPECT_EQ(openRuns, 0); }
  void showWait(const std::string& what) override { waitingFor = what; }
  void noteFault(const std::exception&) override {}

 private:
  class ModelRun : public Run {
   public:
    explicit ModelRun(Model& model) : model_(model) { EXPECT_EQ(model.openRuns++, 0); }
    ~ModelRun() override { --model_.openRuns; }

    std::optional<Next> step(std::optional<FaultSearch>& search) override {
      advanceTo(search ? std::min(model_.end, search->limit.at(0)) : model_.end);
      if (search) search = search->widen();
      return Next{model_.table() < model_.end};
    }
    feed::Spans uncommitted() const override { return {{0, taken_}}; }
    void catchUp(const Caller& caller) override {
      model_.counts["acceptsLatePartitions"] += caller.acceptsLatePartitions;
      advanceTo(model_.end);
      model_.store(catalog::State::Running, std::nullopt);
    }
    void checkpoint() override { model_.work("checkpoint"); }
    void openSnapshots(const SnapshotConnections&) override { advanceTo(model_.end); }
    std::vector<OperatorFigures> operatorFigures() override { return {{model_.table(), 0}}; }

   private:
    void advanceTo(pg::Lsn to) {
      if (to > model_.table()) taken_ = {model_.table(), to - 1};
      model_.work("step");
      if (model_.isGone || model_.record_ != model_.stored) throw pg::Error("fenced", "DM001");
      if (model_.hasDrifted) throw server::Drift("a row is missing");
      const auto truncation = model_.truncations.lower_bound(model_.table());
      if (truncation != model_.truncations.end() && *truncation < to) throw server::Diverged("truncated");
      model_.commit(to);
      taken_ = {};
    }

    Model& model_;
    feed::Span taken_;
  };

  void work(std::string_view what) {
    before(what);
    ++counts[std::string(what)];
  }
  void commit(pg::Lsn to) {
    if (!faulty.empty() && *faulty.begin() < to && to <= mendedAt)
      throw server::RowFault("division by zero", "22012");
    record_.progress[0].lsn = stored.progress[0].lsn = to;
  }
  void store(catalog::State state, const std::optional<catalog::Failure>& failure) {
    for (catalog::StreamRecord* one : {&record_, &stored}) {
      one->state = state;
      one->failure = failure;
      one->isBuilding = false;
    }
  }
  std::unique_ptr<Run> build(std::string_view how, catalog::State after) {
    EXPECT_EQ(openRuns, 0);
    record_.isBuilding = stored.isBuilding = true;
    work(how);
    commit(end);
    store(after, std::nullopt);
    ++stored.generation;
    stored.plannedRevision = stored.revision;
    record_ = stored;
    hasCheckpoint = true;
    hasDrifted = false;
    return std::make_unique<ModelRun>(*this);
  }

  catalog::StreamRecord record_;
};

}  // namespace domino::stream
