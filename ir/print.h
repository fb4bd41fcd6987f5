// Queries and plans as text.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ir/delta_plan.h"

namespace domino::ir {

std::string print(const Query& query);

/// One operator a line. `note` may add to an operator's line.
std::string print(const delta::Plan& plan, const std::function<std::string(delta::OperatorId)>& note = {});

std::string printDot(const delta::Plan& plan);

/// The stored form of a plan: JSON whose first member is its format version.
std::string toJson(const delta::Plan& plan);

/// Throws std::runtime_error for a newer format, or a plan that does not verify.
delta::Plan planFromJson(std::string_view json);

}  // namespace domino::ir
