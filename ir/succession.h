// How a plan takes over the history of an earlier one: which of its ledgers, groups and columns continue
// which.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::delta {

/// Whether each value of the first type is one of the second, which is another: an integer that gets wider,
/// or a varchar that becomes a text.
bool widens(ir::Oid from, ir::Oid to);

/// Aggregate calls, each by its operator and its place there.
using CallSet = std::set<std::pair<OperatorId, size_t>>;

struct Succession {
  /// For each of the later plan's columns or calls, the place of the earlier one that it continues, if any.
  using Places = std::vector<std::optional<size_t>>;

  struct NewColumn {
    /// Its value follows from the streamed row alone, which is still in its table as it was taken.
    bool followsFromRow = false;
    /// What cannot be computed where its value is not known. Nothing if more than aggregates rest on it.
    std::optional<CallSet> dependents;
  };
  struct Ledgers {
    std::optional<OperatorId> earlier;  ///< Nothing for a dimension, if that is read afresh.
    OperatorId later;
    Places identity;
    Places columns;
    std::map<size_t, NewColumn> newColumns;  ///< By place.
  };
  struct Groups {
    OperatorId earlier;
    OperatorId later;
    Places keys;
    Places calls;
  };

  std::map<OperatorId, OperatorId> sources;  ///< The earlier Source of each, after a widening.
  std::vector<Ledgers> ledgers;
  /// In the order of the later plan's Recovery::mirrored.
  std::vector<Groups> groups;
  /// The aggregates that are computed from ledgers, and that have a counterpart.
  std::vector<Groups> overLedgers;
  /// Of the sink, if only the table has the rows.
  std::optional<Places> rows;
};

enum class Change {
  Query,     ///< CREATE OR REPLACE STREAM
  Widening,  ///< The same query, over columns that have become wider.
};

/// The earlier plan has history. Throws ir::Unsupported, which says why that cannot be kept.
Succession successionOf(const Plan& earlier, const Plan& later, Change change);

/// Whether its history can follow when columns of its tables are widened.
bool canWiden(const Plan& plan);

}  // namespace domino::delta
