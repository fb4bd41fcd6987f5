// The actions of a stream's life cycle, carried out against the server, the feeds and the state.
#pragma once

#include "runtime/stream/runner.h"

namespace domino::stream {

class ServerActions : public Actions {
 public:
  explicit ServerActions(Context& context) : context_(context) {}

  bool load() override { return context_.load(); }
  const catalog::StreamRecord& record() const override { return context_.record(); }
  bool isCurrent() override;
  bool isOutdated() override { return context_.entry.isOutdated(); }

  void setState(catalog::State state, const std::optional<catalog::Failure>& failure) override;
  void endBuilding() override { context_.entry.setBuilding(false); }
  void noteDrift(const std::string& evidence) override;

  std::unique_ptr<Run> reopen() override;
  std::unique_ptr<Run> backfill(const Caller& caller) override { return backfilled(caller); }
  std::unique_ptr<Run> repair(const std::optional<Damage>& damage, const Caller& caller) override {
    return repaired(damage, caller);
  }
  std::unique_ptr<Run> refresh(const Caller& caller) override { return refreshed(caller); }
  bool fillInGroup(const std::shared_ptr<Group>& group, const Caller& caller) override;
  void replace(const Replacement& replacement) override;
  Findings audit(const Caller& caller) override;
  void publishSources(const Caller& caller) override;

  void checkpointAtTable() override;
  void stopFollowing() override;
  void releaseFeeds() override;
  void dropState() override { context_.generations.keepOnly(0); }

  void showWait(const std::string& what) override;
  void noteFault(const std::exception& error) override;

  /// As Stream::saveBeforeGap().
  void saveBeforeGap();

  // The same as above, for a group, which needs more of them than a Run.
  std::unique_ptr<Runner> resume();
  std::unique_ptr<Runner> backfilled(const Caller& caller);
  std::unique_ptr<Runner> repaired(const std::optional<Damage>& damage, const Caller& caller);
  std::unique_ptr<Runner> refreshed(const Caller& caller);

 private:
  bool catchUpIfPossible(const Caller& caller);
  /// What each way of reading the tables needs before and after.
  std::unique_ptr<Runner> build(const Caller& caller, const std::function<std::unique_ptr<Runner>()>& make);

  Context& context_;
};

}  // namespace domino::stream
