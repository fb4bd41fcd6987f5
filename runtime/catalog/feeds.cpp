#include "runtime/catalog/feeds.h"

#include "runtime/catalog/slots.h"

namespace domino::catalog {
namespace {

/// The server, database and catalog that the plans' OIDs belong to.
std::string originOf(pg::Connection& connection, const std::string& systemId) {
  return connection
      .query(
          "SELECT concat_ws(' ', $1::text, oid, 'domino_private.streams'::regclass::oid)"
          " FROM pg_database WHERE datname = current_database()",
          {systemId})
      .text(0, 0);
}

}  // namespace

std::optional<FeedRecord> readFeed(pg::Connection& connection, int64_t feed, const std::string& systemId) {
  const pg::Result found =
      connection.query("SELECT epoch, origin <> $2 FROM domino_private.feeds WHERE stream = $1",
                       {feed, originOf(connection, systemId)});
  if (found.rows() == 0) return std::nullopt;
  return FeedRecord{found.integer(0, 0), found.boolean(0, 1)};
}

void beginEpoch(pg::Connection& connection, int64_t feed, int64_t epoch, const std::string& systemId) {
  pg::Transaction transaction(connection);
  const std::optional<FeedRecord> before = readFeed(connection, feed, systemId);
  connection.query(
      "INSERT INTO domino_private.feeds VALUES ($1, $2, $3)"
      " ON CONFLICT (stream) DO UPDATE SET epoch = excluded.epoch, origin = excluded.origin",
      {feed, epoch, originOf(connection, systemId)});
  if (before && before->hasMoved && feed == kSharedFeed)
    connection.execute("SELECT domino_private.follow_move()");
  transaction.commit();
}

void forgetUnusedFeeds(pg::Connection& connection) {
  connection.execute(
      "DELETE FROM domino_private.feeds"
      " WHERE stream <> 0 AND stream NOT IN (SELECT id FROM domino_private.streams)");
}

void setAllBehind(pg::Connection& connection) {
  connection.execute("UPDATE domino_private.streams SET behind = true WHERE NOT behind");
}

bool hasMoved(pg::Connection& connection) {
  return connection.execute("SELECT domino_private.has_moved()").boolean(0, 0);
}

}  // namespace domino::catalog
