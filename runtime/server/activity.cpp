#include "runtime/server/activity.h"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "runtime/server/errors.h"
#include "runtime/system/logging.h"

namespace domino::server {

Activity::Activity(SlowQueries& slowQueries, std::atomic<uint64_t>& changeCount, std::stop_token stopping,
                   std::function<bool()> isWanted)
    : slowQueries_(slowQueries),
      stopping_(std::move(stopping)),
      isWanted_(std::move(isWanted)),
      gauges_(changeCount),
      account_(
          slowQueries,
          [this](const std::string& what) {
            gauges_.update([&](Figures& figures) { figures.waitingFor = what; });
            returnPermit();
          },
          [this] { return patience_ == Patience::None || isWanted_(); }) {}

void Activity::poll() const {
  if (isWanted_() || stopping_.stop_requested()) throw Interrupted();
}

void Activity::backOff(int attempt) const {
  constexpr auto kSlice = std::chrono::milliseconds(10);
  for (auto left = delayAfter(attempt); left.count() > 0; left -= kSlice) {
    poll();
    std::this_thread::sleep_for(kSlice);
  }
}

void Activity::showWait(const std::string& what) {
  gauges_.update([&](Figures& figures) { figures.waitingFor = what; });
  if (!what.empty()) returnPermit();
  if (std::exchange(lastWait_, what) != what && !what.empty())
    logging::info(fmt::format("stream {} waits for: {}", name_, what));
}

void Activity::watch(const std::string& what, bool mayYield,
                     const std::function<void(SlowQueries::Query&)>& run) {
  account_.request = request_;
  SlowQueries::Query query(account_, what, mayYield);
  if (!query.tryBegin()) throw Overdue(what);
  try {
    run(query);
  } catch (const pg::Error&) {
    if (query.wasEnded()) throw Overdue(what);
    throw;
  }
  if (query.wasSlow()) gauges_.update([](Figures& figures) { figures.waitingFor.clear(); });
}

void Activity::ask(pg::ConnectionPool& connections, const pg::ConnectionPool::Settings& settings,
                   const std::string& what, const std::function<void(pg::Connection&)>& run) {
  while (true) {
    try {
      return watch(what, /*mayYield=*/true, [&](SlowQueries::Query& query) {
        const auto connection = connections.acquire(settings);
        query.backend = connection->backendPid();
        run(*connection);
      });
    } catch (const Overdue&) {
      if (patience_ != Patience::Repeat) throw;
    }
    constexpr int kAttempt = 4;
    slowQueries_.holdThread([&] { backOff(kAttempt); });
  }
}

Activity::Permit::Permit(Activity& activity, std::counting_semaphore<>& permits) : activity_(activity) {
  if (!permits.try_acquire()) throw TryAgain("other streams' rebuilds");
  activity.permits_ = &permits;
}

void Activity::returnPermit() {
  if (std::counting_semaphore<>* permits = permits_.exchange(nullptr)) permits->release();
}

}  // namespace domino::server
