// What a role may read, and running a command as that role. sql/rights.sql has the routines.
#pragma once

#include <string>

#include "ir/uses.h"
#include "kernel/environment.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// Runs a command with exactly a role's privileges, under the search_path and transform_null_equals of
/// `syntax`. Whatever code it calls cannot leave the role.
void executeAs(pg::Connection& connection, const std::string& role, const kernel::Settings& syntax,
               const std::string& sql);

/// Throws unless the role could run the query, and row security would hide nothing of its tables.
void requireFullRead(pg::Connection& connection, const std::string& role, const ir::Uses& uses);
/// Whether the role may read the stream's tables themselves, and so be shown any of their values.
bool maySeeValues(pg::Connection& connection, const std::string& role, int64_t stream);

/// The name of the role that owns the table.
std::string ownerOf(pg::Connection& connection, kernel::Oid table);

}  // namespace domino::catalog
