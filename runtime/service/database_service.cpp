#include "runtime/service/database_service.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <utility>

#include "runtime/catalog/feeds.h"
#include "runtime/catalog/service_lock.h"
#include "runtime/catalog/setup/install.h"
#include "runtime/catalog/setup/server.h"
#include "runtime/catalog/slots.h"
#include "runtime/server/errors.h"
#include "runtime/server/service_connection.h"
#include "runtime/service/dispatcher.h"
#include "runtime/service/maintenance.h"
#include "runtime/service/reporter.h"
#include "runtime/shards/cluster.h"
#include "runtime/system/logging.h"
#include "runtime/system/versioned_file.h"

namespace domino::service {
namespace {

/// After this long, a stop waits for the server no more.
constexpr auto kTimeToStop = std::chrono::seconds(3);

constexpr const char* kDisconnected = "it is disconnected until CALL domino.reconnect()";

/// What waiting will not mend.
struct Unfit : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Ends the work on one connection to the database: it keeps the first cause, and interrupts all the work.
class Ending {
 public:
  explicit Ending(pg::ConnectionPool& connections) : connections_(connections) {}

  std::stop_token token() const { return source_.get_token(); }

  void begin(const std::exception_ptr& cause) {
    {
      const std::lock_guard lock(mutex_);
      if (!cause_) cause_ = cause;
    }
    source_.request_stop();
    connections_.close();
  }

  [[noreturn]] void rethrow() {
    const std::lock_guard lock(mutex_);
    std::rethrow_exception(cause_);
  }

 private:
  pg::ConnectionPool& connections_;
  std::stop_source source_;
  std::mutex mutex_;
  std::exception_ptr cause_;
};

}  // namespace

DatabaseService::DatabaseService(SharedResources& shared, std::string conninfo)
    : shared_(shared),
      conninfo_(std::move(conninfo)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void DatabaseService::run(const std::stop_token& stop) {
  do {
    try {
      connect(stop);
    } catch (const Unfit& error) {
      complain(error.what());
      shared_.noteFitness(conninfo_, error.what());
    } catch (const NewerFormat& error) {
      complain(error.what());
      shared_.noteFitness(conninfo_, error.what());
    } catch (const state::Corruption& corruption) {
      return shared_.onCorruption(corruption);
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) complain(server::asFailure(error).summary);
    }
  } while (Alarm().wait(stop, delayAfter(failedAttempts_++)));
}

std::optional<stream::Profile> DatabaseService::profile(catalog::StreamId id) {
  const std::shared_lock lock(registryMutex_);
  const std::shared_ptr<stream::Stream> stream = registry_ != nullptr ? registry_->find(id) : nullptr;
  return stream ? std::optional(stream->profile()) : std::nullopt;
}

void DatabaseService::show(StreamRegistry* registry) {
  const std::lock_guard lock(registryMutex_);
  registry_ = registry;
}

void DatabaseService::complain(const std::string& reason) {
  if (std::exchange(lastComplaint_, reason) != reason)
    logging::warning(fmt::format("waiting for {}: {}", name_, reason));
}

pg::Endpoint DatabaseService::locate(const std::shared_ptr<pg::Sockets>& sockets) {
  pg::Connection first(conninfo_, {.timeout = std::chrono::seconds(5), .sockets = sockets.get()});
  name_ = fmt::format("database \"{}\"", first.database());
  // A copy or a drop of the database waits for this connection to end, and makes any further one wait.
  if (catalog::isInstalledAndDisconnected(first)) throw TryAgain(kDisconnected);
  // The later connections do not wait for a host that is down again, and all reach one server.
  pg::Endpoint endpoint{pg::conninfoOfHost(first), sockets};
  if (pg::isPooled(endpoint, first))
    throw Unfit(
        fmt::format("the connection to {} goes through a pooler; give domino serve a direct one", name_));
  return endpoint;
}

void DatabaseService::connect(const std::stop_token& stop) {
  const auto sockets = std::make_shared<pg::Sockets>();
  std::optional<Periodic> deadline;
  const std::stop_callback onStop(stop, [&] { deadline.emplace(kTimeToStop, [&] { sockets->cutAll(); }); });

  const pg::Endpoint endpoint = locate(sockets);
  Watchdog watchdog(endpoint);
  pg::Connection control = server::connectAsService(endpoint);
  const std::string installation = admit(control);
  if (!watchdog.tryLock()) throw TryAgain("another domino serve has it");
  catalog::endEarlierService(control);
  catalog::upgradeIfOlder(control);
  catalog::joinService(control);
  watchdog.beginHeartbeat();
  serve(endpoint, watchdog, control, installation, stop);
}

/// Gives a name for the installation that no copy of the database shares.
std::string DatabaseService::admit(pg::Connection& control) {
  const pg::Result server =
      control.execute("SELECT pg_is_in_recovery(), oid FROM pg_database WHERE datname = current_database()");
  if (server.boolean(0, 0)) throw TryAgain("the server is a standby");
  try {
    catalog::checkServer(control);
    const std::string id = catalog::installationId(control);
    wasAdmitted_ = true;
    shared_.noteFitness(conninfo_, std::nullopt);
    return fmt::format("{}-{}", id, server.text(0, 1));
  } catch (const pg::Error& error) {
    // A database that was fit once may be in the middle of a restore.
    if (wasAdmitted_ || error.isTransient()) throw;
    throw Unfit(error.full());
  }
}

void DatabaseService::serve(const pg::Endpoint& endpoint, Watchdog& watchdog, pg::Connection& control,
                            const std::string& installation, const std::stop_token& stop) {
  pg::ConnectionPool connections(endpoint, server::serviceHooks(watchdog.servicePid()));
  Ending ending(connections);
  const std::stop_callback onStop(stop, [&] { ending.begin(std::make_exception_ptr(Interrupted())); });
  feed::OpenSnapshots snapshots;
  server::SlowQueries slowQueries(connections,
                                  std::bind_front(&scheduler::WorkerPool::noteHeldSteps, &shared_.workers));
  step::GroupCommit groupCommit(connections, (shared_.workers.size() + 1) / 2,
                                std::bind_front(&scheduler::WorkerPool::standAside, &shared_.workers));
  stream::Timekeeper timekeeper(connections, std::bind_front(&Watchdog::serverTime, &watchdog));
  scheduler::Barriers barriers;
  const auto fail = [&](const std::exception_ptr& cause) { ending.begin(cause); };
  shards::Cluster cluster(
      {connections,
       shared_.options.dataDirectory / "spool" / installation,
       {.tickSize = shared_.options.tickSize, .tickInterval = shared_.options.tickInterval},
       ending.token(),
       [&] { barriers.onProgress(); },
       fail});
  stream::Resources resources{connections,
                              connections,
                              groupCommit,
                              shared_.pace,
                              shared_.turns,
                              snapshots,
                              cluster,
                              slowQueries,
                              timekeeper,
                              std::make_shared<server::ServerLocale>(connections),
                              shared_.state,
                              shared_.compiler,
                              shared_.repairs,
                              installation + "/",
                              ending.token(),
                              shared_.onCorruption,
                              shared_.workers.size(),
                              std::bind_front(&scheduler::WorkerPool::share, &shared_.workers)};
  StreamRegistry registry(shared_, resources, barriers,
                          {shared_.options.dataDirectory / "tlog" / installation, fail});
  resources.isRead = std::bind_front(&StreamRegistry::isRead, &registry);
  std::optional<Dispatcher> dispatcher(std::in_place, resources, registry);
  std::optional<Reporter> reporter;
  std::optional<Maintenance> maintenance;
  const auto began = std::chrono::steady_clock::now();
  try {
    // A copy forgets the original's nodes when its feed starts. Set up before that, they would keep slots.
    const bool hasMoved = catalog::hasMoved(control);
    if (!hasMoved) cluster.start();
    registry.start(control);
    if (hasMoved) cluster.start();
    reporter.emplace(shared_, resources, registry, barriers, watchdog);
    maintenance.emplace(shared_, resources, registry);
    logging::info(fmt::format("serving {}, with {} streams", name_, registry.streams().size()));
    const absl::Cleanup hide = [this] { show(nullptr); };
    show(&registry);
    dispatcher->run(control);
    if (stop.stop_requested() || !ending.token().stop_requested()) {
      ending.begin(std::make_exception_ptr(TryAgain(kDisconnected)));
      dispatcher.reset();
      maintenance.reset();
      reporter.reset();
      registry.stopAtPresent(control);
    }
  } catch (const std::exception&) {
    ending.begin(std::current_exception());
  }
  if (std::chrono::steady_clock::now() - began > std::chrono::seconds(2)) {
    failedAttempts_ = 0;
    lastComplaint_.clear();
  }
  ending.rethrow();
}

}  // namespace domino::service
