#include "runtime/stream/history/purges.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/wire.h"
#include "runtime/dataflow/rows.h"
#include "runtime/system/retry.h"

namespace domino::stream {
namespace {

constexpr size_t kMostExamples = 100;

/// From where the TLogs may have purges that the stream has not taken.
Position firstUntaken(Context& context) {
  // Another server's positions say nothing here.
  Position position;
  for (feed::Input& input : context.inputs.all()) {
    const catalog::Progress& table = context.record().progress.at(input.feed.source());
    if (table.systemId == input.feed.lineage().systemId)
      position[input.feed.source()] = neededFrom(context, input.feed);
  }
  return position;
}

Refolding refoldOwn(Context& context, TableScan& scan, const Position& position, bool keepsClock = false) {
  return refold(
      context, scan, position, [&](dataflow::Dataflow& dataflow) { restoreGroups(context, dataflow); },
      keepsClock);
}

/// Nothing if damage to a TLog keeps it from seeing the purges, which no further attempt would mend.
std::optional<Refolding> refoldUnlessDamaged(Context& context, TableScan& scan) {
  const Position position = firstUntaken(context);
  try {
    return refoldOwn(context, scan, position);
  } catch (const TryAgain&) {
    const auto isIntact = [&](feed::Input& input) {
      const auto from = position.find(input.feed.source());
      return from == position.end() || input.feed.log().isIntact(from->second, input.feed.end());
    };
    if (std::ranges::all_of(context.inputs.all(), isIntact)) throw;
    return std::nullopt;
  }
}

std::string describe(const delta::Plan& plan, std::string_view row) {
  const dataflow::RowLayout layout(plan, plan.sink.columns);
  std::vector<std::string> values;
  for (const std::string_view field : layout.split(row)) {
    const ir::Type& type = plan.columns[plan.sink.columns[values.size()]].type;
    values.push_back(dataflow::isNull(field) ? ""
                                             : kernel::describe(type, dataflow::valueOf(field, type.rep())));
  }
  return fmt::format("({})", fmt::join(values, ","));
}

}  // namespace

Refolding refold(Context& context, TableScan& scan, const Position& position,
                 const std::function<void(dataflow::Dataflow&)>& addPurged, bool keepsClock) {
  auto runner = std::make_unique<Runner>(context, uniqueNumber());
  Pipeline& pipeline = runner->pipeline();
  const Starts starts = scan.read(pipeline.dataflow(), {.withStreamedRows = true, .keepsClock = keepsClock});
  addPurged(pipeline.dataflow());
  followSnapshots(context, *runner, starts, position);
  const bool missedPurge = std::ranges::any_of(
      pipeline.cursors(), [](const auto& entry) { return entry.second.intake().missedPurge(); });
  return {std::move(runner), missedPurge};
}

std::unique_ptr<Runner> failOverGap(Context& context, const std::string& reason) {
  context.entry.setState(
      catalog::State::Failed,
      catalog::Failure{
          catalog::FailureReason::Gap,
          fmt::format("there is a gap in the changes of its tables, which may hide a purge: {}; its rows are "
                      "kept, and ALTER STREAM ... RESUME takes what was purged in the gap as deleted",
                      reason)});
  return nullptr;
}

std::unique_ptr<Runner> refoldAfterGap(Context& context, const Caller& caller, const std::string& reason) {
  context.inputs.pin(context.inputs.logBegin());
  if (!caller.acceptsGap && missedChanges(context)) return failOverGap(context, reason);
  TableScan scan(context, caller);
  std::optional<Refolding> result = refoldUnlessDamaged(context, scan);
  if (!caller.acceptsGap && (!result || result->missedPurge)) return failOverGap(context, reason);
  if (!result) result = refoldOwn(context, scan, {});
  commitDifference(*result->runner, {catalog::State::Running}, caller);
  return std::move(result->runner);
}

std::unique_ptr<Runner> refoldOnRequest(Context& context, const Caller& caller, catalog::State after,
                                        bool isCurrent) {
  context.inputs.pin(context.inputs.logBegin());
  const bool hasGap = missedChanges(context);
  TableScan scan(context, caller);
  Refolding result =
      (hasGap ? std::nullopt : refoldUnlessDamaged(context, scan)).value_or(Refolding{nullptr, true});
  if (result.missedPurge && isCurrent) throw TryAgain(kHoldStill);
  if (result.missedPurge) {
    failOverGap(context, "it has not taken them all");
    throw pg::Error(fmt::format("stream {} may have missed a purge", context.record().name), "55000", "",
                    "ALTER STREAM ... RESUME accepts that.");
  }
  commitDifference(*result.runner, {after}, caller);
  return std::move(result.runner);
}

Findings auditPurged(Context& context, const Caller& caller, Runner& running) {
  TableScan scan(context, caller);
  const Refolding result = refoldOwn(context, scan, firstUntaken(context), /*keepsClock=*/true);
  if (result.missedPurge) throw TryAgain(kHoldStill);
  Pipeline& fresh = result.runner->pipeline();
  running.pipeline().apply(fresh.position());
  if (!running.commitApplied()) throw TryAgain("a lock on its table");
  if (const std::optional<int64_t> clock = running.pipeline().dataflow().clock())
    fresh.dataflow().moveClock(*clock);
  fresh.flush();

  Findings findings;
  state::NetBuffer& rows = fresh.output().changes().rows;
  rows.drain([&](dataflow::Records records) {
    for (const kernel::Record& record : records) findings.rows += record.weight;
  });
  running.writer().subtractTable(rows);
  rows.drain([&](dataflow::Records records) {
    for (const kernel::Record& record : records) {
      findings.differing += std::abs(record.weight);
      if (findings.examples.size() < kMostExamples)
        findings.examples.push_back((record.weight > 0 ? "- " : "+ ") +
                                    describe(context.plan(), record.row.view()));
    }
  });
  return findings;
}

}  // namespace domino::stream
