#pragma once

#include <stdexcept>
#include <string>

#include "ir/delta_plan.h"

namespace domino::ir {

/// A query that is valid SQL, but cannot be kept current.
struct Unsupported : std::runtime_error {
  Unsupported(const std::string& message, std::string wayOut)
      : std::runtime_error(message), hint(std::move(wayOut)) {}
  std::string hint;
};

/// Removes subqueries, orders joins, pushes filters down and prunes columns. Throws Unsupported.
Query optimize(Query query);

/// Takes an optimized query, and gives a verified plan. Throws Unsupported.
delta::Plan lower(const Query& query);

}  // namespace domino::ir
