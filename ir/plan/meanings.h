// Hashes by which the parts of two plans are recognised as the same.
//
// Unlike a fingerprint of state, a meaning does not depend on which other columns are computed, on where an
// expression is evaluated, on the order of filters and lookups, or on the width of an integer or a text.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::delta {

using Meaning = uint64_t;

class Meanings {
 public:
  enum class Likeness {
    /// Their results could stand in for one another, so widths and collations count too.
    Strict,
    Exact,
    /// For two plans of one query, as it was written and as the server prints it. Types and casts do not
    /// count, nor do the conditions and keys that decide the rows.
    OfShape,
  };
  Meanings(const Plan& plan, Likeness likeness);

  /// Which rows the operator gives.
  Meaning ofRows(OperatorId id) const { return flows_[id].rows; }
  /// The value that a column has there. An Aggregate has all of its keys and results.
  Meaning ofColumn(OperatorId id, ColumnId column) const { return flows_[id].columns.at(column); }

 private:
  struct Flow {
    Meaning rows = 0;
    std::map<ColumnId, Meaning> columns;
    std::set<ir::Oid> tables;
  };

  Flow derive(const Operator& op);
  Meaning ofExpression(const ir::Expression& expression, const Flow& flow) const;
  Meaning ofType(const ir::Type& type) const;
  Flow ofUnion(const Union& all, const std::vector<ColumnId>& columns) const;
  Flow ofAggregate(const Aggregate& aggregate) const;
  Flow ofJoin(OperatorId left, OperatorId right, const std::vector<JoinKey>& keys, const Lookup* lookup);
  /// For an operator that is told from others only by its kind and the columns that it uses.
  Flow ofOther(const Operator& op) const;

  const Plan& plan_;
  const Likeness likeness_;
  std::vector<Flow> flows_;
  /// Counts the lookups and server calls that nothing else tells apart.
  std::map<Meaning, uint64_t> repeats_;
};

}  // namespace domino::delta
