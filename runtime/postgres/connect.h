// From a connection string to a libpq connection.
#pragma once

#include "runtime/postgres/connection.h"

namespace domino::pg {

/// Throws Error, without repeating the string, if libpq could not parse it.
void requireWellFormed(const std::string& conninfo);

/// What a well-formed string itself says of an option such as `host`; else nothing.
std::string optionIn(const std::string& conninfo, std::string_view keyword);

/// For Connection, which checks the status and owns the result.
pg_conn* connect(const std::string& conninfo, const ConnectOptions& options);

}  // namespace domino::pg
