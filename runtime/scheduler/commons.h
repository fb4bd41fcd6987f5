// What the sessions of one service share.
#pragma once

#include <functional>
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
  std::function<void(const std::string& reason)> giveUp;
};

}  // namespace domino::scheduler
