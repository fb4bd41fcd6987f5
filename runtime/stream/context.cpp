#include "runtime/stream/context.h"

#include "ir/succession.h"
#include "runtime/sink/install.h"
#include "runtime/stream/planning.h"

namespace domino::stream {

Context::Context(Resources& shared, catalog::StreamId id, const std::vector<feed::Feed*>& feeds,
                 const std::function<void()>& wake, std::function<bool()> isWanted)
    : resources(shared),
      entry(shared.catalog, id),
      activity(shared.slowQueries, shared.changeCount, shared.stopping, std::move(isWanted)),
      inputs(feeds, wake),
      slotHold(entry, inputs),
      generations(shared.state, shared.storePrefix, id),
      checkpoints(id) {
  activity.setName(std::to_string(id));
}

bool Context::load() {
  const std::optional<std::string> text = entry.read();
  if (!text) return false;
  activity.setName(record().name);
  if (text->empty()) {
    replan(*this);
    return true;
  }
  generations.keepOnly(record().generation);
  if (!compiled_ || !compiled_->belongsTo(record()))
    compiled_ = std::make_unique<CompiledPlan>(*text, record(), resources.compiler, resources.locale);
  slotHold.configure(compiled_->recovery().livesInServer(), record().isBehind);
  if (record().needsNewSink && !record().needsPlanning()) {
    entry.renewSink(delta::canWiden(plan()), [&](pg::Connection& connection) {
      if (!record().replaces) sink::installSink(connection, entry.id(), record().table, plan());
      sink::installServerFunctions(connection, entry.id(), record().table, plan());
    });
  }
  return true;
}

}  // namespace domino::stream
