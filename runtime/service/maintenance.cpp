#include "runtime/service/maintenance.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/catalog/sources.h"
#include "runtime/server/errors.h"
#include "runtime/shards/cluster.h"
#include "runtime/system/logging.h"

namespace domino::service {
namespace {

/// How long the application's DDL may queue behind a snapshot of ours before we look.
constexpr auto kBeat = std::chrono::milliseconds(100);
constexpr uint64_t kBeatsInASecond = 10;
/// A part of the memory budget, in one beat.
constexpr size_t kNotableGrowth = 64;
constexpr uint64_t kRoundsPerRareTask = 300;
/// The catalog of very many streams or partitions is looked at less often.
constexpr int kRestPerLook = 100;
constexpr auto kLongestRest = std::chrono::seconds(3);

}  // namespace

Maintenance::Maintenance(SharedResources& shared, stream::Resources& resources, StreamRegistry& registry)
    : shared_(shared),
      resources_(resources),
      registry_(registry),
      streams_([this](const std::stop_token& stop) { maintainStreams(stop); }),
      catalog_([this](const std::stop_token& stop) { maintainCatalog(stop); }) {}

void Maintenance::maintainStreams(const std::stop_token& stop) {
  LastErrors lastErrors;
  Alarm alarm;
  uint64_t reviewedAt = 0;
  size_t usedMemory = 0;
  bool needsReview = true;
  for (uint64_t beat = 1; alarm.wait(stop, kBeat); ++beat) {
    attempt(lastErrors, "give way to DDL", [&] {
      if (!resources_.snapshots.empty()) resources_.snapshots.giveWay(*resources_.catalog.acquire());
    });
    // Idle streams should free their caches before a busy one has to evict from its own.
    const state::MemoryBudget& memory = resources_.state.memory();
    const bool hasGrown =
        std::exchange(usedMemory, memory.used()) + memory.limit() / kNotableGrowth < memory.used();
    if (beat % kBeatsInASecond != 0) {
      if (hasGrown && memory.isTight()) needsReview = reviewStreams(lastErrors);
      continue;
    }
    uint64_t events = resources_.changeCount;
    for (const auto& [id, feed] : registry_.feeds()) events += feed->counters().ticks;
    if (std::exchange(reviewedAt, events) != events || needsReview || memory.isTight())
      needsReview = reviewStreams(lastErrors);
    attempt(lastErrors, "trim the TLog", [&] {
      for (const auto& [id, feed] : registry_.feeds()) {
        feed->trim(shared_.options.tlogKeepSize, [&] { resources_.state.sync(); });
      }
    });
  }
}

bool Maintenance::reviewStreams(LastErrors& lastErrors) {
  bool needsReview = false;
  for (const auto& entry : registry_.streams()) {
    bool needsMore = true;
    attempt(lastErrors, "review a stream", [&] { needsMore = entry.second->review(); });
    needsReview |= needsMore;
  }
  return needsReview;
}

void Maintenance::maintainCatalog(const std::stop_token& stop) {
  LastErrors lastErrors;
  Alarm alarm;
  std::chrono::steady_clock::duration rest{};
  uint64_t round = 0;
  do {
    const auto began = std::chrono::steady_clock::now();
    attempt(lastErrors, "follow changes to tables",
            [&] { catalog::followMissed(*resources_.catalog.acquire()); });
    rest = std::clamp<decltype(rest)>(kRestPerLook * (std::chrono::steady_clock::now() - began),
                                      std::chrono::seconds(1), kLongestRest);
    attempt(lastErrors, "check rights on foreign tables", [&] { followRemoteRights(); });
    attempt(lastErrors, "drop streams whose tables are gone",
            [&] { statements::dropOrphans(resources_, registry_); });
    registry_.finishRemovals();
    attempt(lastErrors, "release tables", [&] { statements::releaseTables(*resources_.catalog.acquire()); });
    if (round++ % kRoundsPerRareTask == 0) {
      attempt(lastErrors, "compare time zone rules", [&] {
        if (!resources_.locale->isOutOfDate()) return;
        logging::info("the server has new time zone rules, so the service connects anew");
        resources_.catalog.endpoint().sockets->cutAll();
      });
      attempt(lastErrors, "forget old requests",
              [&] { catalog::forgetOldRequests(*resources_.catalog.acquire()); });
    }
  } while (alarm.wait(stop, rest));
}

// Trying a right writes to the catalog, so it is done only after a change.
void Maintenance::followRemoteRights() {
  const auto nodes = resources_.cluster.statuses();
  if (nodes.empty()) return;
  const auto connection = resources_.catalog.acquire();
  const auto checked = std::exchange(remoteRights_, {});
  for (auto [id, grounds] : catalog::readMappedStreams(*connection)) {
    if (resources_.cluster.troubleOf(id)) continue;
    for (const auto& [node, status] : nodes) grounds += status.rights;
    try {
      if (!checked.contains(id) || checked.at(id) != grounds) catalog::requireRemoteRights(*connection, id);
      remoteRights_[id] = grounds;
    } catch (const pg::Error& error) {
      // The service reaches the node, so it is the owner who cannot log in.
      if (error.isTransient() && error.sqlState != "08001") throw;
      const bool lacksMapping = error.sqlState == "42704";
      catalog::failForRights(*connection, id,
                             lacksMapping ? "user mapping not found" : server::asFailure(error).summary);
    }
  }
}

void Maintenance::attempt(LastErrors& lastErrors, const std::string& task,
                          const std::function<void()>& work) {
  try {
    work();
    lastErrors.erase(task);
  } catch (const state::Corruption& corruption) {
    resources_.onCorruption(corruption);
  } catch (const std::exception& error) {
    if (resources_.stopping.stop_requested() || std::exchange(lastErrors[task], error.what()) == error.what())
      return;
    const std::string message = fmt::format("cannot {} now: {}", task, error.what());
    server::isTransient(error) ? logging::debug(message) : logging::warning(message);
  }
}

}  // namespace domino::service
