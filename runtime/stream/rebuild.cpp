#include "runtime/stream/rebuild.h"

#include <fmt/core.h>

#include <utility>
#include "ir/stored_xml.h"
#include "runtime/catalog/clocks.h"
#include "runtime/catalog/plans.h"
#include "runtime/catalog/results.h"
#include "runtime/server/errors.h"
#include "runtime/stream/history/widening.h"
#include "runtime/stream/planning.h"
#include "runtime/stream/table_scan.h"

namespace domino::stream {
namespace {

using catalog::State;
using feed::SourceId;

/// Applies the TLog from the table's position on, with the dimensions as the snapshots saw them. Gives
/// whether a row has met a dimension that was ahead of it.
bool followTable(Context& context, Runner& runner, const Starts& starts, bool missed) {
  const Position present = context.awaitPresent();
  const auto isDimension = [&](delta::OperatorId table) {
    return std::get<delta::Source>(context.plan().operators[table].node).mode == ir::Mode::Dimension;
  };
  for (feed::Input& input : context.inputs.all()) {
    const SourceId source = input.feed.source();
    const catalog::Progress& progress = context.record().progress.at(source);
    feed::Layouts layouts = starts.at(source).layouts;
    if (!missed) {
      const feed::Layouts then = feed::parseLayouts(progress.layouts, context.compiled().stateIds());
      for (auto& [table, layout] : layouts) {
        if (!isDimension(table)) layout = then.at(table);
      }
    }
    const bool isSameServer = progress.systemId == input.feed.lineage().systemId;
    const pg::Lsn needed = isSameServer ? neededFrom(context, input.feed) : 0;
    const pg::Lsn from = std::min(std::max(input.feed.log().begin(), needed), present.at(source));
    feed::Intake& intake = runner.pipeline().begin(input, {layouts, from}).intake();
    for (const auto& [table, layout] : layouts) {
      if (isDimension(table)) intake.skip(table, starts.at(source).visibility);
    }
  }
  runner.applyToPresent();
  return std::ranges::any_of(runner.pipeline().cursors(),
                             [](const auto& entry) { return entry.second.intake().joinedTooLate(); });
}

}  // namespace

void followSnapshots(Context& context, Runner& runner, const Starts& starts, const Position& purgesFrom) {
  for (feed::Input& input : context.inputs.all()) {
    const Start& start = starts.at(input.feed.source());
    pg::Lsn from = start.position;
    const auto purges = purgesFrom.find(input.feed.source());
    if (purges != purgesFrom.end()) from = std::min(from, std::max(purges->second, input.feed.log().begin()));
    feed::Intake& intake = runner.pipeline().begin(input, {start.layouts, from}).intake();
    if (purges != purgesFrom.end()) intake.takeSkippedPurges();
    for (const auto& [table, layout] : start.layouts) intake.skip(table, start.visibility);
  }
  againIfDiverged([&] { runner.applyToPresent(); });
}

void againIfDiverged(const std::function<void()>& work) {
  try {
    work();
  } catch (const server::Diverged& change) {
    throw TryAgain(fmt::format("its tables to hold still: {}", change.what()));
  } catch (const tlog::Gap&) {
    throw TryAgain("a backfill that ends before --tlog-keep-size is reached");
  }
}

bool missedChanges(Context& context) {
  return std::ranges::any_of(context.inputs.all(), [&](const feed::Input& input) {
    const catalog::Progress& table = context.record().progress.at(input.feed.source());
    const feed::Lineage& lineage = input.feed.lineage();
    return table.epoch != lineage.epoch ||
           (input.feed.log().begin() > table.lsn &&
            (context.record().isBehind || table.timeline != lineage.timeline));
  });
}

pg::Lsn neededFrom(Context& context, feed::Feed& feed) {
  const catalog::Progress& table = context.record().progress.at(feed.source());
  // The slot waits for a stream that is not behind, so nothing up to there is left for it to take.
  const bool hasPassed = !context.record().isBehind && table.epoch == feed.lineage().epoch &&
                         table.timeline == feed.lineage().timeline && table.lsn < feed.firstConfirmed();
  return hasPassed && !feed.log().isIntact(table.lsn, feed.firstConfirmed()) ? feed.firstConfirmed()
                                                                             : table.lsn;
}

void loadGroups(Context& context, catalog::StreamId owner, dataflow::Dataflow& dataflow,
                const GroupTaker& take) {
  // An aggregate's groups may be rows of the next, whose stored state counts them already.
  size_t current = 0;
  catalog::readGroups(*context.resources.target.acquire(), owner,
                      [&](size_t place, std::string_view key, std::string_view state) {
                        context.activity.poll();
                        if (std::exchange(current, place) != place) dataflow.flush();
                        take(place, key, state);
                      });
}

void restoreGroups(Context& context, dataflow::Dataflow& dataflow) {
  loadGroups(context, context.entry.id(), dataflow,
             [&](size_t place, std::string_view key, std::string_view state) {
               dataflow.restoreGroup(context.compiled().recovery().mirrored.at(place), key, state);
             });
}

std::unique_ptr<Runner> compute(Context& context, TableScan& scan, bool withData) {
  if (catalog::callsServer(context.plan())) context.resources.target.renew();
  auto runner = std::make_unique<Runner>(context, uniqueNumber());
  Pipeline& pipeline = runner->pipeline();
  pipeline.noteCommit(catalog::serverTime(*context.resources.catalog.acquire()));
  const Starts starts = scan.read(pipeline.dataflow(), {.withStreamedRows = withData});
  if (ir::readsStoredXml(context.plan())) {
    // The table gets the snapshot's rows. Any change past the position brings the next rebuild.
    for (feed::Input& input : context.inputs.all()) {
      const Start& start = starts.at(input.feed.source());
      pipeline.begin(input, {start.layouts, start.position});
    }
    pipeline.flush();
  } else {
    followSnapshots(context, *runner, starts);
  }
  return runner;
}

void commitDifference(Runner& runner, catalog::Advance::Outcome outcome, const Caller& caller) {
  runner.writer().subtractTable(runner.pipeline().output().changes().rows);
  outcome.replacesAll = true;
  runner.commitAs(std::move(outcome), caller);
}

std::unique_ptr<Runner> recompute(Context& context, const Caller& caller, bool withData, State after) {
  TableScan scan(context, caller);
  std::unique_ptr<Runner> runner = compute(context, scan, withData);
  commitDifference(*runner, {after}, caller);
  return runner;
}

std::unique_ptr<Runner> restore(Context& context, const Caller& caller, const std::string& reason,
                                bool trustsLog) {
  bool missed = !trustsLog || missedChanges(context);
  auto runner = std::make_unique<Runner>(context, uniqueNumber());
  Pipeline& pipeline = runner->pipeline();
  // With wider types, the same groups may give other rows.
  const bool comparesTable = context.record().hasFormerPlan && showsAllGroups(context);
  pipeline.output().discard(!comparesTable);
  TableScan scan(context, caller);
  const Starts starts = scan.read(pipeline.dataflow(), {.withStreamedRows = false, .keepsClock = true});
  pipeline.dataflow().flush();
  restoreGroups(context, pipeline.dataflow());
  pipeline.flush();
  pipeline.output().discard(false);
  if (comparesTable) runner->writer().subtractTable(pipeline.output().changes().rows);

  if (trustsLog) {
    missed |= followTable(context, *runner, starts, missed);
  } else {
    followSnapshots(context, *runner, starts);
  }
  pipeline.checkpointAhead();
  catalog::Advance::Outcome outcome{State::Running};
  if (missed && !(context.isJoint && caller.acceptsGap)) {
    outcome = {
        State::Failed,
        catalog::Failure{catalog::FailureReason::Gap,
                         fmt::format("there is a gap in the changes of its tables: {}; its rows are kept, "
                                     "and ALTER STREAM ... RESUME goes on without what it missed",
                                     reason)}};
  }
  // Its group must not move on without what it has missed.
  if (outcome.failure && context.isJoint) {
    context.entry.setState(outcome.state, outcome.failure);
    return nullptr;
  }
  runner->commitAs(std::move(outcome), caller);
  runner->noteStandstill();
  return runner;
}

void reconcile(Context& context, const Caller& caller, Runner& runner) {
  TableScan scan(context, caller);
  const Starts starts =
      scan.read(runner.pipeline().dataflow(), {.withStreamedRows = true, .round = uniqueNumber()});
  followSnapshots(context, runner, starts);
  runner.commitAs({State::Running}, caller);
  runner.checkpoint();
  context.resources.state.sync();
}

}  // namespace domino::stream
