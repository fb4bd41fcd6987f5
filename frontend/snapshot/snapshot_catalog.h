// A catalog without a server: PostgreSQL's built-in objects, and those that a script declares.
#pragma once

#include "ir/cached_catalog.h"

namespace domino::frontend {

/// Its default collation is C.
class SnapshotCatalog : public ir::CachedCatalog {
 public:
  SnapshotCatalog();

  /// pg_catalog comes before these. With none, and at first, it is public.
  void setSearchPath(const std::vector<std::string>& schemas);

  /// Each of these assigns the OID, takes an empty schema for the first of the search path, and replaces an
  /// object of the same name. The table stays in its place, so that a later ALTER TABLE may change it through
  /// the reference.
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
  /// Of a view or a function, under the present search path.
  void define(ir::Oid object, ir::Definition definition);

  std::vector<std::string> tableNames(const std::string& schema) override;
  std::vector<std::string> functionNames(const std::string& schema) override;
  std::optional<std::vector<ir::Constant>> readLiterals(const ir::Type& type,
                                                        const std::vector<std::string>& texts) override;
  std::optional<ir::Constant> evaluate(const std::string& sql, const ir::Type& type) override;
  int32_t readModifier(ir::Oid type, const std::vector<std::string>& modifiers) override;
  std::string writeModifier(ir::Oid type, int32_t typmod) override;
  ir::Definition definitionOf(const ir::Table& view) override { return definitions_.at(view.oid); }
  ir::Definition definitionOf(const ir::FunctionInfo& function, const std::string&) override {
    return definitions_.at(function.oid);
  }

 private:
  void fetchByName(Object kind, const std::string& name) override;
  void fetchByOid(Object, ir::Oid) override {}

  std::string orFirst(const std::string& schema) const { return schema.empty() ? searchPath_[1] : schema; }
  ir::Oid addType(const std::string& schema, const std::string& name, ir::TypeInfo type);
  std::optional<ir::Constant> readLiteral(const ir::Type& type, const std::string& text);

  ir::Oid nextOid_ = ir::kFirstUserOid;
  std::map<ir::Oid, ir::Definition> definitions_;
  std::vector<std::string> modifiers_;  ///< Those of opaque types; a typmod is an index.
};

}  // namespace domino::frontend
