// What must hold in the server before a stream reads its tables: a plan that is up to date, and their
// publication.
#pragma once

#include "frontend/bind.h"
#include "runtime/postgres/live_catalog.h"
#include "runtime/stream/context.h"

namespace domino::stream {

struct Planned {
  frontend::BoundStream bound;
  delta::Plan plan;
  pg::Versions versions;           ///< Of what it reads.
  std::vector<std::string> names;  ///< Of its columns, in the query's order.
};
/// Binds and lowers a definition in the open transaction. The plan has the columns of `table` first, and in
/// its order. Throws frontend::Refusal and ir::Unsupported.
Planned planQuery(pg::Connection& connection, server::ServerLocale& locale,
                  const frontend::CreateStream& statement, frontend::BindOptions options,
                  const pg::Speaker& speaker, kernel::Oid table);
/// Plans a stream's query as the server now prints it. Also gives that text, in parentheses, with
/// materialized views replaced by their queries.
std::pair<Planned, std::string> planView(pg::Connection& connection, server::ServerLocale& locale,
                                         const catalog::StreamRecord& record);
/// Stores it in the open transaction. Throws TryAgain if DDL has outdated it meanwhile.
void store(pg::Connection& connection, catalog::StreamId id, const Planned& planned,
           const delta::StateIds& stateIds);

/// Plans the stream again from its view, stores that, and loads it. The stream is then no longer severed.
void replan(Context& context, bool discardsHistory = false);

/// Publishes the stream's tables. It tries until it gets their locks, and never holds up a writer for long.
/// The notices go to the request, or with 0 to the log.
void publishSources(Context& context, int64_t request);

/// Throws pg::Error unless the stream's owner may read its tables, and their generated columns can be
/// computed.
void checkSources(Context& context);

/// For a stream that stands still: only a current plan tells the catalog which DDL would change its meaning.
/// If there can be none, RESUME will say why.
void replanIfPossible(Context& context);

}  // namespace domino::stream
