#include "runtime/stream/repair.h"

#include <fmt/core.h>

#include "runtime/stream/logging.h"
#include "runtime/stream/planning.h"
#include "runtime/stream/rebuild.h"
#include "runtime/stream/signals.h"

namespace domino::stream {

namespace {

using catalog::State;
using Way = Survival::Way;

void beginBuilding(Job& job) {
  if (job.record.needsPlanning()) replan(job);
  job.facilities.connections.acquire()->prepared(
      "UPDATE domino_private.streams SET building = true WHERE id = $1 AND NOT building", {job.id});
  job.record.building = true;
}

std::unique_ptr<Run> adopt(Job& job, std::unique_ptr<Run> run) {
  job.dropStoresBut(job.record.progress.generation);
  job.subscription.pin(run->position());
  return run;
}

std::string reasonFor(Job& job) {
  if (!job.feed.gap().empty()) return job.feed.gap();
  if (job.record.needsPlanning()) return "something that its query uses has changed";
  if (job.record.progress.epoch != job.feed.lineage().epoch) return "the replication slot was made anew";
  if (job.record.progress.lsn < job.feed.log().begin()) {
    return "the TLog no longer has them, as when --tlog-keep-size is passed";
  }
  return "its state in the data directory was lost";
}

/// The run whose ledgers hold exactly what the table was made from, if they survived.
std::unique_ptr<Run> survivingLedgers(Job& job) {
  auto run = std::make_unique<Run>(job, job.record.progress.generation);
  if (run->storedStateFitsTable()) return run;
  if (!run->resume()) return nullptr;
  try {
    job.feed.awaitPresent(*job.facilities.connections.acquire(), job.poll);
    run->apply(job.record.progress.lsn);
    run->checkpoint();
    return run;
  } catch (const Diverged&) {
    return nullptr;
  } catch (const tlog::Gap&) {
    return nullptr;
  }
}

void sever(Job& job, const std::string& reason) {
  job.record.lastError = fmt::format(
      "there is a gap in the changes of its tables: {}; its rows are kept, and REFRESH STREAM ... DISCARD "
      "HISTORY "
      "computes it anew",
      reason);
  job.facilities.connections.acquire()->pipeline(
      {{"SELECT domino_private.sever(ARRAY[$1::bigint], $2)", {job.id, job.record.lastError}},
       catalog::setState(job.id, State::Failed)});
  job.record.state = State::Failed;
  job.record.severed = true;
  job.record.building = false;
}

std::unique_ptr<Run> restoreFromServer(Job& job, const std::string& reason, bool diverged) {
  try {
    if (!diverged) return restore(job, reason, true);
  } catch (const Diverged& change) {
    return restore(job, change.what(), false);
  } catch (const tlog::Gap& gap) {
    return restore(job, gap.what(), false);
  }
  return restore(job, reason, false);
}

}  // namespace

std::unique_ptr<Run> reopen(Job& job) {
  if (job.record.progress.generation == 0 || job.record.needsPlanning()) return nullptr;
  auto run = std::make_unique<Run>(job, job.record.progress.generation);
  return run->resume() ? std::move(run) : nullptr;
}

std::unique_ptr<Run> repair(Job& job, const std::optional<Damage>& damage) {
  const std::string reason = damage ? damage->reason : reasonFor(job);
  beginBuilding(job);
  if (job.record.progress.generation == 0)
    return adopt(job, recompute(job, job.plan->withData, State::Running));

  const std::string event = fmt::format("stream {} reads its tables again: {}", job.record.name, reason);
  switch (job.survival.way) {
    case Way::Recompute:
      damage && damage->diverged ? logging::debug(event) : logging::info(event);
      return adopt(job, recompute(job, true, State::Running));
    case Way::Restore:
      return adopt(job, restoreFromServer(job, reason, damage && damage->diverged));
    case Way::Reconcile:
      if (std::unique_ptr<Run> run = survivingLedgers(job)) {
        logging::warning(event);
        reconcile(job, *run);
        return run;
      }
      break;
    case Way::None:
      break;
  }
  sever(job, reason);
  return nullptr;
}

std::unique_ptr<Run> refresh(Job& job) {
  const State after = job.record.state == State::Paused ? State::Paused : State::Running;
  beginBuilding(job);
  return adopt(job, recompute(job, true, after));
}

}  // namespace domino::stream
