// DROP STREAM, and the removal of what is left of a stream.
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <thread>

#include "runtime/sink/install.h"
#include "runtime/stream/signals.h"
#include "runtime/stream/statements/context.h"

namespace domino::statements {

namespace {

/// Each stream after all that read it.
void collectReaders(pg::Connection& connection, StreamId id, std::vector<StreamId>& streams) {
  if (std::ranges::find(streams, id) != streams.end()) return;
  for (StreamId reader : catalog::readersOf(connection, id)) collectReaders(connection, reader, streams);
  streams.push_back(id);
}

void refuseIfRead(pg::Connection& connection, const Target& target, const std::vector<StreamId>& streams) {
  const pg::Result names = connection.query(
      "SELECT string_agg(relation::text, ', ' ORDER BY id) FROM domino_private.streams WHERE id = ANY ($1) "
      "AND id <> $2",
      {pg::arrayOf(streams), target.id});
  if (names.isNull(0, 0)) return;
  throw pg::Error(fmt::format("cannot drop stream {} because other streams depend on it", target.name),
                  "2BP01", fmt::format("It is read by {}.", names.view(0, 0)),
                  "Use DROP STREAM ... CASCADE to drop them too.");
}

}  // namespace

bool releaseTables(pg::Connection& connection) {
  const pg::Result tables = connection.prepared("SELECT relation::oid FROM domino_private.surplus");
  bool left = false;
  for (int row = 0; row < tables.rows(); ++row) {
    try {
      connection.prepared("SELECT domino_private.publish($1::oid, NULL)", {tables.view(row, 0)});
    } catch (const pg::Error& error) {
      if (!stream::isLockWait(error)) throw;
      left = true;
    }
  }
  return left;
}

void dropFromServer(pg::Connection& connection, StreamId id, bool keepTable, bool cascade) {
  sink::uninstall(connection, id);
  if (keepTable) {
    const pg::Result table =
        connection.query("SELECT relation::oid FROM domino_private.streams WHERE id = $1", {id});
    if (table.rows() > 0) sink::dropIndexes(connection, static_cast<kernel::Oid>(table.integer(0, 0)));
  }
  connection.query("SELECT domino_private.drop_stream($1, $2, $3)", {id, keepTable, cascade});
}

void erase(const Context& context, const Erasure& erasure) {
  std::vector<std::shared_ptr<stream::Stream>> running;
  std::list<stream::Stream::Turn> turns;
  // In one order, whoever else is dropping some of them.
  for (StreamId id : std::set(erasure.streams.begin(), erasure.streams.end())) {
    if (auto found = context.roster.find(id))
      turns.emplace_back(*running.emplace_back(std::move(found)), true);
  }
  const auto letGo = [&] {
    turns.clear();
    for (StreamId id : erasure.streams) context.roster.removeIfGone(id);
  };
  try {
    context.transact([&](pg::Connection& connection) {
      for (StreamId id : erasure.streams)
        dropFromServer(connection, id, erasure.keepLastTable && id == erasure.streams.back(),
                       erasure.cascade);
      if (erasure.endsRequest) catalog::markApplied(connection, context.request.id);
    });
  } catch (const std::exception&) {
    // The commit may have been made.
    letGo();
    throw;
  }
  for (stream::Stream::Turn& turn : turns) turn.retire();
  letGo();

  // What is still locked after this is released later, in the background.
  constexpr int kAttempts = 4;
  for (int attempt = 0; attempt < kAttempts && releaseTables(*context.facilities.connections.acquire());
       ++attempt) {
    std::this_thread::sleep_for(stream::delayAfter(attempt));
  }
}

void drop(const Context& context, const frontend::DropStream& statement) {
  if (context.request.applied) return;
  const auto target = statement.ifExists ? findTarget(context, statement.name, Right::Owner)
                                         : requireTarget(context, statement.name, Right::Owner);
  std::vector<StreamId> streams;
  context.transact([&](pg::Connection& connection) {
    if (!target)
      return context.notice(connection,
                            fmt::format("stream \"{}\" does not exist, skipping", statement.name.name));
    streams.clear();
    collectReaders(connection, target->id, streams);
    if (!statement.cascade) refuseIfRead(connection, *target, streams);
    for (StreamId id : streams) {
      if (id == target->id) continue;
      const auto reader = catalog::readStream(connection, id);
      if (reader) context.notice(connection, fmt::format("drop cascades to stream {}", reader->name));
    }
  });
  if (target) erase(context, {streams, statement.keepTable, statement.cascade, true});
}

void dropOrphans(stream::Facilities& facilities, Roster& roster) {
  const pg::Result orphans = facilities.connections.acquire()->prepared(
      "SELECT id FROM domino_private.streams WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)");
  const catalog::Request none{};
  for (int row = 0; row < orphans.rows(); ++row)
    erase({facilities, roster, none}, {{orphans.integer(row, 0)}});
}

}  // namespace domino::statements
