// The delta rule of Aggregate. The first change of a group after a flush notes the row that the group had;
// the next flush compares that with the row that it has then.
#pragma once

#include "runtime/dataflow/aggregate/group_shares.h"
#include "runtime/dataflow/aggregate/groups.h"
#include "runtime/dataflow/aggregate/purged_part.h"
#include "runtime/dataflow/aggregate/recent_groups.h"
#include "runtime/dataflow/operator.h"
#include "runtime/state/net_buffer.h"

namespace domino::dataflow {

class Aggregate : public Operator {
 public:
  Aggregate(Workspace& workspace, OperatorId id);

  void accept(size_t port, Records records) override;
  void prepare(kernel::Frame& frame) override;
  void flush() override;
  void giveResult() override;
  void release() override;

  /// As Dataflow::restoreGroup.
  void restore(std::string_view key, const GroupSummary& summary);
  /// Takes back the rows of a partition, or with on_purge = keep purges them.
  void retract(ShareId share);

  // For taking over from an earlier plan.
  Groups& groups() { return groups_; }
  GroupShares& shares();
  void addShare(ShareId share, std::string_view key, std::string_view state);
  /// The groups have been given their shares' accumulators since the last flush.
  void addShare(ShareId share, size_t set, Records values);
  void markUnknown(std::string_view key, size_t call);

 private:
  void accumulate(Records records, bool mayAbsorb);
  void addValues(size_t set, Records values);
  /// For a change that no generated code makes.
  state::Cell& open(std::string_view key);
  std::string stored(const state::Cell& group);
  void touch(state::Cell& group);
  /// Sets `outcome_` to the group's row or error, after a byte that tells which. Empty if it has no rows.
  void evaluate(const state::Cell& group);
  void giveOutcome(std::string_view outcome, int64_t weight);
  void giveChanges(Records changed);

  Groups groups_;
  std::optional<RecentGroups> recent_;
  std::optional<GroupShares> shares_;
  std::optional<PurgedPart> purged_;
  Origin origin_;  ///< Of the rows that it is taking.
  std::vector<Pipe> valuePipes_;
  state::NetBuffer changed_;  ///< Each marked group's key, and the outcome that it had.
  std::vector<state::Cell*> cells_;
  std::string outcome_;
};

}  // namespace domino::dataflow
