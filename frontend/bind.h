// From a parsed definition to the relational IR.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/statement.h"
#include "ir/relation.h"

namespace domino::ir {
class Catalog;
}

namespace domino::frontend {

enum class Dialect { Standard, Extended };

struct BindOptions {
  Dialect dialect = Dialect::Standard;  ///< Unless the statement has a `dialect` option.
  kernel::Settings settings;
  /// For a query that the server printed, which has no STREAMING: the modes of each table's mentions, in the
  /// order of the text. Where a table's modes are all alike, their number does not matter.
  std::optional<std::map<ir::Oid, std::vector<ir::Mode>>> modes;
};

struct BoundStream {
  ir::Query query;
  Dialect dialect;
  std::map<ir::Oid, std::vector<ir::Mode>> modes;  ///< As BindOptions::modes.
  bool aggregates = false;  ///< Whether it is an aggregate stream, for the rule aggregate-intermediate.
  std::vector<std::string> notices;
};

/// Resolves names and types, and applies the dialect's restrictions. Throws Refusal.
BoundStream bind(const CreateStream& statement, ir::Catalog& catalog, const BindOptions& options);

}  // namespace domino::frontend
