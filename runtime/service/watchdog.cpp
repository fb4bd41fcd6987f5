#include "runtime/service/watchdog.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernel/time/calendar.h"
#include "runtime/catalog/reports.h"
#include "runtime/catalog/service_lock.h"
#include "runtime/catalog/slots.h"
#include "runtime/system/logging.h"

namespace domino::service {
namespace {

using namespace std::chrono_literals;

constexpr auto kInterval = 250ms;
constexpr size_t kMostSamples = 4096;
constexpr pg::Lsn kWalPageSize = 8192;

pg::Connection connectForLock(const pg::Endpoint& endpoint) {
  pg::Connection connection = endpoint.connect();
  connection.executeWithin(pg::kLongestSilence, "SET idle_session_timeout = '15s'");
  return connection;
}

}  // namespace

Watchdog::Watchdog(const pg::Endpoint& endpoint)
    : sockets_(endpoint.sockets),
      connection_(connectForLock(endpoint)),
      servicePid_(connection_.backendPid()),
      prober_(kInterval, [this] { probe(); }) {}

bool Watchdog::tryLock() {
  const std::lock_guard lock(connectionMutex_);
  return catalog::tryServiceLock(connection_);
}

void Watchdog::probe() {
  const std::lock_guard lock(connectionMutex_);
  try {
    sampleWal();
    silence_.look(connection_);
  } catch (const pg::Error& error) {
    if (connection_.isOpen()) return logging::debug(fmt::format("cannot probe the server: {}", error.what()));
    logging::debug(fmt::format("the connection that holds the service's lock is lost: {}", error.what()));
    sockets_->cutAll();
    throw;
  }
}

void Watchdog::sampleWal() {
  if (!beats_) return static_cast<void>(connection_.executeWithin(pg::kLongestSilence, "SELECT"));
  const auto [end, serverTime] = catalog::beat(connection_);
  serverTime_ = static_cast<int64_t>((serverTime - kernel::time::kUnixEpochSeconds) * kernel::time::kSecond);
  const std::lock_guard lock(samplesMutex_);
  // The WAL writer flushes whole pages, and so may stop in the middle of a record, which no one can decode
  // yet.
  if (end % kWalPageSize == 0 || (!samples_.empty() && samples_.back().end >= end)) return;
  if (samples_.size() == kMostSamples)
    std::erase_if(samples_, [place = 0](const Sample&) mutable { return place++ % 2 != 0; });
  samples_.push_back({end, serverTime, Clock::now()});
}

std::optional<double> Watchdog::passedSince(pg::Lsn position) {
  const std::lock_guard lock(samplesMutex_);
  const auto first = std::ranges::upper_bound(samples_, position, {}, &Sample::end);
  if (first == samples_.end() || Clock::now() - first->taken < 1s) return std::nullopt;
  return first->serverTime;
}

}  // namespace domino::service
