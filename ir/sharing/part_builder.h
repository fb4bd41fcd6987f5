// Grows one plan's join or aggregate into a SharedPart.
#pragma once

#include "ir/plan/meanings.h"
#include "ir/sharing/sharing.h"

namespace domino::delta {

/// An operator of a member's plan.
struct Site {
  size_t member;
  const Plan* plan;
  const Meanings* meanings;
  OperatorId root;
};

class PartBuilder {
 public:
  explicit PartBuilder(const Site& first);

  /// For a site with the same rows. It is left out if it needs a column that the part cannot give.
  void add(const Site& site);
  SharedPart finish() &&;

 private:
  std::optional<ColumnId> provide(OperatorId id, const Site& site, ColumnId wanted, Meaning meaning);
  std::optional<ColumnId> define(OperatorId id, const Site& site, ColumnId wanted, Meaning meaning);
  std::optional<ColumnId> addCall(Aggregate& aggregate, const Site& site, ColumnId result);
  ColumnId copyColumn(const Site& site, ColumnId column);

  const OperatorId root_;
  SharedPart part_;
};

}  // namespace domino::delta
