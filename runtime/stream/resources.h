// What the streams of one database share.
#pragma once

#include <atomic>
#include <functional>
#include <semaphore>
#include <stop_token>
#include <string>

#include "codegen/compiler.h"
#include "runtime/feed/snapshot.h"
#include "runtime/server/server_locale.h"
#include "runtime/server/slow_queries.h"
#include "runtime/state/database.h"
#include "runtime/step/group_commit.h"
#include "runtime/step/pace.h"
#include "runtime/step/turns.h"
#include "runtime/stream/timekeeper.h"

namespace domino::stream {

/// The connections to a source come with its feed.
struct Resources {
  /// The database that has the streams' definitions.
  pg::ConnectionPool& catalog;
  /// The one that has their tables, and computes what is not compiled.
  pg::ConnectionPool& target;
  step::GroupCommit& groupCommit;
  step::Pace& pace;
  step::Turns& turns;
  feed::OpenSnapshots& snapshots;
  shards::Cluster& cluster;
  server::SlowQueries& slowQueries;
  Timekeeper& timekeeper;
  std::shared_ptr<server::ServerLocale> locale;
  state::Database& state;
  codegen::Compiler& compiler;
  /// Limits the rebuilds that no statement asked for, of which a gap starts one for each stream.
  std::counting_semaphore<>& repairs;
  /// Begins the id of each of this database's stores.
  std::string storePrefix;
  std::stop_token stopping;
  /// No state can be trusted any more.
  std::function<void(const state::Corruption&)> onCorruption;
  uint32_t workers;
  /// As WorkerPool::share.
  std::function<void(size_t count, const std::function<void(size_t)>& work)> share;
  /// Whether a stream on any feed reads the table.
  std::function<bool(kernel::Oid table)> isRead;
  /// Rises whenever a stream is woken, has worked or has new figures. While it stands, none needs a visit.
  std::atomic<uint64_t> changeCount = 0;
};

}  // namespace domino::stream
