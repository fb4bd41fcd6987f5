#include "runtime/service/dispatcher.h"

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "runtime/catalog/setup/install.h"
#include "runtime/server/errors.h"
#include "runtime/system/alarm.h"
#include "runtime/system/logging.h"

namespace domino::service {
namespace {

using Clock = std::chrono::steady_clock;

/// Each holds a few connections. A DROP or a PAUSE may go past it, since it can end one of the others.
constexpr size_t kMostAtOnce = 6;
constexpr auto kLongStatement = std::chrono::milliseconds(200);
constexpr auto kRetryDelay = std::chrono::milliseconds(500);
constexpr int kIdlePollMilliseconds = 1000;
constexpr int kBusyPollMilliseconds = 50;

}  // namespace

Dispatcher::Dispatcher(stream::Resources& resources, statements::Registry& registry)
    : resources_(resources), registry_(registry), wakeDescriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (wakeDescriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
}

Dispatcher::~Dispatcher() {
  executions_.clear();
  close(wakeDescriptor_);
}

void Dispatcher::wake() const {
  eventfd_write(wakeDescriptor_, 1);
}

void Dispatcher::run(pg::Connection& connection) {
  const std::stop_callback onStop(resources_.stopping, [this] { wake(); });
  connection.execute("LISTEN domino");
  while (!resources_.stopping.stop_requested() && !catalog::isDisconnected(connection)) {
    const bool someWait = dispatch(connection);
    connection.waitForNotification(someWait ? kBusyPollMilliseconds : kIdlePollMilliseconds, wakeDescriptor_);
    eventfd_t wakes = 0;
    eventfd_read(wakeDescriptor_, &wakes);
  }
}

/// Gives whether any request has to wait.
bool Dispatcher::dispatch(pg::Connection& connection) {
  // Before the query, so that a request that it shows as open has not been finished by one of these.
  std::erase_if(executions_, [](const auto& entry) { return entry.second.ended.load(); });
  const std::vector<catalog::Request> open = catalog::openRequests(connection);
  const std::set<int64_t> stalled = resources_.slowQueries.stalledRequests();
  const auto atWork = [&]() -> size_t {
    return std::ranges::count_if(executions_,
                                 [&](const auto& entry) { return !stalled.contains(entry.first); });
  };
  bool someWait = false;
  for (auto request = open.begin(); request != open.end(); ++request) {
    if (executions_.contains(request->id)) continue;
    if (std::any_of(open.begin(), request,
                    [&](const auto& earlier) { return mustFollow(*request, earlier); }) ||
        (atWork() >= kMostAtOnce &&
         (atWork() >= 2 * kMostAtOnce || !statements::interrupts(request->statement)))) {
      someWait = true;
      continue;
    }
    Execution& execution = executions_[request->id];
    execution.began = Clock::now();
    execution.thread = std::jthread([this, &execution, taken = *request] {
      execute(taken);
      execution.ended = true;
      wake();
    });
  }
  return someWait;
}

bool Dispatcher::mustFollow(const catalog::Request& request, const catalog::Request& earlier) const {
  if (earlier.transaction == request.transaction) return true;
  if (earlier.session != request.session) return false;
  if (earlier.applied && statements::isCreate(request.statement) &&
      !statements::mayReplace(earlier.statement))
    return false;
  const auto execution = executions_.find(earlier.id);
  const bool takesLong =
      execution != executions_.end() && Clock::now() - execution->second.began > kLongStatement;
  return !(takesLong && statements::interrupts(request.statement));
}

void Dispatcher::execute(const catalog::Request& request) {
  try {
    statements::execute(resources_, registry_, request);
  } catch (const std::exception& error) {
    if (resources_.stopping.stop_requested()) return;
    logging::warning(
        fmt::format("request {} will be tried again: {}", request.id, server::asFailure(error).summary));
    Alarm().wait(resources_.stopping, kRetryDelay);
  }
}

}  // namespace domino::service
