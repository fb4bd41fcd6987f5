#include "runtime/stream/rebuild.h"

#include <fmt/core.h>

#include "ir/stored_xml.h"
#include "runtime/stream/planning.h"
#include "runtime/stream/signals.h"

namespace domino::stream {

namespace {

using catalog::State;
using delta::OperatorId;
using Sources = std::vector<OperatorId>;

Sources sourcesOf(const delta::Plan& plan, bool dimensions) {
  Sources sources;
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    const auto* source = std::get_if<delta::Source>(&plan.operators[id].node);
    if (source && (source->mode == ir::Mode::Dimension) == dimensions) sources.push_back(id);
  }
  return sources;
}

/// Shows a backfill's progress for as long as it lives.
class Progress {
 public:
  explicit Progress(Gauges& gauges) : gauges_(gauges) {}
  Progress(const Progress&) = delete;
  ~Progress() {
    gauges_.update([](Figures& all) {
      all.backfillRows = all.backfillTotal = all.backfillWritten = all.backfillChanges = std::nullopt;
    });
  }

  void begin(uint64_t total) {
    gauges_.update([&](Figures& figures) {
      figures.backfillRows = 0;
      figures.backfillTotal = total;
    });
  }
  void add(uint64_t rows) {
    gauges_.update([&](Figures& figures) { *figures.backfillRows += rows; });
  }

 private:
  Gauges& gauges_;
};

/// A snapshot that was read. Every transaction that it does not see commits at or after `position`.
struct Start {
  Lsn position;
  Visibility visibility;
  Layouts layouts;
};

struct Reading {
  bool withStreamedRows;
  /// With a round, the rows are compared with the ledgers instead of added.
  std::optional<uint64_t> round;
};

/// Gives the dataflow the present rows of the dimensions, and then those of the streamed tables.
Start readTables(Job& job, Run& run, Progress& progress, Reading reading) {
  checkSources(job);
  publishSources(job);
  job.subscription.pin(job.feed.log().begin());
  const Lsn position = job.feed.end();
  const auto connection = job.facilities.connections.acquire();
  Snapshot snapshot(*connection, job.facilities.snapshots, *job.plan);
  for (const tlog::Commit& commit : job.feed.log().recentCommits()) {
    if (commit.lsn < position && !snapshot.visibility().sees(commit.xid)) {
      throw TryAgain("a commit that is not visible yet, as when it waits for a standby");
    }
  }

  Sources sources = sourcesOf(*job.plan, true);
  const size_t dimensions = sources.size();
  if (reading.withStreamedRows) std::ranges::copy(sourcesOf(*job.plan, false), std::back_inserter(sources));
  uint64_t total = 0;
  for (OperatorId source : sources) total += snapshot.estimate(source);
  progress.begin(total);

  driver::Dataflow& dataflow = run.dataflow();
  for (size_t i = 0; i < sources.size(); ++i) {
    snapshot.read(sources[i], [&](Oid leaf, const kernel::Batch& batch) {
      job.poll();
      reading.round ? dataflow.reconcile(sources[i], leaf, batch, *reading.round)
                    : dataflow.push(sources[i], leaf, batch, 0, batch.rows, true);
      progress.add(batch.rows);
    });
    if (reading.round) dataflow.finishReconcile(sources[i], *reading.round);
    if (i + 1 == dimensions) dataflow.flush();
  }
  return {position, snapshot.visibility(), snapshot.layouts()};
}

void applyToPresent(Job& job, Run& run) {
  job.slotHold.grip();
  const Lsn present = job.feed.awaitPresent(*job.facilities.connections.acquire(), job.poll);
  run.apply(present);
  run.intake().stopSkipping();
  run.flush();
}

/// Applies what the snapshot did not see.
void followSnapshot(Job& job, Run& run, const Start& start) {
  run.begin(start.layouts, start.position);
  for (const auto& [source, layout] : start.layouts) run.intake().skip(source, start.visibility);
  try {
    applyToPresent(job, run);
  } catch (const Diverged& change) {
    throw TryAgain(fmt::format("its tables to hold still: {}", change.what()));
  } catch (const tlog::Gap&) {
    throw TryAgain("a backfill that ends before --tlog-keep-size is reached");
  }
}

void commitAs(Job& job, Run& run, State state, sink::Requests requests = {},
              const std::optional<std::string>& error = std::nullopt) {
  requests.push_back(
      catalog::setState(job.id, state, error ? std::optional(catalog::Failure{*error}) : std::nullopt));
  for (int attempt = 0; !run.commit(requests); ++attempt) job.backOff(attempt);
  job.record.state = state;
  job.record.building = false;
  job.record.lastError = error.value_or("");
  job.slotHold.promise();
}

void restoreGroups(Job& job, Run& run) {
  const auto connection = job.facilities.connections.acquire();
  pg::Transaction transaction(*connection);
  connection->query(
      "DECLARE groups CURSOR FOR SELECT aggregate, key, state FROM domino_private.groups WHERE stream = $1",
      {job.id});
  for (;; job.poll()) {
    const pg::Result groups = connection->query("FETCH 10000 groups", {}, pg::Format::Binary);
    if (groups.rows() == 0) return;
    for (int row = 0; row < groups.rows(); ++row) {
      const OperatorId aggregate = job.survival.mirrored.at(WireReader(groups.view(row, 0)).read<int32_t>());
      run.dataflow().restoreGroup(aggregate, groups.view(row, 1), groups.view(row, 2));
    }
  }
}

/// Whether changes that matter lie between the table's position and the TLog's beginning.
bool missedChanges(Job& job) {
  const catalog::Progress& progress = job.record.progress;
  const Lineage& lineage = job.feed.lineage();
  return progress.epoch != lineage.epoch || (job.feed.log().begin() > progress.lsn &&
                                             (job.record.behind || progress.timeline != lineage.timeline));
}

}  // namespace

std::unique_ptr<Run> recompute(Job& job, bool withData, State after) {
  if (catalog::callsServer(*job.plan)) job.facilities.connections.renew();
  auto run = std::make_unique<Run>(job, uniqueNumber());
  run->dataflow().seed();
  Progress progress(job.gauges);
  const Start start = readTables(job, *run, progress, {.withStreamedRows = withData});
  if (ir::readsStoredXml(*job.plan)) {
    // The table gets the snapshot's rows. Any change past the position brings the next rebuild.
    run->begin(start.layouts, start.position);
    run->flush();
  } else {
    followSnapshot(job, *run, start);
  }
  run->outbox().subtractTable(*job.facilities.connections.acquire());
  run->checkpointAhead();
  commitAs(job, *run, after,
           {{"UPDATE domino_private.streams SET purged = false WHERE id = $1 AND purged", {job.id}},
            {"DELETE FROM domino_private.errors WHERE stream = $1", {job.id}},
            {"DELETE FROM domino_private.groups WHERE stream = $1", {job.id}}});
  return run;
}

std::unique_ptr<Run> restore(Job& job, const std::string& reason, bool trustsLog) {
  bool missed = !trustsLog || missedChanges(job);
  auto run = std::make_unique<Run>(job, uniqueNumber());
  run->outbox().silence(true);
  run->dataflow().seed();
  Progress progress(job.gauges);
  Start start = readTables(job, *run, progress, {.withStreamedRows = false});
  run->dataflow().flush();
  restoreGroups(job, *run);
  run->flush();
  run->outbox().silence(false);

  if (trustsLog) {
    const catalog::Progress& table = job.record.progress;
    if (!missed) {
      const Layouts then = parseLayouts(table.layouts);
      for (OperatorId source : sourcesOf(*job.plan, false)) start.layouts[source] = then.at(source);
    }
    const bool sameServer = table.systemId == job.feed.lineage().systemId;
    const Lsn from = std::max(job.feed.log().begin(), sameServer ? table.lsn : 0);
    run->begin(start.layouts,
               std::min(from, job.feed.awaitPresent(*job.facilities.connections.acquire(), job.poll)));
    for (OperatorId source : sourcesOf(*job.plan, true)) run->intake().skip(source, start.visibility);
    applyToPresent(job, *run);
    missed |= run->intake().joinedTooLate();
  } else {
    followSnapshot(job, *run, start);
  }
  run->checkpointAhead();
  const std::string error = fmt::format(
      "there is a gap in the changes of its tables: {}; its rows are kept, and ALTER STREAM ... RESUME goes "
      "on "
      "without what it missed",
      reason);
  commitAs(job, *run, missed ? State::Failed : State::Running, {},
           missed ? std::optional(error) : std::nullopt);
  return run;
}

void reconcile(Job& job, Run& run) {
  Progress progress(job.gauges);
  const Start start = readTables(job, run, progress, {.withStreamedRows = true, .round = uniqueNumber()});
  followSnapshot(job, run, start);
  commitAs(job, run, State::Running);
  run.checkpoint();
  job.facilities.state.sync();
}

void catchUp(Job& job, Run& run) {
  applyToPresent(job, run);
  commitAs(job, run, State::Running);
}

}  // namespace domino::stream
