// What the streams of one database share.
#pragma once

#include <functional>
#include <semaphore>
#include <stop_token>
#include <string>

#include "codegen/compiler.h"
#include "runtime/state/database.h"
#include "runtime/stream/connection_pool.h"
#include "runtime/stream/snapshot.h"

namespace domino::stream {

struct Facilities {
  ConnectionPool& connections;
  OpenSnapshots& snapshots;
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
};

}  // namespace domino::stream
