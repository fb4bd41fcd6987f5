// Taking the catalog out of a database.
#pragma once

#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// Throws pg::Error if a user's view reads one of the catalog's, and would go with it.
void requireNoDependents(pg::Connection& connection);
/// Throws pg::Error unless this role may drop the event triggers.
void requireOwnTriggers(pg::Connection& connection);
/// No stream may be left. It commits the open transaction.
void dropCatalog(pg::Connection& connection);

/// Drops what is left where schema domino_private was dropped by hand. Gives whether there was any.
bool dropRemnants(pg::Connection& connection);

}  // namespace domino::catalog
