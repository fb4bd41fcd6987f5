// What Domino needs of a server and of its role.
#pragma once

#include <string>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// Throws pg::Error, with a hint that says what to do, unless it holds.
void require(bool holds, const std::string& message, const std::string& hint);

/// Requires that Domino can run on this server as this role.
void checkServer(pg::Connection& connection);

/// What is weaker or riskier than it might be. It needs the catalog.
std::vector<std::string> warningsAbout(pg::Connection& connection);

}  // namespace domino::catalog
