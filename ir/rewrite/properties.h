// What rewrites need to know about a relation.
#pragma once

#include <vector>

#include "ir/relation.h"
#include "ir/walk.h"

namespace domino::ir {

ColumnSet columnSet(const Relation& relation);

/// With the tables of its subqueries.
Reads readsOf(const Relation& relation);

/// At least one dimension, and no stream.
inline bool onlyDimensions(const Reads& reads) {
  return reads.dimensions && !reads.streams;
}

/// It reads the clock and dimensions, and no stream. It must be computed for each streamed row apart: from
/// the dimensions' rows that this row met, at the present clock.
bool readsDimensionByClock(const Relation& relation);

/// Whether any of its expressions is likely to fail.
bool isFallible(const Relation& relation, const kernel::Settings& settings);

bool isFilterProjectOrJoin(const Relation& relation);

/// Such a join needs no state: each left row gives its own elements.
bool isLateralUnnest(const Join& join);

/// Whether it is the one row of a SELECT without FROM.
bool isUnitRow(const Relation& relation);

enum class Trust {
  Operators,    ///< Only what grouping and the like ensure.
  Constraints,  ///< Primary keys too, which their owner may drop.
};

/// Some sets of columns on which no two rows agree. An empty set means that there is at most one row.
std::vector<ColumnSet> uniqueKeys(const Relation& relation, Trust trust);
/// By its operators alone, whatever becomes of its tables' constraints.
bool hasOneRowAtMost(const Relation& relation);

/// The columns in which rows that tie agree, if the relation's result depends on the order of such rows.
std::optional<ColumnSet> tiedColumns(const Relation& relation, Trust trust = Trust::Operators);

/// A guess, which only steers the order of joins.
double estimateRows(const Relation& relation);

/// The share of rows that is guessed to pass one conjunct.
inline constexpr double kSelectivity = 0.3;

}  // namespace domino::ir
