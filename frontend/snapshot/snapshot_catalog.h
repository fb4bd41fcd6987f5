// A catalog without a server: PostgreSQL's built-in objects, and those that a script declares.
#pragma once

#include <memory>

#include "ir/catalog.h"

namespace domino::frontend {

/// Its search path is pg_catalog, then public, and its default collation is C.
class SnapshotCatalog : public ir::Catalog {
 public:
  SnapshotCatalog();
  ~SnapshotCatalog() override;

  /// Each of these assigns the OID, takes an empty schema for public, and replaces an object of the same
  /// name. The table stays in its place, so that a later ALTER TABLE may change it through the reference.
  ir::Table& addTable(ir::Table table);
  ir::Oid addEnum(const std::string& schema, const std::string& name, std::vector<std::string> labels);
  ir::Oid addDomain(const std::string& schema, const std::string& name, const ir::Type& over,
                    bool hasConstraints);
  ir::Oid addComposite(const std::string& schema, const std::string& name, std::vector<ir::Attribute> fields);
  /// A type of which nothing is known, such as an extension's. Its values only pass through.
  ir::Oid addOpaqueType(const std::string& schema, const std::string& name);
  /// `collation.oid` and `collation.name` are filled in.
  ir::Oid addCollation(const std::string& schema, const std::string& name, ir::Collation collation);
  ir::Oid addFunction(ir::FunctionInfo function);

  const ir::Table* findTable(const std::string& schema, const std::string& name) override;
  std::vector<std::string> tableNames(const std::string& schema) override;
  std::vector<std::string> functionNames(const std::string& schema) override;
  ir::Oid findType(const std::string& schema, const std::string& name) override;
  const ir::TypeInfo& typeInfo(ir::Oid type) override;
  const ir::CastInfo* findCast(ir::Oid source, ir::Oid target) override;
  std::vector<const ir::OperatorInfo*> operators(const std::string& schema, const std::string& name) override;
  std::vector<const ir::FunctionInfo*> functions(const std::string& schema, const std::string& name) override;
  const ir::FunctionInfo& function(ir::Oid function) override;
  ir::Oid findCollation(const std::string& schema, const std::string& name) override;
  const ir::Collation& collation(ir::Oid collation) override;
  std::optional<std::vector<ir::Constant>> readLiterals(const ir::Type& type,
                                                        const std::vector<std::string>& texts) override;
  std::optional<ir::Constant> evaluate(const std::string& sql, const ir::Type& type) override;

 private:
  struct Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace domino::frontend
