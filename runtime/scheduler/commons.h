// What the sessions of one service share.
#pragma once

#include <functional>
#include <optional>
#include <semaphore>
#include <string>

#include "runtime/scheduler/options.h"
#include "runtime/scheduler/worker_pool.h"
#include "runtime/stream/facilities.h"

namespace domino::scheduler {

struct Commons {
  const ServiceOptions& options;
  WorkerPool& workers;
  state::Database& state;
  codegen::Compiler& compiler;
  std::counting_semaphore<>& repairs;
  std::function<void(const state::Corruption&)> onCorruption;
  /// Says what keeps a database from being served, that waiting will not mend; or, with nothing, that it is
  /// fit.
  std::function<void(const std::string& conninfo, const std::optional<std::string>& fault)> noteFitness;
};

}  // namespace domino::scheduler
