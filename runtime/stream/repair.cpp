#include "runtime/stream/repair.h"

#include <fmt/core.h>

#include "runtime/server/errors.h"
#include "runtime/stream/history/purges.h"
#include "runtime/stream/history/widening.h"
#include "runtime/stream/rebuild.h"
#include "runtime/system/logging.h"

namespace domino::stream {
namespace {

std::unique_ptr<Runner> restoreFromServer(Context& context, const Caller& caller, const Damage& damage) {
  try {
    if (!damage.diverged) return restore(context, caller, damage.reason, /*trustsLog=*/true);
  } catch (const server::Diverged& change) {
    return restore(context, caller, change.what(), /*trustsLog=*/false);
  } catch (const tlog::Gap& gap) {
    return restore(context, caller, gap.what(), /*trustsLog=*/false);
  }
  return restore(context, caller, damage.reason, /*trustsLog=*/false);
}

}  // namespace

std::unique_ptr<Runner> survivingState(Context& context) {
  auto runner = std::make_unique<Runner>(context, context.record().generation);
  Pipeline& pipeline = runner->pipeline();
  if (pipeline.checkpointMatchesTable()) return runner;
  if (!pipeline.resume()) return nullptr;
  try {
    context.awaitPresent();
    pipeline.apply(context.record().position());
    pipeline.checkpoint();
    return runner;
  } catch (const server::Diverged&) {
    return nullptr;
  } catch (const tlog::Gap&) {
    return nullptr;
  }
}

std::string reasonForRepair(Context& context, const std::optional<Damage>& damage) {
  if (damage) return damage->reason;
  for (feed::Input& input : context.inputs.all()) {
    feed::Feed& feed = input.feed;
    const catalog::Progress& table = context.record().progress.at(feed.source());
    if (!feed.gap().empty()) return feed.gap();
    if (context.record().needsPlanning()) return "something that its query uses has changed";
    if (table.epoch != feed.lineage().epoch) return "the replication slot was made anew";
    if (table.lsn < feed.log().begin())
      return "the TLog no longer has them, as when --tlog-keep-size is passed";
  }
  return "its state in the data directory was lost, or was shared otherwise in its group";
}

std::unique_ptr<Runner> repair(Context& context, const Caller& caller, const Damage& damage) {
  if (context.record().hasFormerPlan) {
    if (std::unique_ptr<Runner> runner = widenState(context, caller)) return runner;
  }
  const std::string event =
      fmt::format("stream {} reads its tables again: {}", context.record().name, damage.reason);
  switch (context.compiled().recovery().method) {
    using enum delta::Recovery::Method;
    case Recompute:
      damage.diverged ? logging::debug(event) : logging::info(event);
      return recompute(context, caller, /*withData=*/true, catalog::State::Running);
    case Restore:
      return restoreFromServer(context, caller, damage);
    case Refold:
      logging::info(event);
      return refoldAfterGap(context, caller, damage.reason);
    case Reconcile:
      if (context.plan().keepsPurged && !caller.acceptsGap) return failOverGap(context, damage.reason);
      if (std::unique_ptr<Runner> runner = survivingState(context)) {
        logging::warning(event);
        reconcile(context, caller, *runner);
        return runner;
      }
      if (context.plan().keepsPurged) return refoldAfterGap(context, caller, damage.reason);
      break;
    case None:
      break;
  }
  context.entry.sever(
      fmt::format("there is a gap in the changes of its tables: {}; its rows are kept, "
                  "and REFRESH STREAM ... DISCARD HISTORY computes it anew",
                  damage.reason));
  return nullptr;
}

}  // namespace domino::stream
