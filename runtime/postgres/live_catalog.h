// The catalog of a running server.
#pragma once

#include "ir/cached_catalog.h"
#include "kernel/environment.h"
#include "runtime/postgres/connection.h"
#include "runtime/postgres/definitions.h"

namespace domino::pg {

/// For a query that is not simply the session's. Whatever is empty is the session's.
struct Speaker {
  std::string role;                  ///< Whom `$user` stands for.
  std::vector<std::string> schemas;  ///< In which the query's names are looked up.
  std::string functionPath;          ///< The search_path under which it calls functions.
};

/// Reads each object when it is first asked for, and never again: make one for each statement that is bound.
/// The connection must stay inside one transaction, with the role, search_path and settings that apply.
class LiveCatalog : public ir::CachedCatalog {
 public:
  /// With `xmlIsText`, type xml counts as having no binary format. ir/stored_xml.h tells why.
  explicit LiveCatalog(Connection& connection, bool xmlIsText = false, Speaker speaker = {});

  std::vector<std::string> tableNames(const std::string& schema) override;
  std::vector<std::string> functionNames(const std::string& schema) override;
  std::optional<std::vector<ir::Constant>> readLiterals(const ir::Type& type,
                                                        const std::vector<std::string>& texts) override;
  std::optional<ir::Constant> evaluate(const std::string& sql, const ir::Type& type) override;
  int32_t readModifier(ir::Oid type, const std::vector<std::string>& modifiers) override;
  std::string writeModifier(ir::Oid type, int32_t typmod) override;
  ir::Definition definitionOf(const ir::Table& view) override { return readView(connection_, view.oid); }
  ir::Definition definitionOf(const ir::FunctionInfo& function, const std::string& callersPath) override;

  /// Of the relations and the function bodies that it has read, as they were then.
  const Versions& versions() const { return versions_; }

 private:
  void fetchByName(Object kind, const std::string& name) override;
  void fetchByOid(Object kind, ir::Oid oid) override;

  void fetchTables(const std::string& name);
  void fetch(std::vector<Connection::Request> requests);
  std::vector<Result> inSystemPath(std::vector<Connection::Request> requests);
  std::vector<std::string> names(const std::string& sql, const std::string& schema);
  Result attempt(const std::string& sql, Format format);

  Connection& connection_;
  Speaker speaker_;
  Versions versions_;
  std::string searchPathSetting_;
  bool knowsStreams_ = false;
};

/// The session's settings on which the values of expressions depend.
kernel::Settings readSettings(Connection& connection);
/// Whether a setting changes how SQL is read or names are printed. Such a one is for users' SQL alone.
bool isSyntaxSetting(std::string_view name);
/// Gives the open transaction those of a plan's settings that any role may set, but for those of syntax.
void adoptSettings(Connection& connection, const kernel::Settings& settings);

}  // namespace domino::pg
