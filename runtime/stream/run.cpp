#include "runtime/stream/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/distribution.h"
#include "runtime/stream/signals.h"

namespace domino::stream {

namespace {

/// Each lane hashes every row to find its own, so more would gain little.
constexpr uint32_t kMostLanes = 8;

uint32_t lanesOfNewState(const Job& job) {
  const bool splits = job.record.version != 1 && delta::distributionOf(*job.plan);
  return splits ? std::min(job.facilities.workers, kMostLanes) : 1;
}

/// Those whose changes wake the stream.
std::set<Oid> followedTables(const Job& job, const Intake& intake) {
  std::set<Oid> tables = tablesOf(*job.plan, intake.layouts());
  tables.insert(job.record.query);
  return tables;
}

}  // namespace

Run::Run(Job& job, int64_t generation)
    : job_(job),
      generation_(generation),
      account_(job.facilities.state.account()),
      store_(account_, job.storeId(*job.generations.insert(generation).first)),
      stored_(parseCheckpoint(store_.metadata())),
      lanes_(stored_ && stored_->planDigest == job.planDigest ? stored_->lanes : lanesOfNewState(job)),
      outbox_(job, account_),
      dataflow_(job.program(), store_, outbox_, {lanes_, job.facilities.share}) {
  readEnumLabels();
  job.checkZones();
}

void Run::readEnumLabels() {
  for (Oid type : dataflow_.enumTypes()) {
    const pg::Result rows = job_.facilities.connections.acquire()->prepared(
        "SELECT enumlabel FROM pg_enum WHERE enumtypid = $1 ORDER BY enumsortorder", {type});
    std::vector<std::string> labels;
    for (int row = 0; row < rows.rows(); ++row) labels.push_back(rows.text(row, 0));
    dataflow_.setEnumLabels(type, labels);
  }
}

bool Run::storedStateFitsTable() const {
  return stored_ && stored_->planDigest == job_.planDigest &&
         stored_->sinkPosition == job_.record.progress.lsn;
}

bool Run::resume() {
  if (!stored_ || stored_->planDigest != job_.planDigest ||
      stored_->revision != job_.record.plannedRevision) {
    return false;
  }
  const Lsn table = job_.record.progress.lsn;
  const Lineage& lineage = job_.feed.lineage();
  // The table's position is in the server's history by definition, and so is all before it.
  const bool sameHistory =
      stored_->log == lineage.log || (stored_->epoch == lineage.epoch && stored_->position <= table);
  const bool fitsTable = stored_->sinkPosition == table || stored_->position <= table;
  if (!sameHistory || !fitsTable || stored_->position < job_.feed.log().begin()) return false;

  begin(parseLayouts(stored_->layouts), stored_->position);
  replayUntil_ = table;
  flushed_ = stored_->sinkPosition;
  job_.subscription.pin(position_);
  announce(position_, intake_->takeTally());
  return true;
}

void Run::begin(Layouts layouts, Lsn position) {
  intake_.emplace(*job_.plan, job_.record.query, dataflow_, job_.feed.log(), std::move(layouts));
  watchForStrays();
  position_ = position;
  replayUntil_ = 0;
  following_ = false;
}

void Run::watchForStrays() {
  const bool hasPartitions = std::ranges::any_of(intake_->layouts(), [&](const auto& entry) {
    return !entry.second.leaves.contains(
        std::get<delta::Source>(job_.plan->operators[entry.first].node).table);
  });
  if (!hasPartitions) return;
  ConnectionPool& connections = job_.facilities.connections;
  const bool hasTriggers =
      connections.acquire()->prepared("SELECT domino_private.has_event_triggers()").boolean(0, 0);
  strays_ = hasTriggers ? Feed::Subscription::kUnreadTable : Feed::Subscription::kAnyTable;
  intake_->watchForStrays([this, &connections, hasTriggers](Oid root, Oid table) {
    // Without event triggers, one that is gone without having been known may have been anyone's.
    return !isReplaying() &&
           connections.acquire()
               ->prepared(
                   "SELECT CASE WHEN EXISTS (SELECT FROM pg_class WHERE oid = $2::oid) THEN"
                   "  $1::oid IN (SELECT domino_private.lineage_of(ARRAY[$2::oid])) AND NOT ($3 AND EXISTS ("
                   "    SELECT FROM domino_private.leaves WHERE relation = $1::oid AND leaf = $2::oid AND "
                   "NOT late))"
                   " ELSE NOT $3 END",
                   {root, table, hasTriggers})
               .boolean(0, 0);
  });
}

void Run::apply(Lsn to, Intake::Deadline deadline) {
  if (following_) position_ = std::max(position_, std::min(job_.subscription.reached(), to));
  if (isReplaying()) {
    outbox_.silence(true);
    position_ = intake_->apply(position_, std::min(to, replayUntil_), deadline);
    flushDataflow();
    outbox_.silence(false);
    announce(position_, intake_->takeTally());
    if (isReplaying()) return;
  }
  position_ = intake_->apply(position_, to, deadline);
  dataflow_.drain();
}

void Run::flush() {
  flushDataflow();
  if (!intake_ || pending().withLatePartition.empty() || job_.acceptsLatePartitions) return;
  throw pg::Error(fmt::format("{}: a partition of {} had rows before it was noticed", kLatePartition,
                              pending().withLatePartition),
                  "55000", "",
                  "ALTER STREAM ... RESUME takes its rows as they were then. Event triggers prevent this.");
}

void Run::flushDataflow() {
  dataflow_.flush();
  if (dataflow_.missedEnumLabel()) throw TryAgain("the new labels of an enum");
  if (dataflow_.hasNegativeCounts()) throw Drift("a row was retracted that its state does not have");
  outbox_.checkErrors();
}

void Run::checkRevision(pg::Connection& connection) const {
  // A commit is decoded before it is visible. Until then, it holds the row that it revised.
  connection.prepared("SELECT FROM domino_private.streams WHERE id = $1 FOR SHARE", {job_.id});
  const auto record = catalog::readStream(connection, job_.id);
  if (!record || record->needsPlanning()) throw TryAgain("a new plan");
}

bool Run::commit(const sink::Requests& requests, const std::function<void()>& meanwhile) {
  if (isReplaying()) return true;
  flush();
  if (pending().revised) checkRevision(*job_.facilities.connections.acquire());
  const bool forced = !requests.empty() || pending().layoutChanged || !following_;
  const Lsn position = position_;
  const Intake::Tally tally = intake_->takeTally();
  try {
    if ((forced || !outbox_.empty()) && !write(requests, forced, forced ? nullptr : meanwhile)) {
      intake_->restoreTally(tally);
      job_.waitFor("a lock on its table");
      return false;
    }
  } catch (const std::exception&) {
    intake_->restoreTally(tally);
    throw;
  }
  job_.gauges.update([&](Figures& figures) { figures.rowsIn += tally.rows; });
  announce(position, tally);
  return true;
}

/// Gives false if the table is locked.
bool Run::write(const sink::Requests& requests, bool forced, const std::function<void()>& meanwhile) {
  const Lineage& lineage = job_.feed.lineage();
  catalog::Progress next{generation_,      lineage.epoch, lineage.systemId,
                         lineage.timeline, position_,     job_.record.progress.layouts};
  if (forced) next.layouts = formatLayouts(intake_->layouts());
  sink::Requests all{catalog::advance(job_.record, next)};
  all.insert(all.end(), requests.begin(), requests.end());
  // The slot may be confirmed past an insert-only stream's commit, and only flushed WAL reaches a stream
  // that reads this one. Any other commit that a crash takes is made again from the TLog.
  const bool durable = forced || job_.survival.way == Survival::Way::Restore || job_.record.version == 1 ||
                       job_.facilities.isRead(job_.record.table);
  bool isLocked = false;
  bool hasWritten = false;
  const auto send = [&] {
    try {
      hasWritten = outbox_.commit(all, forced, durable);
    } catch (const pg::Error& error) {
      if (!isLockWait(error)) throw;
      isLocked = true;
    }
  };
  outbox_.seal();
  meanwhile ? job_.facilities.share(2, [&](size_t i) { i == 0 ? send() : meanwhile(); }) : send();
  if (isLocked) outbox_.unseal();
  if (hasWritten) job_.record.progress = std::move(next);
  return !isLocked;
}

void Run::announce(Lsn position, const Intake::Tally& tally) {
  if (std::exchange(following_, true) && !tally.layoutChanged) {
    job_.subscription.advance(position);
  } else {
    std::set<Oid> tables = followedTables(job_, *intake_);
    if (strays_) tables.insert(*strays_);
    job_.subscription.follow(tables, position);
  }
}

void Run::save(Lsn sinkPosition) {
  // A fork is found by the log's end, so no state may be ahead of that after a crash.
  if (job_.feed.log().durable() < position_) job_.feed.log().sync();
  const Lineage& lineage = job_.feed.lineage();
  store_.checkpoint(
      formatCheckpoint({lineage.epoch, lineage.log, job_.planDigest, job_.record.plannedRevision, position_,
                        sinkPosition, formatLayouts(intake_->layouts()), lanes_}));
  job_.gauges.update([bytes = store_.approximateBytes()](Figures& figures) { figures.stateBytes = bytes; });
}

void Run::checkpoint() {
  if (isReplaying()) return;
  const Lsn table = job_.record.progress.lsn;
  if (flushed_ != table) job_.feed.flushCommits(*job_.facilities.connections.acquire(), job_.poll);
  flushed_ = table;
  save(table);
  job_.subscription.pin(position_);
}

void Run::checkpointAhead() {
  save(position_);
  job_.facilities.state.sync();
}

}  // namespace domino::stream
