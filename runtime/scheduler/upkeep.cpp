#include "runtime/scheduler/upkeep.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/stream/logging.h"
#include "runtime/stream/signals.h"

namespace domino::scheduler {
namespace {

/// How long the application's DDL may queue behind a snapshot of ours before we look.
constexpr auto kBeat = std::chrono::milliseconds(100);
constexpr uint64_t kBeatsInASecond = 10;
constexpr uint64_t kRoundsPerRareChore = 300;
/// The catalog of very many streams or partitions is looked at less often.
constexpr int kRestPerLook = 100;
constexpr auto kLongestRest = std::chrono::seconds(3);

}  // namespace

Upkeep::Upkeep(Commons& commons, stream::Facilities& facilities, Crew& crew)
    : commons_(commons),
      facilities_(facilities),
      crew_(crew),
      streams_([this](const std::stop_token& stop) { keepStreams(stop); }),
      catalog_([this](const std::stop_token& stop) { keepCatalog(stop); }) {}

void Upkeep::keepStreams(const std::stop_token& stop) {
  Complaints complaints;
  Alarm alarm;
  uint64_t tendedAt = 0;
  bool isUnsettled = true;
  for (uint64_t beat = 1; alarm.wait(stop, kBeat); ++beat) {
    attempt(complaints, "give way to DDL", [&] {
      if (!facilities_.snapshots.empty()) facilities_.snapshots.giveWay(*facilities_.connections.acquire());
    });
    if (beat % kBeatsInASecond != 0) continue;
    uint64_t events = facilities_.activity;
    for (const auto& [id, feed] : crew_.feeds()) events += feed->counters().ticks;
    if (std::exchange(tendedAt, events) != events || isUnsettled || facilities_.state.memory().isTight())
      isUnsettled = tendStreams(complaints);
    attempt(complaints, "trim the TLog", [&] {
      for (const auto& [id, feed] : crew_.feeds()) {
        feed->trim(commons_.options.tlogKeepSize, [&] { facilities_.state.sync(); });
      }
    });
  }
}

bool Upkeep::tendStreams(Complaints& complaints) {
  bool isUnsettled = false;
  for (const auto& entry : crew_.streams()) {
    bool needsMore = true;
    attempt(complaints, "tend a stream", [&] { needsMore = entry.second->tend(); });
    isUnsettled |= needsMore;
  }
  return isUnsettled;
}

void Upkeep::keepCatalog(const std::stop_token& stop) {
  Complaints complaints;
  Alarm alarm;
  std::chrono::steady_clock::duration rest{};
  uint64_t round = 0;
  do {
    const auto began = std::chrono::steady_clock::now();
    attempt(complaints, "follow changes to tables",
            [&] { catalog::followMissed(*facilities_.connections.acquire()); });
    rest = std::clamp<decltype(rest)>(kRestPerLook * (std::chrono::steady_clock::now() - began),
                                      std::chrono::seconds(1), kLongestRest);
    attempt(complaints, "drop streams whose tables are gone",
            [&] { statements::dropOrphans(facilities_, crew_); });
    crew_.finishRemovals();
    attempt(complaints, "release tables",
            [&] { statements::releaseTables(*facilities_.connections.acquire()); });
    if (round++ % kRoundsPerRareChore == 0) {
      attempt(complaints, "compare time zone rules", [&] {
        if (!facilities_.locale->isOutOfDate()) return;
        logging::info("the server has new time zone rules, so the service connects anew");
        facilities_.connections.endpoint().sockets->cutAll();
      });
      attempt(complaints, "forget old requests",
              [&] { catalog::forgetOldRequests(*facilities_.connections.acquire()); });
    }
  } while (alarm.wait(stop, rest));
}

void Upkeep::attempt(Complaints& complaints, const std::string& chore, const std::function<void()>& work) {
  try {
    work();
    complaints.erase(chore);
  } catch (const state::Corruption& corruption) {
    facilities_.onCorruption(corruption);
  } catch (const std::exception& error) {
    if (facilities_.stopping.stop_requested() ||
        std::exchange(complaints[chore], error.what()) == error.what())
      return;
    const std::string message = fmt::format("cannot {} now: {}", chore, error.what());
    stream::isTransient(error) ? logging::debug(message) : logging::warning(message);
  }
}

}  // namespace domino::scheduler
