// The names of a stream's objects in the server, and what making or dropping any of them takes.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/sink/install.h"

namespace domino::sink {

/// Without schema or quotes.
std::string objectName(StreamId stream, std::string_view name);
/// As SQL, in the schema that the stream's owner may use.
std::string sharedName(StreamId stream, std::string_view name);
/// As SQL, in the schema that it may not: it could otherwise alter the functions there, which it owns.
std::string privateName(StreamId stream, std::string_view name);

/// A short name for a definition, which is the same in every version.
std::string fingerprint(std::string_view definition);

/// Makes functions of the private schema run as the table's owner, and callable by no one else but us.
void giveToOwner(pg::Connection& connection, kernel::Oid table, const std::vector<std::string>& functions);
/// Leaves no one else the right to call the stream's private functions, or to put a trigger on its views.
void takeBackDefaultPrivileges(pg::Connection& connection, StreamId stream);

using Settings = std::map<std::string, std::string>;

/// Sets them for the transaction, and gives what they were.
Settings applySettings(pg::Connection& connection, const Settings& settings);
/// In the open transaction, lets Citus take the DDL of `work` to a table's shards.
void sendToShards(pg::Connection& connection, const std::function<void()>& work);
/// Has the functions run under these settings.
void fixSettings(pg::Connection& connection, const std::vector<std::string>& functions,
                 const Settings& settings);

/// PL/pgSQL that ends a function in which a user's code has run, and undoes what would outlast it: a plain
/// SET, and a deferred trigger or a held cursor, either of which would run at the commit, under our role.
inline constexpr std::string_view kFinishWork = "SET CONSTRAINTS ALL IMMEDIATE; EXECUTE 'CLOSE ALL';";
inline constexpr std::string_view kRestorePath =
    "PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', false);";

/// Drops the functions, views and types whose objectName() has one of the prefixes.
void dropObjects(pg::Connection& connection, StreamId stream, const std::vector<std::string>& prefixes);

/// pg_dump fails if a view or function goes while it reads the schema, which it does before it copies rows.
bool isSchemaBeingDumped(pg::Connection& connection);

/// The parts, with the separator between them.
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

}  // namespace domino::sink
