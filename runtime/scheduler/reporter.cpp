#include "runtime/scheduler/reporter.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "runtime/catalog/slots.h"
#include "runtime/stream/logging.h"

namespace domino::scheduler {
namespace {

using nlohmann::json;

constexpr auto kInterval = std::chrono::milliseconds(250);
/// The figures of very many streams come less often.
constexpr int kRestPerWork = 100;
constexpr auto kLongestInterval = std::chrono::seconds(1);

double secondsSince1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string text(const json& figures) {
  return figures.dump(-1, ' ', false, json::error_handler_t::replace);
}

/// When the first transaction past a position committed.
std::optional<double> firstCommitAfter(stream::Feed& feed, pg::Lsn position) {
  try {
    const auto tick = tlog::Log::Reader(feed.log(), position).next();
    if (tick) return static_cast<double>(tick->firstCommitTime) / 1e6;
  } catch (const std::exception& error) {
    logging::debug(fmt::format("cannot tell a stream's lag: {}", error.what()));
  }
  return std::nullopt;
}

json describeStream(const stream::Figures& figures, stream::Feed& feed) {
  json report{{"caught_up", !figures.behindAt},      {"rows_in", figures.rowsIn},
              {"rows_out", figures.rowsOut},         {"steps", figures.steps},
              {"step_seconds", figures.stepSeconds}, {"state_bytes", figures.stateBytes}};
  if (!figures.waitingFor.empty()) report["waiting_for"] = figures.waitingFor;
  if (figures.backfillRows) report["backfill_rows"] = *figures.backfillRows;
  if (figures.backfillTotal) report["backfill_total"] = *figures.backfillTotal;
  if (figures.backfillWritten) report["backfill_written"] = *figures.backfillWritten;
  if (figures.backfillChanges) report["backfill_changes"] = *figures.backfillChanges;
  if (figures.behindAt) {
    report["behind_at"] = pg::formatLsn(*figures.behindAt);
    if (const auto since = firstCommitAfter(feed, *figures.behindAt)) report["behind_since"] = *since;
  }
  return report;
}

}  // namespace

Reporter::Reporter(Commons& commons, stream::Facilities& facilities, Crew& crew, Barriers& barriers,
                   Watchdog& watchdog)
    : commons_(commons),
      facilities_(facilities),
      crew_(crew),
      barriers_(barriers),
      watchdog_(watchdog),
      servicePid_(watchdog.servicePid()),
      connected_(secondsSince1970()),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Reporter::run(const std::stop_token& stop) {
  auto due = std::chrono::steady_clock::now();
  do {
    try {
      const auto passed = barriers_.takePassed(std::bind_front(&Reporter::hasPassed, this));
      if (passed.empty() && std::chrono::steady_clock::now() < due) continue;
      const auto began = std::chrono::steady_clock::now();
      due = began + kInterval;
      write(passed);
      due =
          began + std::clamp<std::chrono::steady_clock::duration>(
                      kRestPerWork * (std::chrono::steady_clock::now() - began), kInterval, kLongestInterval);
    } catch (const std::exception& error) {
      // domino.sync repeats its marker.
      logging::debug(fmt::format("cannot report: {}", error.what()));
    }
  } while (barriers_.alarm().wait(stop, kInterval));
}

std::optional<bool> Reporter::hasPassed(catalog::StreamId target, pg::Lsn marker) {
  if (target == Barriers::kAllStreams) {
    return std::ranges::all_of(crew_.streams(),
                               [&](const auto& entry) { return entry.second->hasPassed(marker); });
  }
  const auto stream = crew_.find(target);
  return stream ? std::optional(stream->hasPassed(marker)) : std::nullopt;
}

std::string Reporter::describe(int64_t id, stream::Feed& feed) {
  const decoder::Counters counters = feed.counters();
  const uint64_t size = feed.log().size();
  LogEnd& end = logEnds_[id];
  if (end.position == 0 || end.ticks != counters.ticks || end.size != size)
    end = {counters.ticks, size, feed.end()};
  json report({{"transactions", counters.transactions},
               {"rows", counters.rows},
               {"bytes", counters.bytes},
               {"ticks", counters.ticks},
               {"tick_size", commons_.options.tickSize},
               {"tick_seconds", std::chrono::duration<double>(commons_.options.tickInterval).count()},
               {"first_position", pg::formatLsn(std::min(feed.log().begin(), end.position))},
               {"last_position", pg::formatLsn(end.position)},
               {"log_bytes", size},
               {"keep_size", commons_.options.tlogKeepSize},
               {"directory", crew_.logDirectory(id).string()}});
  const pg::Lsn decoded = feed.end();
  if (const auto since = watchdog_.passedSince(decoded))
    report.update({{"behind_at", pg::formatLsn(decoded)}, {"behind_since", *since}});
  return text(report);
}

bool Reporter::isCurrent(const Feeds& feeds) {
  return written_ && activity_ == facilities_.activity && cacheBytes_ == commons_.state.memory().used() &&
         std::ranges::all_of(feeds, [&](const auto& feed) {
           const auto old = written_->find({"feed", feed.first});
           return old != written_->end() && old->second == Report(describe(feed.first, *feed.second));
         });
}

Reporter::Reports Reporter::gather(const Feeds& feeds) {
  Reports reports;
  for (const auto& [id, feed] : feeds) reports[{"feed", id}] = describe(id, *feed);
  std::erase_if(logEnds_, [&](const auto& entry) { return !feeds.contains(entry.first); });

  uint64_t steps = 0;
  double stepSeconds = 0;
  for (const auto& [id, stream] : crew_.streams()) {
    const stream::Figures figures = stream->figures();
    reports[{"stream", id}] = figures;
    steps += figures.steps;
    stepSeconds += figures.stepSeconds;
  }
  reports[{"workers", 0}] = text({{"connected", connected_},
                                  {"workers", commons_.workers.size()},
                                  {"steps", steps},
                                  {"step_seconds", stepSeconds},
                                  {"cache_bytes", cacheBytes_},
                                  {"memory_bytes", commons_.options.memory}});
  return reports;
}

/// One transaction, so that whoever sees a barrier sees figures at least as new.
void Reporter::write(const std::map<catalog::StreamId, pg::Lsn>& passed) {
  const uint64_t activity = facilities_.activity;
  const Feeds feeds = crew_.feeds();
  if (passed.empty() && isCurrent(feeds)) return;
  activity_ = activity;
  cacheBytes_ = commons_.state.memory().used();
  std::vector<pg::Connection::Request> requests;
  Reports reports = gather(feeds);
  const bool isFirst = !written_;
  const Reports before = std::exchange(written_, std::nullopt).value_or(Reports{});
  if (isFirst) {
    requests.push_back({"DELETE FROM domino_private.reports", {}});
    requests.push_back({"DELETE FROM domino_private.barriers WHERE service <> $1", {servicePid_}});
  }
  for (const auto& [key, figures] : before) {
    if (reports.contains(key)) continue;
    requests.push_back({"DELETE FROM domino_private.reports WHERE kind = $1 AND id = $2",
                        {std::string(key.first), key.second}});
    requests.push_back({"DELETE FROM domino_private.barriers WHERE stream = $1", {key.second}});
  }
  std::vector<std::string> changed;
  for (const auto& [key, report] : reports) {
    if (const auto old = before.find(key); old != before.end() && old->second == report) continue;
    const auto* figures = std::get_if<stream::Figures>(&report);
    stream::Feed& feed = *feeds.at(feeds.contains(key.second) ? key.second : catalog::kSharedFeed);
    changed.push_back(
        fmt::format(R"(["{}",{},{}])", key.first, key.second,
                    figures ? text(describeStream(*figures, feed)) : std::get<std::string>(report)));
  }
  if (!changed.empty()) {
    requests.push_back(
        {"INSERT INTO domino_private.reports SELECT r ->> 0, (r -> 1)::bigint, $1, r -> 2"
         " FROM jsonb_array_elements($2) r ON CONFLICT (kind, id) DO UPDATE SET service = $1, figures = "
         "excluded.figures",
         {servicePid_, fmt::format("[{}]", fmt::join(changed, ","))}});
  }
  for (const auto& [target, position] : passed) {
    requests.push_back(
        {"INSERT INTO domino_private.barriers VALUES ($1, $2, $3)"
         " ON CONFLICT (stream) DO UPDATE SET service = $2, lsn = $3",
         {target, servicePid_, pg::formatLsn(position)}});
  }
  if (!requests.empty()) facilities_.connections.acquire()->pipeline(requests);
  written_ = std::move(reports);
}

}  // namespace domino::scheduler
