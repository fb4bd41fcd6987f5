// What a stream's query names, directly or in the views and functions that stand for their definitions.
#pragma once

#include <compare>
#include <map>
#include <set>
#include <vector>

#include "ir/relation.h"

namespace domino::ir {

using Modes = std::map<Oid, std::vector<Mode>>;

/// One use of a relation or of a function in SQL, with what decides whose rights it needs. An absent OID is
/// 0.
struct Reading {
  Oid relation = 0;
  Oid function = 0;
  Oid view = 0;  ///< That names it. Its owner needs the right, unless it is security_invoker.
  /// The current user is the owner of this materialized view, or of this function, or else the stream's.
  Oid actingView = 0;
  Oid actingFunction = 0;
  bool isInText = false;  ///< It is named in a function's body that is a string.

  auto operator<=>(const Reading&) const = default;
};

struct Uses {
  Modes tables;    ///< The modes in which each table is read.
  Modes mentions;  ///< Of the tables and views in the statement itself, in the order of its text.
  std::set<Reading> readings;
  std::set<Oid> rowTypes;  ///< Those of whole rows.
};

}  // namespace domino::ir
