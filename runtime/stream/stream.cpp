#include "runtime/stream/stream.h"

#include <fmt/core.h>

#include "ir/print.h"
#include "runtime/catalog/streams.h"
#include "runtime/system/units.h"

namespace domino::stream {

Stream::Stream(Resources& resources, catalog::StreamId id, const std::vector<feed::Feed*>& feeds,
               const std::function<void(bool isUrgent)>& wake)
    : wakeAtOnce_(std::bind_front(wake, true)),
      mailbox_(wakeAtOnce_),
      context_(resources, id, feeds, std::bind_front(wake, false),
               [this] { return mailbox_.shouldInterrupt(); }),
      actions_(context_),
      lifecycle_(actions_, mailbox_),
      onStop_(resources.stopping, [this] { mailbox_.close(); }) {}

command::Reply Stream::execute(command::Command command) {
  std::future<command::Reply> reply = mailbox_.send(std::move(command));
  // The workers may all be waiting for the server, so the command brings a thread of its own.
  context_.resources.slowQueries.holdThread([&] { reply.wait(); });
  return reply.get();
}

std::string Stream::explain() {
  const auto stored = catalog::readStream(*context_.resources.catalog.acquire(), context_.entry.id());
  if (!stored) throw pg::Error("the stream was dropped", "42P01");
  if (stored->plan.empty()) throw pg::Error("the stream has no plan yet", "55000", "", "See domino.streams.");
  const delta::Plan plan = ir::planFromJson(stored->plan);
  command::Reply reply;
  // A backfill or a function that hangs would keep it waiting.
  if (!stored->record.isBuilding) {
    std::future<command::Reply> pending = mailbox_.send(command::Explain{stored->record.plannedRevision});
    if (pending.wait_for(std::chrono::seconds(2)) == std::future_status::ready) reply = pending.get();
  }
  const auto* figures = std::get_if<std::vector<OperatorFigures>>(&reply);
  if (!figures) return ir::print(plan) + "Rows and state are shown only while the stream is running.\n";
  return ir::print(plan, [&](delta::OperatorId id) {
    const auto& [rows, bytes] = figures->at(id);
    std::string note = rows ? fmt::format("rows: {}", *rows) : "";
    if (bytes > 0) note += fmt::format("{}holds: {}", note.empty() ? "" : ", ", formatSize(bytes));
    return note;
  });
}

bool Stream::review() {
  const bool mayStall = context_.slotHold.releaseIfStalled();
  if (lifecycle_.isAtRest()) return mayStall;
  state::Database& state = context_.resources.state;
  const bool keepsLog = context_.inputs.couldTrimPast(context_.checkpoints.position());
  const CheckpointPolicy::Review review = context_.checkpoints.review(
      {.keepsLog = keepsLog,
       .isDiskTight = keepsLog && context_.inputs.logBytes() > state.freeBytes() / 4,
       .isMemoryTight = state.memory().isTight()},
      Clock::now());
  if (review.wakesStream) wakeAtOnce_();
  return mayStall || review.needsAnother;
}

bool Stream::hasPassed(const feed::Position& marker) const {
  return lifecycle_.isAtRest() || feed::reaches(context_.inputs.reached(), marker);
}

server::Figures Stream::figures() const {
  server::Figures figures = context_.activity.figures();
  if (!context_.inputs.isCaughtUp()) figures.behindAt = context_.inputs.reached();
  return figures;
}

}  // namespace domino::stream
