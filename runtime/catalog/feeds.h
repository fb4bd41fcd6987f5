// Which history each replication slot belongs to. A feed is named as in slots.h.
#pragma once

#include <optional>
#include <string>

#include "runtime/postgres/connection.h"

namespace domino::catalog {

struct FeedRecord {
  int64_t epoch;  ///< Names one unbroken run of the slot.
  /// The catalog came from another database, by a dump or an upgrade.
  bool hasMoved;
};
std::optional<FeedRecord> readFeed(pg::Connection& connection, int64_t feed, const std::string& systemId);
/// Call it before the slot is made anew. If the catalog has moved, every stream is then planned again.
void beginEpoch(pg::Connection& connection, int64_t feed, int64_t epoch, const std::string& systemId);
/// Forgets the feeds of streams that are gone.
void forgetUnusedFeeds(pg::Connection& connection);
/// Takes back every promise of feed::SlotHold.
void setAllBehind(pg::Connection& connection);

/// Whether the database is a copy, or its server was upgraded, and its shared feed has not yet begun anew.
bool hasMoved(pg::Connection& connection);

}  // namespace domino::catalog
