// The names of a stream's objects in the server, and what making or dropping any of them takes.
#pragma once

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

/// Drops the functions, views and types whose objectName() has the prefix and is not among `kept`.
void dropObjects(pg::Connection& connection, const std::string& prefix,
                 const std::vector<std::string>& kept = {});

/// The parts, with the separator between them.
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

}  // namespace domino::sink
