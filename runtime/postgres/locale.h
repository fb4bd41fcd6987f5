// The server's time zone rules and collations, which this machine's may not match.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "kernel/text/collation.h"
#include "kernel/time/zone.h"
#include "runtime/postgres/connection.h"

namespace domino::pg {

/// Null if the server has no such zone. The connection must be in no transaction.
std::shared_ptr<const kernel::time::Transitions> readZone(Connection& connection, std::string_view name);

std::string collationVersion(Connection& connection, const kernel::Collation& collation);
int compareTexts(Connection& connection, const kernel::Collation& collation, std::string_view a,
                 std::string_view b);
std::string mapCase(Connection& connection, const kernel::Collation& collation, std::string_view text,
                    kernel::text::CaseMapper::Case target);

}  // namespace domino::pg
