// DROP STREAM, and the removal of what is left of a stream.
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <thread>

#include "runtime/catalog/sources.h"
#include "runtime/server/errors.h"
#include "runtime/sink/objects.h"
#include "runtime/statements/context.h"

namespace domino::statements {

namespace {

/// Each stream after all that read it.
void collectReaders(pg::Connection& connection, StreamId id, std::vector<StreamId>& streams) {
  if (std::ranges::find(streams, id) != streams.end()) return;
  for (StreamId reader : catalog::readersOf(connection, id)) collectReaders(connection, reader, streams);
  streams.push_back(id);
}

/// It locks the stream, so the answer holds until the transaction ends.
bool isDraft(pg::Connection& connection, StreamId id) {
  const auto stream =
      catalog::lockStream(connection, id) ? catalog::findStream(connection, id) : std::nullopt;
  return stream && stream->replaces != 0;
}

/// What must go with the target.
std::vector<std::string> dependentsOf(pg::Connection& connection, const Target& target,
                                      const std::vector<StreamId>& streams, bool keepsTable) {
  std::vector<std::string> names;
  for (const StreamId id : streams) {
    const auto reader = id == target.id ? std::nullopt : catalog::findStream(connection, id);
    if (reader) names.push_back("stream " + reader->name);
    if (id == target.id && keepsTable) continue;
    for (std::string& name : catalog::dependentsOf(connection, id)) {
      if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace

bool releaseTables(pg::Connection& connection) {
  bool left = false;
  for (const kernel::Oid table : catalog::surplusTables(connection)) {
    try {
      catalog::unpublish(connection, table);
    } catch (const pg::Error& error) {
      // The table may have been dropped while its lock was awaited. The next look no longer lists it.
      if (!server::isLockWait(error) && error.sqlState != "42P01") throw;
      left = true;
    }
  }
  return left;
}

void dropFromServer(pg::Connection& connection, StreamId id, bool keepTable, bool cascade) {
  if (!catalog::lockStream(connection, id)) return;
  sink::uninstall(connection, id);
  if (const auto stream = keepTable ? catalog::findStream(connection, id) : std::nullopt)
    sink::sendToShards(connection, [&] { sink::dropIndexes(connection, stream->table); });
  catalog::dropStream(connection, id, keepTable, cascade);
}

void erase(const Context& context, const Erasure& erasure) {
  std::list<stream::Stream::Suspension> suspensions;
  for (StreamId id : erasure.streams) {
    if (auto running = context.registry.find(id)) suspensions.emplace_back(std::move(running));
  }
  const auto letGo = [&] {
    for (StreamId id : erasure.streams) context.registry.removeIfGone(id);
    suspensions.clear();
  };
  try {
    context.transact([&](pg::Connection& connection) {
      for (StreamId id : erasure.streams) {
        if (erasure.onlyDrafts && !isDraft(connection, id)) continue;
        dropFromServer(connection, id, erasure.keepLastTable && id == erasure.streams.back(),
                       erasure.cascade);
      }
      if (erasure.endsRequest) catalog::markApplied(connection, context.request.id);
    });
  } catch (const std::exception&) {
    // The commit may have been made.
    letGo();
    throw;
  }
  letGo();

  // What is still locked after this is released later, in the background.
  constexpr int kAttempts = 4;
  for (int attempt = 0; attempt < kAttempts && releaseTables(*context.resources.catalog.acquire());
       ++attempt) {
    std::this_thread::sleep_for(delayAfter(attempt));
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
    const std::vector<std::string> dependents =
        dependentsOf(connection, *target, streams, statement.keepTable);
    if (!statement.cascade && !dependents.empty()) {
      throw pg::Error(fmt::format("cannot drop stream {} because other {} depend on it", target->name,
                                  streams.size() > 1 ? "streams" : "objects"),
                      "2BP01", fmt::format("It is needed by {}.", fmt::join(dependents, ", ")),
                      "Use DROP STREAM ... CASCADE to drop them too.");
    }
    for (const std::string& name : dependents) context.notice(connection, "drop cascades to " + name);
  });
  if (!target) return;
  erase(context, {streams, statement.keepTable, statement.cascade, true});
  dropOrphans(context.resources, context.registry);
}

void dropOrphans(stream::Resources& resources, Registry& registry) {
  const std::vector<StreamId> orphans = catalog::orphanedStreams(*resources.catalog.acquire());
  const catalog::Request none{};
  for (const StreamId id : orphans) erase({resources, registry, none}, {.streams = {id}, .cascade = true});
}

}  // namespace domino::statements
