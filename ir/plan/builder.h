// Builds a delta plan, one operator after another. An operator that is asked for twice is made once, so equal
// subplans are shared. Ids are the plan's, unless a comment says that they are the query's.
#pragma once

#include <map>
#include <span>

#include "ir/plan/fields.h"

namespace domino::delta {

/// The rows of a relation, on their way through the plan.
struct Flow {
  OperatorId op = 0;
  /// From the query's ids.
  std::map<ColumnId, ColumnId> columns;
  /// The Take of the ledger that is open. Such a flow has one consumer.
  std::optional<OperatorId> take;
  /// The tickets of ledgers that the rows have left. By them a later ledger sees an update of any column.
  std::vector<ColumnId> stamps;
  bool appendOnly = false;
  ir::Reads reads;

  /// These take the query's ids, and give the plan's.
  ir::ExprPtr translate(const ir::ExprPtr& expression) const;
  std::vector<ColumnId> translate(const std::vector<ColumnId>& ids) const;
  std::vector<ir::SortKey> translate(std::vector<ir::SortKey> keys) const;
  /// All but its result.
  ir::AggregateCall translate(ir::AggregateCall call) const;
};

class Builder {
 public:
  explicit Builder(Plan& plan) : plan_(plan) {}

  const ir::ColumnInfo& column(ColumnId id) const { return plan_.columns[id]; }
  ir::ExprPtr reference(ColumnId id) const;
  std::vector<ir::ExprPtr> references(const std::vector<ColumnId>& ids) const;

  /// Moves the flow on to `node`, and gives the ids of the columns that it defines: one for each of
  /// `defined`. What the node says of those ids is ignored.
  std::vector<ColumnId> append(Flow& flow, Node node, std::vector<ir::ColumnInfo> defined = {});

  Flow source(const ir::Scan& scan, std::span<const ir::ColumnInfo> queryColumns);
  Flow seed();

  /// A column for each value, made only if it is not one already. What has no kernel goes to the server,
  /// and what reads the clock gets operators of its own.
  std::vector<ColumnId> compute(Flow& flow, const std::vector<ir::ExprPtr>& values,
                                const std::vector<std::string>& names = {});
  void filter(Flow& flow, const ir::ExprPtr& predicate);

  struct Branch {
    Flow flow;
    std::vector<ir::ExprPtr> values;
  };
  /// Makes `flow` the union of the branches, and gives its columns. It has the first branch's types.
  std::vector<ColumnId> unite(Flow& flow, std::vector<Branch> branches,
                              const std::vector<std::string>& names = {});

  /// Renames the columns of `right`, and `keys` among them, until none is also one of `left`.
  void separate(const Flow& left, Flow& right, std::vector<JoinKey>& keys);

  void openLedger(Flow& flow, std::vector<ColumnId> identity);
  /// Does nothing if none is open. Else the flow gains a stamp.
  void closeLedger(Flow& flow);

  const kernel::Settings& settings() const { return plan_.settings; }

 private:
  struct Made {
    OperatorId op;
    std::vector<ColumnId> defined;
  };
  Made add(Node node, std::vector<ir::ColumnInfo> defined);

  Plan& plan_;
  std::map<std::string, Made> made_;
};

}  // namespace domino::delta
