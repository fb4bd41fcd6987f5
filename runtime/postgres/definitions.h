// The queries of views and the bodies of functions, in a form that reads back as what the server holds.
//
// The connection must be in a transaction. Its settings are left as they were.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/catalog.h"
#include "runtime/postgres/connection.h"

namespace domino::pg {

ir::Definition readView(Connection& connection, ir::Oid view);
/// Of one in SQL that `role` calls under `callersPath`. An empty role is the session's.
ir::Definition readFunction(Connection& connection, ir::Oid function, const std::string& role,
                            const std::string& callersPath);

/// For each relation or function, a text that differs after a change of its columns or its definition.
using Versions = std::map<ir::Oid, std::string>;

Versions readVersions(Connection& connection, const std::vector<ir::Oid>& objects);
Versions readVersionsOfRelations(Connection& connection, const std::string& name);

}  // namespace domino::pg
