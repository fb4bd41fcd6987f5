// What the streams of one database share.
#pragma once

#include <atomic>
#include <functional>
#include <semaphore>
#include <stop_token>
#include <string>

#include "codegen/compiler.h"
#include "runtime/state/database.h"
#include "runtime/stream/committer.h"
#include "runtime/stream/connection_pool.h"
#include "runtime/stream/server_locale.h"
#include "runtime/stream/slow_queries.h"
#include "runtime/stream/snapshot.h"

namespace domino::stream {

struct Facilities {
  ConnectionPool& connections;
  Committer& committer;
  OpenSnapshots& snapshots;
  SlowQueries& slowQueries;
  std::shared_ptr<ServerLocale> locale;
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
  std::atomic<uint64_t> activity = 0;
};

}  // namespace domino::stream
