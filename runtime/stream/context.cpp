#include "runtime/stream/context.h"

#include "runtime/sink/install.h"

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
  generations.keepOnly(record().generation);
  if (!compiled_ || !compiled_->belongsTo(record()))
    compiled_ = std::make_unique<CompiledPlan>(*text, record(), resources.compiler, resources.locale);
  slotHold.configure(compiled_->recovery().method == delta::Recovery::Method::Restore, record().isBehind);
  if (record().needsNewSink && !record().needsPlanning()) {
    entry.renewSink([&](pg::Connection& connection) {
      sink::installSink(connection, entry.id(), record().table, plan());
      sink::installServerFunctions(connection, entry.id(), record().table, plan());
    });
  }
  return true;
}

}  // namespace domino::stream
