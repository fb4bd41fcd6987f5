// Turns the rows and groups of an earlier plan into those of its successor.
#pragma once

#include "ir/succession.h"
#include "runtime/dataflow/aggregate/group_summary.h"
#include "runtime/dataflow/rows.h"

namespace domino::dataflow {

struct PlanPair {
  const delta::Plan& earlier;
  const delta::Plan& later;
};

class RowTranslation {
 public:
  RowTranslation(PlanPair plans, const Columns& earlier, const Columns& later,
                 delta::Succession::Places places);

  /// A new column is NULL.
  std::vector<std::string> fields(std::string_view earlierRow) const;
  std::string row(std::string_view earlierRow) const;
  /// The values of a later row in the columns that it shares with the earlier ones.
  std::string shared(std::string_view laterRow) const;
  const RowLayout& later() const { return later_; }

 private:
  RowLayout earlier_;
  RowLayout later_;
  delta::Succession::Places places_;
};

class GroupTranslation {
 public:
  GroupTranslation(PlanPair plans, const delta::Succession::Groups& pair);

  const codegen::AggregateLayout& earlierLayout() const { return earlier_; }
  const codegen::AggregateLayout& laterLayout() const { return later_; }

  std::string key(std::string_view earlierKey) const { return keys_.row(earlierKey); }
  /// A new call is unknown.
  GroupSummary summary(const GroupSummary& earlier) const;
  /// Gives the new calls their values from a group of the present rows, if those are all that it ever had.
  void complete(GroupSummary& summary, const GroupSummary& present) const;

  /// The earlier set whose values a later set has, and how to translate them. No call may be new.
  std::pair<size_t, RowTranslation> sourceOfSet(size_t laterSet) const;

 private:
  std::string call(size_t place, size_t earlierPlace, const std::string& bytes) const;

  PlanPair plans_;
  delta::Succession::Groups pair_;
  codegen::AggregateLayout earlier_;
  codegen::AggregateLayout later_;
  RowTranslation keys_;
};

}  // namespace domino::dataflow
