// From a bound query to its delta plan.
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

/// Removes subqueries, pushes filters down and orders joins. Throws Unsupported.
Query optimize(Query query);

/// Takes an optimized query, and gives a verified plan that computes no column in vain. Throws Unsupported.
delta::Plan lower(const Query& query);

}  // namespace domino::ir
