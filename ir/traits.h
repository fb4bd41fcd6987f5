// What the passes and the runtime must know of each kind of operator, other than its rule.
#pragma once

#include "ir/delta_plan.h"

namespace domino::delta {

/// No member has a default, so each kind states them all.
struct Traits {
  /// What it remembers of the rows of its streamed input.
  enum class Keeps { Nothing, Groups, Rows };
  Keeps keeps;
  /// Its output depends on when a row came, and not only on which rows there are.
  bool dependsOnOrder;
  /// It may stand between a Take and its Ledger.
  bool passesTickets;
  /// It is generated into the loop of the stage around it.
  bool isFused;
};

Traits traitsOf(const Operator& op);

}  // namespace domino::delta
