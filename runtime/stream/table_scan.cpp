#include "runtime/stream/table_scan.h"

#include "runtime/catalog/clocks.h"
#include "runtime/stream/planning.h"
#include "runtime/system/retry.h"

namespace domino::stream {
namespace {

using delta::OperatorId;
using server::Figures;

std::vector<OperatorId> tablesOf(const delta::Plan& plan, bool dimensions) {
  std::vector<OperatorId> tables;
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    const auto* table = std::get_if<delta::Source>(&plan.operators[id].node);
    if (table && delta::readsTable(*table) && (table->mode == ir::Mode::Dimension) == dimensions)
      tables.push_back(id);
  }
  return tables;
}

}  // namespace

TableScan::TableScan(Context& context, const Caller& caller) : context_(context) {
  checkSources(context);
  publishSources(context, caller.request);
}

TableScan::~TableScan() {
  context_.activity.gauges().update([](Figures& all) {
    all.backfillRows = all.backfillTotal = all.backfillWritten = all.backfillChanges = std::nullopt;
  });
}

Starts TableScan::read(dataflow::Dataflow& dataflow, Options options) {
  const delta::Plan& plan = context_.plan();
  context_.inputs.pin(context_.inputs.logBegin());
  Starts starts;
  std::map<feed::SourceId, feed::Snapshot> snapshots;
  for (feed::Input& input : context_.inputs.all()) {
    feed::Feed& feed = input.feed;
    const pg::Lsn position = feed.end();
    const feed::Snapshot& snapshot =
        snapshots
            .try_emplace(
                feed.source(),
                feed::Snapshot::Setting{feed.connections(), context_.resources.snapshots,
                                        context_.resources.cluster, [this] { context_.activity.poll(); }},
                plan, feed.source())
            .first->second;
    for (const tlog::Commit& commit : feed.log().recentCommits()) {
      if (commit.lsn < position && !snapshot.visibility().sees(commit.xid))
        throw TryAgain("a commit that is not visible yet, as when it waits for a standby");
    }
    starts.emplace(feed.source(), Start{position, snapshot.visibility(), snapshot.layouts()});
  }
  if (context_.compiled().clockPace() != ir::ClockPace::None) {
    const int64_t last = context_.record().clock.value_or(0);
    dataflow.moveClock(options.keepsClock
                           ? last
                           : std::max(last, catalog::serverTime(*context_.resources.catalog.acquire())));
  }
  if (!options.round) dataflow.seed();
  const auto snapshotOf = [&](OperatorId table) -> feed::Snapshot& {
    return snapshots.at(feed::sourceOf(std::get<delta::Source>(plan.operators[table].node)));
  };

  std::vector<OperatorId> tables = tablesOf(plan, /*dimensions=*/true);
  const size_t dimensions = tables.size();
  if (options.withStreamedRows)
    std::ranges::copy(tablesOf(plan, /*dimensions=*/false), std::back_inserter(tables));
  // The largest table comes last, so that its rows are joined while the server is still sending them.
  if (!plan.hasHistory && !plan.keepsPurged) {
    std::ranges::stable_sort(std::span(tables).subspan(dimensions), {},
                             [&](OperatorId table) { return snapshotOf(table).estimate(table); });
  }
  uint64_t total = 0;
  for (const OperatorId table : tables) total += snapshotOf(table).estimate(table);
  server::Gauges& gauges = context_.activity.gauges();
  gauges.update([&](Figures& figures) {
    figures.waitingFor.clear();
    figures.backfillRows = 0;
    figures.backfillTotal = total;
  });

  for (size_t i = 0; i < tables.size(); ++i) {
    snapshotOf(tables[i]).read(
        tables[i], dataflow.cutoff(tables[i]), [&](kernel::Oid leaf, const kernel::Batch& batch) {
          context_.activity.poll();
          options.round ? dataflow.reconcile(tables[i], leaf, batch, *options.round)
                        : dataflow.push(tables[i], leaf, batch, 0, batch.rows, /*present=*/true);
          gauges.update([&](Figures& figures) { *figures.backfillRows += batch.rows; });
        });
    if (options.round) dataflow.finishReconcile(tables[i], *options.round);
    if (i + 1 == dimensions) dataflow.flush();
  }
  return starts;
}

}  // namespace domino::stream
