// Installing and upgrading Domino's schemas in a database.
#pragma once

#include <string>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// Throws pg::Error, with a hint that says what to do, if Domino cannot run on this server as this role.
void checkServer(pg::Connection& connection);

/// Installs or upgrades the catalog, and makes the slot of a new one. Gives warnings.
std::vector<std::string> install(pg::Connection& connection);

bool isInstalled(pg::Connection& connection);

/// Names the installation. Throws pg::Error if there is none, or it is newer than this program.
std::string installationId(pg::Connection& connection);

}  // namespace domino::catalog
