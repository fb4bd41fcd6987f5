// Installing and upgrading Domino's schemas in a database.
#pragma once

#include <string>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// The connection needs pg::useOwnSettings().
/// Installs or upgrades the catalog, and makes the slot of a new one. Gives warnings. With `serviceRole`,
/// that role becomes the catalog's owner; otherwise it keeps the one that it has.
std::vector<std::string> install(pg::Connection& connection, const std::string& serviceRole = {});

/// For the service and for uninstalling, which need the very tables and routines of its own release.
void upgradeIfOlder(pg::Connection& connection);

/// The dialect of the statements that choose none.
std::string defaultDialect(pg::Connection& connection);
void setDefaultDialect(pg::Connection& connection, const std::string& dialect);

/// Any role may ask.
bool isInstalled(pg::Connection& connection);
/// Throws notInstalled() unless it is.
void requireInstalled(pg::Connection& connection);
pg::Error notInstalled(std::string_view database);

/// Names the installation. Throws pg::Error if there is none, or it is newer than this program.
std::string installationId(pg::Connection& connection);

/// Whether domino.disconnect keeps the service away.
bool isDisconnected(pg::Connection& connection);
/// The same, but false where the catalog is yet to be installed or upgraded, and so cannot tell.
bool isInstalledAndDisconnected(pg::Connection& connection);

}  // namespace domino::catalog
