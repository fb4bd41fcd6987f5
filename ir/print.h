// Queries and plans as text.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::ir {

std::string print(const Query& query);

struct PlanLine {
  size_t depth;
  std::string work;
  std::string state;
  /// The sink has the number after the operators'. A line that refers to an earlier one has none.
  std::optional<delta::OperatorId> id;
};
/// The sink, and then each operator before its inputs.
std::vector<PlanLine> outline(const delta::Plan& plan);

/// One operator a line. `note` may add to an operator's line.
std::string print(const delta::Plan& plan, const std::function<std::string(delta::OperatorId)>& note = {});

std::string printDot(const delta::Plan& plan);

/// The stored form of a plan: JSON whose first member is its format version.
std::string toJson(const delta::Plan& plan);

/// Throws std::runtime_error for a newer format, or a plan that does not verify.
delta::Plan planFromJson(std::string_view json);

}  // namespace domino::ir
