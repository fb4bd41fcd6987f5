#include "runtime/scheduler/session.h"

#include <fmt/format.h>

#include <utility>

#include "runtime/catalog/install.h"
#include "runtime/catalog/server.h"
#include "runtime/catalog/slots.h"
#include "runtime/scheduler/dispatcher.h"
#include "runtime/scheduler/reporter.h"
#include "runtime/scheduler/upkeep.h"
#include "runtime/stream/logging.h"
#include "runtime/stream/signals.h"
#include "runtime/stream/small_file.h"

namespace domino::scheduler {
namespace {

/// After this long, a stop waits for the server no more.
constexpr auto kTimeToStop = std::chrono::seconds(3);

/// What waiting will not mend.
struct Hopeless : std::runtime_error {
  using runtime_error::runtime_error;
};

std::chrono::milliseconds delayAfter(int failedAttempts) {
  return std::chrono::milliseconds(std::min(1000, 25 << std::min(failedAttempts, 8)));
}

/// Ends one connected spell: it keeps the first cause, and interrupts all the work.
class Ending {
 public:
  explicit Ending(stream::ConnectionPool& connections) : connections_(connections) {}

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
  stream::ConnectionPool& connections_;
  std::stop_source source_;
  std::mutex mutex_;
  std::exception_ptr cause_;
};

}  // namespace

Session::Session(Commons& commons, std::string conninfo)
    : commons_(commons),
      conninfo_(std::move(conninfo)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Session::run(const std::stop_token& stop) {
  do {
    try {
      connect(stop);
    } catch (const Hopeless& error) {
      complain(error.what());
      commons_.noteFitness(conninfo_, error.what());
    } catch (const stream::NewerFormat& error) {
      complain(error.what());
      commons_.noteFitness(conninfo_, error.what());
    } catch (const state::Corruption& corruption) {
      return commons_.onCorruption(corruption);
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) complain(stream::asFailure(error).summary);
    }
  } while (Alarm().wait(stop, delayAfter(failedAttempts_++)));
}

void Session::complain(const std::string& reason) {
  if (std::exchange(lastComplaint_, reason) != reason)
    logging::warning(fmt::format("waiting for {}: {}", name_, reason));
}

pg::Endpoint Session::locate(const std::shared_ptr<pg::Sockets>& sockets) {
  pg::Connection first(conninfo_, {.timeout = std::chrono::seconds(5), .sockets = sockets.get()});
  name_ = fmt::format("database \"{}\"", first.database());
  // The later connections do not wait for a host that is down again, and all reach one server.
  pg::Endpoint endpoint{pg::conninfoOfHost(first), sockets};
  if (pg::isPooled(endpoint, first))
    throw Hopeless(
        fmt::format("the connection to {} goes through a pooler; give domino serve a direct one", name_));
  return endpoint;
}

void Session::connect(const std::stop_token& stop) {
  const auto sockets = std::make_shared<pg::Sockets>();
  std::optional<decoder::Periodic> deadline;
  const std::stop_callback onStop(stop, [&] { deadline.emplace(kTimeToStop, [&] { sockets->cutAll(); }); });

  const pg::Endpoint endpoint = locate(sockets);
  Watchdog watchdog(endpoint);
  pg::Connection control = stream::connectAsService(endpoint);
  const std::string installation = admit(control);
  if (!watchdog.tryLock()) throw stream::TryAgain("another domino serve has it");
  catalog::endEarlierService(control);
  catalog::upgradeIfOlder(control);
  catalog::joinService(control);
  watchdog.beginHeartbeat();
  serve(endpoint, watchdog, control, installation, stop);
}

/// Gives a name for the installation that no copy of the database shares.
std::string Session::admit(pg::Connection& control) {
  const pg::Result server =
      control.execute("SELECT pg_is_in_recovery(), oid FROM pg_database WHERE datname = current_database()");
  if (server.boolean(0, 0)) throw stream::TryAgain("the server is a standby");
  try {
    catalog::checkServer(control);
    const std::string id = catalog::installationId(control);
    wasAdmitted_ = true;
    commons_.noteFitness(conninfo_, std::nullopt);
    return fmt::format("{}-{}", id, server.text(0, 1));
  } catch (const pg::Error& error) {
    // A database that was fit once may be in the middle of a restore.
    if (wasAdmitted_ || error.isTransient()) throw;
    throw Hopeless(error.full());
  }
}

void Session::serve(const pg::Endpoint& endpoint, Watchdog& watchdog, pg::Connection& control,
                    const std::string& installation, const std::stop_token& stop) {
  stream::ConnectionPool connections(endpoint, watchdog.servicePid());
  Ending ending(connections);
  const std::stop_callback onStop(stop,
                                  [&] { ending.begin(std::make_exception_ptr(stream::Interrupted())); });
  stream::OpenSnapshots snapshots;
  stream::SlowQueries slowQueries(connections,
                                  std::bind_front(&WorkerPool::noteHeldSteps, &commons_.workers));
  stream::Committer committer(connections, (commons_.workers.size() + 1) / 2,
                              std::bind_front(&WorkerPool::standAside, &commons_.workers));
  stream::Facilities facilities{connections,
                                committer,
                                snapshots,
                                slowQueries,
                                std::make_shared<stream::ServerLocale>(connections),
                                commons_.state,
                                commons_.compiler,
                                commons_.repairs,
                                installation + "/",
                                ending.token(),
                                commons_.onCorruption,
                                commons_.workers.size(),
                                std::bind_front(&WorkerPool::share, &commons_.workers)};
  Barriers barriers;
  Crew crew(commons_, facilities, barriers,
            {commons_.options.dataDirectory / "tlog" / installation,
             [&](const std::exception_ptr& cause) { ending.begin(cause); }});
  facilities.isRead = std::bind_front(&Crew::isRead, &crew);
  std::optional<Dispatcher> dispatcher(std::in_place, facilities, crew);
  std::optional<Reporter> reporter;
  std::optional<Upkeep> upkeep;
  const auto began = std::chrono::steady_clock::now();
  try {
    crew.start(control);
    reporter.emplace(commons_, facilities, crew, barriers, watchdog);
    upkeep.emplace(commons_, facilities, crew);
    logging::info(fmt::format("serving {}, with {} streams", name_, crew.streams().size()));
    dispatcher->run(control);
    if (stop.stop_requested()) {
      dispatcher.reset();
      upkeep.reset();
      reporter.reset();
      crew.stopAtPresent(control);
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

}  // namespace domino::scheduler
