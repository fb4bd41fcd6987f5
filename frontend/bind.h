// From a parsed definition to the relational IR.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/replacements.h"
#include "frontend/statement.h"
#include "ir/relation.h"
#include "ir/uses.h"

namespace domino::ir {
class Catalog;
}

namespace domino::frontend {

enum class Dialect { Standard, Extended };

struct BindOptions {
  Dialect dialect = Dialect::Standard;  ///< Unless the statement has a `dialect` option.
  kernel::Settings settings;
  /// For a stream's query as the server prints it, without STREAMING: its Uses::mentions. Where a relation's
  /// modes are all alike, their number does not matter. The standard dialect's rules are then not checked
  /// again.
  std::optional<ir::Modes> modes;
};

/// Replacements take the clock from this setting.
inline constexpr std::string_view kClockSetting = "domino.clock";

/// A function in SQL whose body has replacements. They call a temporary one of the same name.
struct FunctionCopy {
  ir::Oid function;
  std::string body;
  std::vector<std::string> searchPath;
};

struct BoundStream {
  ir::Query query;
  Dialect dialect;
  ir::Uses uses;
  bool aggregates = false;  ///< Whether it is an aggregate stream, for the rule aggregate-intermediate.
  std::vector<std::string> notices;
  /// With these, PostgreSQL too follows the queries of materialized views, and computes at a given clock.
  Replacements replacements;
  std::vector<FunctionCopy> copies;
  /// They do not reach all, because a function that needs them cannot be copied.
  bool lacksReplacements = false;
};

/// Resolves names and types, and applies the dialect's restrictions. Throws Refusal.
BoundStream bind(const CreateStream& statement, ir::Catalog& catalog, const BindOptions& options);

}  // namespace domino::frontend
