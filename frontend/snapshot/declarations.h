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

  ir::Oid addTable(ir::Table table);

  SnapshotCatalog& catalog_;
  std::map<ir::Oid, ir::Table*> tables_;
};

}  // namespace domino::frontend
