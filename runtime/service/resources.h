// What the databases of one service share.
#pragma once

#include <functional>
#include <optional>
#include <semaphore>
#include <string>

#include "runtime/scheduler/worker_pool.h"
#include "runtime/service/options.h"
#include "runtime/stream/resources.h"

namespace domino::service {

struct SharedResources {
  const ServiceOptions& options;
  scheduler::WorkerPool& workers;
  step::Pace& pace;
  step::Turns& turns;
  state::Database& state;
  codegen::Compiler& compiler;
  std::counting_semaphore<>& repairs;
  std::function<void(const state::Corruption&)> onCorruption;
  /// Says what keeps a database from being served, that waiting will not mend; or, with nothing, that it is
  /// fit.
  std::function<void(const std::string& conninfo, const std::optional<std::string>& fault)> noteFitness;
};

}  // namespace domino::service
