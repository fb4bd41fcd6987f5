#include "runtime/stream/timekeeper.h"

#include <fmt/core.h>

#include "runtime/catalog/clocks.h"
#include "runtime/server/errors.h"
#include "runtime/system/logging.h"

namespace domino::stream {
namespace {

constexpr auto kInterval = std::chrono::milliseconds(100);

/// A test that raises an error passes, so that its stream meets the error and shows it.
bool passes(const dataflow::DueTest& test, int64_t time) try {
  return test(time);
} catch (const std::exception& error) {
  if (server::isTransient(error)) throw;
  return true;
}

}  // namespace

Timekeeper::Timekeeper(pg::ConnectionPool& catalog, std::function<int64_t()> serverTime)
    : catalog_(catalog), serverTime_(std::move(serverTime)), thread_([this](const std::stop_token& stop) {
        const auto isIdle = [this] {
          const std::lock_guard lock(mutex_);
          return tests_.empty();
        };
        while ((!isIdle() || alarm_.wait(stop, std::chrono::hours(1))) && Alarm().wait(stop, kInterval)) {
          try {
            moveDueClocks();
          } catch (const std::exception& error) {
            logging::debug(fmt::format("cannot move the streams' clocks now: {}", error.what()));
          }
        }
      }) {}

void Timekeeper::watch(catalog::StreamId id, dataflow::DueTest test) {
  const std::lock_guard lock(mutex_);
  if (!test) return static_cast<void>(tests_.erase(id));
  if (tests_.empty()) alarm_.ring();
  tests_[id] = std::make_shared<const dataflow::DueTest>(std::move(test));
}

void Timekeeper::moveDueClocks() {
  std::unique_lock lock(mutex_);
  const auto tests = tests_;
  lock.unlock();

  const int64_t time = serverTime_();
  std::vector<catalog::StreamId> due;
  for (const auto& [id, test] : tests) {
    if (passes(*test, time)) due.push_back(id);
  }
  if (due.empty()) return;
  catalog::moveClocks(*catalog_.acquire(), due);

  lock.lock();
  for (const catalog::StreamId id : due) {
    if (const auto found = tests_.find(id); found != tests_.end() && found->second == tests.at(id))
      tests_.erase(found);
  }
}

}  // namespace domino::stream
