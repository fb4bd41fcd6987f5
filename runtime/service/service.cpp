#include "runtime/service/service.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <set>
#include <utility>

#include "runtime/service/data_directory.h"
#include "runtime/service/database_service.h"
#include "runtime/state/disk.h"
#include "runtime/system/alarm.h"
#include "runtime/system/logging.h"

namespace domino::service {
namespace {

constexpr int kRepairsAtOnce = 2;

unsigned workerCount(const ServiceOptions& options) {
  return options.workers != 0 ? options.workers : std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace

struct Service::State {
  State(ServiceOptions given, std::function<void(const std::string&)> onGiveUp)
      : options(std::move(given)),
        giveUp(std::move(onGiveUp)),
        directory(options.dataDirectory),
        compiler((options.dataDirectory / "code").string()),
        workers(workerCount(options)) {
    openState(/*isNew=*/false);
    supervisor = std::jthread([this](const std::stop_token& stop) { supervise(stop); });
  }

  std::string stateDirectory() const { return (options.dataDirectory / "state").string(); }

  /// Leaves it closed if there is no room, or if it is damaged and making it anew may help.
  void openState(bool isNew) {
    try {
      database.emplace(stateDirectory(), options.memory);
      lacksRoom = false;
    } catch (const state::Corruption& corruption) {
      if (isNew) throw;
      onCorruption(corruption);
    } catch (const state::NoRoom& error) {
      if (!std::exchange(lacksRoom, true))
        logging::warning(fmt::format("waiting for room: {}", error.what()));
    }
  }

  void onCorruption(const state::Corruption& corruption) {
    if (!isCorrupt.exchange(true)) {
      logging::error(fmt::format("the state is damaged, and will be made anew: {}", corruption.what()));
    }
    alarm.ring();
  }

  void noteFitness(const std::string& conninfo, const std::optional<std::string>& fault) {
    const std::lock_guard lock(unfitMutex);
    if (!fault) return static_cast<void>(unfit.erase(conninfo));
    unfit.insert(conninfo);
    if (std::ranges::all_of(options.databases, [&](const std::string& one) { return unfit.contains(one); }))
      giveUp(*fault);
  }

  void supervise(const std::stop_token& stop) {
    try {
      while (!stop.stop_requested()) {
        const bool isNew = isCorrupt;
        if (isNew) {
          database.reset();
          state::Database::destroy(stateDirectory());
          isCorrupt = false;
        }
        if (!database) openState(isNew);
        if (database) {
          serveDatabases(*database, stop);
          if (!database->disk().isStuck()) continue;
          logging::warning("a write of the stored state has failed, so it is opened again");
          database.reset();
        } else {
          alarm.wait(stop, std::chrono::seconds(1));
        }
      }
    } catch (const std::exception& error) {
      giveUp(error.what());
    }
  }

  /// Returns at a stop, or when the state turns out to be damaged or stuck.
  void serveDatabases(state::Database& state, const std::stop_token& stop) {
    SharedResources shared{options,
                           workers,
                           pace,
                           turns,
                           state,
                           compiler,
                           repairs,
                           std::bind_front(&State::onCorruption, this),
                           std::bind_front(&State::noteFitness, this)};
    const absl::Cleanup end = [this] {
      const std::lock_guard lock(databasesMutex);
      databases.clear();
    };
    for (const std::string& conninfo : options.databases) {
      const std::lock_guard lock(databasesMutex);
      databases.emplace_back(shared, conninfo);
    }
    while (!isCorrupt && !state.disk().isStuck() && alarm.wait(stop, std::chrono::seconds(1))) {
    }
    for (DatabaseService& database : databases) database.beginStop();
  }

  const ServiceOptions options;
  const std::function<void(const std::string&)> giveUp;
  DataDirectory directory;
  codegen::Compiler compiler;
  std::optional<state::Database> database;
  scheduler::WorkerPool workers;
  step::Pace pace;
  step::Turns turns{workers.size()};
  std::counting_semaphore<> repairs{kRepairsAtOnce};
  std::atomic<bool> isCorrupt = false;
  bool lacksRoom = false;
  std::mutex unfitMutex;
  std::set<std::string> unfit;
  Alarm alarm;
  std::shared_mutex databasesMutex;
  std::deque<DatabaseService> databases;
  std::jthread supervisor;
};

Service::Service(ServiceOptions options, std::function<void(const std::string& reason)> giveUp) {
  // Of several hosts in a connection string, the service then follows the primary.
  setenv("PGTARGETSESSIONATTRS", "primary", 0);
  state_ = std::make_unique<State>(std::move(options), std::move(giveUp));
}

Service::~Service() = default;

std::optional<stream::Profile> Service::profile(size_t database, int64_t stream) const {
  const std::shared_lock lock(state_->databasesMutex);
  return database < state_->databases.size() ? state_->databases[database].profile(stream) : std::nullopt;
}

}  // namespace domino::service
