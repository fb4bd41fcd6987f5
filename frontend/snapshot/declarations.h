// A script's DDL, followed without a server.
#pragma once

#include <map>
#include <string_view>

#include "frontend/bind.h"
#include "frontend/snapshot/snapshot_catalog.h"

namespace domino::frontend {

/// Adds what the statements of one script declare to a catalog.
class Declarations {
 public:
  explicit Declarations(SnapshotCatalog& catalog) : catalog_(catalog) {}

  /// Passes over a statement that cannot matter to a stream. Throws Refusal.
  void apply(std::string_view statement);
  /// So that later streams can read it.
  void addStream(const CreateStream& statement, const BoundStream& stream);

 private:
  class Reader;

  SnapshotCatalog& catalog_;
  std::map<ir::Oid, ir::Table*> tables_;
};

/// The value, if the statement is a SET or a RESET of that setting; empty for its default.
std::optional<std::string> settingOf(std::string_view statement, std::string_view name);
/// The schemas, if the statement is a SET or a RESET of search_path; none for its default.
std::optional<std::vector<std::string>> searchPathOf(std::string_view statement);

}  // namespace domino::frontend
