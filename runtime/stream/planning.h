// What must hold in the server before a stream reads its tables: a plan that is up to date, and their
// publication.
#pragma once

#include "frontend/bind.h"
#include "runtime/stream/job.h"

namespace domino::stream {

/// For a transaction that takes locks on users' tables over several round trips. A service that is frozen in
/// it loses them.
inline constexpr const char* kBeginBriefly = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '15s'";

struct Planned {
  frontend::BoundStream bound;
  delta::Plan plan;
};
/// Binds and lowers a definition in the open transaction. Throws frontend::Refusal and ir::Unsupported.
Planned planQuery(pg::Connection& connection, ServerLocale& locale, const frontend::CreateStream& statement,
                  frontend::BindOptions options);

/// Plans the stream again from its view, stores that, and loads it. The stream is then no longer severed.
void replan(Job& job);

/// Publishes the stream's tables. It tries until it gets their locks, and never holds up a writer for long.
void publishSources(Job& job);

/// Throws pg::Error unless the stream's owner may read its tables, and their generated columns can be
/// computed.
void checkSources(Job& job);

/// For a stream that stands still: only a current plan tells the catalog which DDL would change its meaning.
/// If there can be none, RESUME will say why.
void replanWhileParked(Job& job);

}  // namespace domino::stream
