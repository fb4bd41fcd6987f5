#include "runtime/service/reporter.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "runtime/catalog/slots.h"
#include "runtime/shards/cluster.h"
#include "runtime/system/logging.h"
#include "runtime/system/units.h"

namespace domino::service {
namespace {

using catalog::ReportKind;
using nlohmann::json;

/// The numbers of group commit count from 1.
constexpr pg::ConnectionPool::Use kOwnConnection = SIZE_MAX;
constexpr auto kInterval = std::chrono::milliseconds(250);
/// The figures of very many streams come less often.
constexpr int kRestPerWork = 100;
constexpr auto kLongestInterval = std::chrono::seconds(1);

std::string text(const json& figures) {
  return figures.dump(-1, ' ', false, json::error_handler_t::replace);
}

/// When the first transaction past a position committed.
std::optional<double> firstCommitAfter(feed::Feed& feed, pg::Lsn position) {
  try {
    const auto tick = tlog::Log::Reader(feed.log(), position).next();
    if (tick) return static_cast<double>(tick->firstCommitTime) / 1e6;
  } catch (const std::exception& error) {
    logging::debug(fmt::format("cannot tell a stream's lag: {}", error.what()));
  }
  return std::nullopt;
}

json describeStream(const server::Figures& figures) {
  json report{{"caught_up", !figures.behindAt},      {"rows_in", figures.rowsIn},
              {"rows_out", figures.rowsOut},         {"steps", figures.steps},
              {"step_seconds", figures.stepSeconds}, {"state_bytes", figures.stateBytes}};
  if (!figures.waitingFor.empty()) report["waiting_for"] = figures.waitingFor;
  if (figures.backfillRows) report["backfill_rows"] = *figures.backfillRows;
  if (figures.backfillTotal) report["backfill_total"] = *figures.backfillTotal;
  if (figures.backfillWritten) report["backfill_written"] = *figures.backfillWritten;
  if (figures.backfillChanges) report["backfill_changes"] = *figures.backfillChanges;
  if (figures.behindAt) report["behind_at"] = pg::formatLsn(figures.behindAt->at(catalog::kLocalSource));
  if (figures.behindSince) report["behind_since"] = *figures.behindSince;
  if (figures.heldSince) {
    report["behind_since"] = std::min(*figures.heldSince, report.value("behind_since", *figures.heldSince));
    report["behind_at"] = report.value("behind_at", "FFFFFFFF/FFFFFFFF");
  }
  return report;
}

std::string describeNode(const shards::Node::Status& node) {
  // The coordinator's own WAL moves with each report, so only whole megabytes show.
  const auto roughly = [](int64_t bytes) { return std::max<int64_t>(bytes, 0) >> 20 << 20; };
  json report{{"slot", node.slot},
              {"running", !node.error && node.decoded != 0},
              {"transactions", node.counters.transactions},
              {"rows", node.counters.rows},
              {"lag_bytes", roughly(static_cast<int64_t>(node.counters.serverEnd - node.decoded))},
              {"wal_retained_bytes", roughly(node.retainedBytes)}};
  if (node.error) report["last_error"] = node.error->what();
  return text(report);
}

}  // namespace

Reporter::Reporter(SharedResources& shared, stream::Resources& resources, StreamRegistry& registry,
                   scheduler::Barriers& barriers, Watchdog& watchdog)
    : shared_(shared),
      resources_(resources),
      registry_(registry),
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
  // A stream that is at rest passes any position.
  const auto passes = [&](catalog::StreamId id, const stream::Stream& stream) {
    return stream.hasPassed(
        {{catalog::kLocalSource, resources_.cluster.presentFor(id, marker).value_or(UINT64_MAX)}});
  };
  if (target == scheduler::Barriers::kAllStreams)
    return std::ranges::all_of(registry_.streams(),
                               [&](const auto& entry) { return passes(entry.first, *entry.second); });
  const auto stream = registry_.find(target);
  return stream ? std::optional(passes(target, *stream)) : std::nullopt;
}

std::string Reporter::describe(int64_t id, feed::Feed& feed) {
  const decoder::Counters counters = feed.counters();
  const uint64_t size = feed.log().size();
  LogEnd& end = logEnds_[id];
  if (end.position == 0 || end.ticks != counters.ticks || end.size != size)
    end = {counters.ticks, size, feed.end()};
  json report({{"transactions", counters.transactions},
               {"rows", counters.rows},
               {"bytes", counters.bytes},
               {"ticks", counters.ticks},
               {"tick_size", shared_.options.tickSize},
               {"tick_seconds", std::chrono::duration<double>(shared_.options.tickInterval).count()},
               {"first_position", pg::formatLsn(std::min(feed.log().begin(), end.position))},
               {"last_position", pg::formatLsn(end.position)},
               {"log_bytes", size},
               {"keep_size", shared_.options.tlogKeepSize},
               {"directory", registry_.logDirectory(id).string()}});
  const pg::Lsn decoded = feed.end();
  if (const auto since = watchdog_.passedSince(decoded))
    report.update({{"behind_at", pg::formatLsn(decoded)}, {"behind_since", *since}});
  return text(report);
}

bool Reporter::isCurrent(const Feeds& feeds) {
  const auto isWritten = [&](ReportKind kind, int64_t id, const std::string& report) {
    const auto old = written_->find({kind, id});
    return old != written_->end() && old->second == Report(report);
  };
  return written_ && changeCount_ == resources_.changeCount && cacheBytes_ == shared_.state.memory().used() &&
         std::ranges::all_of(feeds,
                             [&](const auto& feed) {
                               return isWritten(ReportKind::Feed, feed.first,
                                                describe(feed.first, *feed.second));
                             }) &&
         std::ranges::all_of(resources_.cluster.statuses(), [&](const auto& node) {
           return isWritten(ReportKind::Node, node.first, describeNode(node.second));
         });
}

/// A paused stream stands at its last step. That may be long before the first transaction that it lacks,
/// which may be yet to come.
std::optional<double> Reporter::behindSince(catalog::StreamId id, const catalog::Position& position,
                                            feed::Feed& feed) {
  if (written_ && written_->contains({ReportKind::Stream, id})) {
    const auto& last = std::get<server::Figures>(written_->at({ReportKind::Stream, id}));
    if (last.behindAt == position && last.behindSince) return last.behindSince;
  }
  return firstCommitAfter(feed, std::max(position.at(catalog::kLocalSource), caughtUpAt_[id]));
}

Reporter::Reports Reporter::gather(const Feeds& feeds) {
  Reports reports;
  for (const auto& [id, feed] : feeds) reports[{ReportKind::Feed, id}] = describe(id, *feed);
  std::erase_if(logEnds_, [&](const auto& entry) { return !feeds.contains(entry.first); });

  for (const auto& [id, node] : resources_.cluster.statuses())
    reports[{ReportKind::Node, id}] = describeNode(node);
  uint64_t steps = 0;
  double stepSeconds = 0;
  for (const auto& [id, stream] : registry_.streams()) {
    feed::Feed& feed = *feeds.at(feeds.contains(id) ? id : catalog::kSharedFeed);
    const pg::Lsn end = feed.end();
    server::Figures figures = stream->figures();
    if (figures.behindAt) {
      figures.behindSince = behindSince(id, *figures.behindAt, feed);
    } else {
      caughtUpAt_[id] = end;
    }
    if (const auto node = resources_.cluster.troubleOf(id)) {
      figures.waitingFor = fmt::format("node {}: {}", node->name, node->error->what());
      figures.heldSince = node->since;
    }
    reports[{ReportKind::Stream, id}] = figures;
    steps += figures.steps;
    stepSeconds += figures.stepSeconds;
  }
  std::erase_if(caughtUpAt_,
                [&](const auto& entry) { return !reports.contains({ReportKind::Stream, entry.first}); });
  reports[{ReportKind::Workers, 0}] = text({{"connected", connected_},
                                            {"workers", shared_.workers.size()},
                                            {"steps", steps},
                                            {"step_seconds", stepSeconds},
                                            {"cache_bytes", cacheBytes_},
                                            {"memory_bytes", shared_.options.memory}});
  return reports;
}

/// One transaction, so that whoever sees a barrier sees figures at least as new.
void Reporter::write(const std::map<catalog::StreamId, pg::Lsn>& passed) {
  const uint64_t changeCount = resources_.changeCount;
  const Feeds feeds = registry_.feeds();
  if (passed.empty() && isCurrent(feeds)) return;
  changeCount_ = changeCount;
  cacheBytes_ = shared_.state.memory().used();
  catalog::ReportUpdate update(servicePid_);
  Reports reports = gather(feeds);
  const bool isFirst = !written_;
  const Reports before = std::exchange(written_, std::nullopt).value_or(Reports{});
  if (isFirst) update.clear();
  for (const auto& [key, figures] : before) {
    if (!reports.contains(key)) update.remove(key.first, key.second);
  }
  for (const auto& [key, report] : reports) {
    if (const auto old = before.find(key); old != before.end() && old->second == report) continue;
    const auto* figures = std::get_if<server::Figures>(&report);
    update.put(key.first, key.second,
               figures ? text(describeStream(*figures)) : std::get<std::string>(report));
  }
  for (const auto& [target, position] : passed) update.passBarrier(target, position);
  if (const auto requests = update.requests(); !requests.empty())
    resources_.catalog.acquire(kOwnConnection)->pipeline(requests);
  written_ = std::move(reports);
}

}  // namespace domino::service
