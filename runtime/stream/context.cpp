#include "runtime/stream/context.h"

#include "ir/succession.h"
#include "runtime/catalog/streams.h"
#include "runtime/sink/install.h"
#include "runtime/stream/planning.h"

namespace domino::stream {

Context::Context(Resources& shared, catalog::StreamId id, const std::vector<feed::Feed*>& feeds,
                 const std::function<void()>& wake, std::function<bool()> isWanted,
                 const std::optional<std::string>& storePrefix)
    : resources(shared),
      entry(shared.catalog, id),
      activity(shared.slowQueries, shared.changeCount, shared.stopping, std::move(isWanted)),
      inputs(feeds, wake),
      slotHold(entry, inputs),
      generations(shared.state, storePrefix.value_or(shared.storePrefix), id),
      checkpoints(id) {
  activity.setName(std::to_string(id));
}

bool Context::load() {
  const std::optional<std::string> text = entry.read();
  if (!text) return false;
  activity.setName(record().name);
  // Its group does the rest.
  if (!isJoint && !record().group.empty()) return true;
  relayed.clear();
  if (text->empty()) {
    replan(*this);
    return true;
  }
  generations.keepOnly(record().generation);
  if (!compiled_ || !compiled_->belongsTo(record()))
    compiled_ = std::make_unique<CompiledPlan>(*text, record(), resources.compiler, resources.locale);
  compiled_->leaveOut({});
  slotHold.configure(compiled_->recovery().livesInServer(), record().isBehind);
  if (record().needsNewSink && !record().needsPlanning()) {
    entry.renewSink(delta::canWiden(plan()), [&](pg::Connection& connection) {
      if (!record().replaces) sink::installSink(connection, entry.id(), record().table, plan());
      sink::installServerFunctions(connection, entry.id(), record().table, plan());
    });
  }
  return true;
}

bool Context::loadPart(const std::string& plan) {
  if (!entry.read()) return false;
  isPart = true;
  compiled_ =
      std::make_unique<CompiledPlan>(plan, catalog::StreamRecord{.planDigest = catalog::digestOfPlan(plan)},
                                     resources.compiler, resources.locale);
  activity.setName(record().name);
  slotHold.configure(/*isNeeded=*/false, /*isBehind=*/true);
  return true;
}

bool Context::review(bool isAtRest, const std::function<void()>& wake) {
  const bool mayStall = slotHold.releaseIfStalled();
  if (isAtRest) return mayStall;
  state::Database& state = resources.state;
  const bool keepsLog = inputs.couldTrimPast(checkpoints.position());
  const CheckpointPolicy::Review review =
      checkpoints.review({.keepsLog = keepsLog,
                          .isDiskTight = keepsLog && inputs.logBytes() > state.freeBytes() / 4,
                          .isMemoryTight = state.memory().isWanted(checkpoints.cachedBytes())},
                         CheckpointPolicy::Clock::now());
  if (review.wakesStream) wake();
  return mayStall || review.needsAnother;
}

}  // namespace domino::stream
