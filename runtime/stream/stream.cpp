#include "runtime/stream/stream.h"

#include "ir/print.h"
#include "runtime/catalog/streams.h"
#include "runtime/server/errors.h"
#include "runtime/stream/group/admission.h"
#include "runtime/stream/rebuild.h"

namespace domino::stream {

Stream::Stream(Resources& resources, Groups& groups, catalog::StreamId id,
               const std::vector<feed::Feed*>& feeds, const std::function<void(bool isUrgent)>& wake)
    : groups_(groups),
      wakeAtOnce_(std::bind_front(wake, true)),
      mailbox_(wakeAtOnce_),
      context_(resources, id, feeds, std::bind_front(wake, false),
               [this] { return mailbox_.shouldInterrupt(); }),
      actions_(context_),
      lifecycle_(actions_, mailbox_),
      onStop_(resources.stopping, [this] { mailbox_.close(); }) {}

Stream::Suspension::Suspension(std::shared_ptr<Stream> stream)
    : stream_(std::move(stream)), group_(stream_->group()) {
  group_ ? group_->execute(stream_->id(), command::Suspend{}) : stream_->executeAlone(command::Suspend{});
}

command::Reply Stream::execute(command::Command command) {
  const std::shared_ptr<Group> own = group();
  // A draft may be known to its group before it hears that it has the table.
  if (!own || std::holds_alternative<command::Replace>(command)) return executeAlone(std::move(command));
  return own->execute(id(), command);
}

void Stream::reload() {
  if (const std::shared_ptr<Group> own = group()) return own->reload();
  mailbox_.send(command::Reload{});
}

std::shared_ptr<Group> Stream::openGroup(const std::string& name) {
  return groups_.open(name, context_.inputs.all().front().feed);
}

void Stream::join(const std::string& name) {
  const std::shared_ptr<Group> joined = openGroup(name);
  const std::shared_ptr<Context> entrant = joined->makeMember(id());
  if (!entrant->load()) throw server::StreamDropped();
  Admission admission(joined, *entrant);
  admission.computeParts();
  {
    const Suspension suspension(std::shared_ptr<Stream>(std::shared_ptr<void>(), this));
    executeAlone(command::Settle{});
    againIfDiverged([&] { admission.admit(); });
  }
  executeAlone(command::Reload{});
}

void Stream::leaveGroup() {
  const std::shared_ptr<Group> own = group();
  if (!own) return;
  // The group keeps the TLog for it no longer.
  context_.inputs.pin(context_.inputs.logBegin());
  own->dismiss(id());
  executeAlone(command::Reload{});
}

command::Reply Stream::executeAlone(command::Command command) {
  std::future<command::Reply> reply = mailbox_.send(std::move(command));
  // The workers may all be waiting for the server, so the command brings a thread of its own.
  context_.resources.slowQueries.holdThread([&] { reply.wait(); });
  return reply.get();
}

Profile Stream::profile() {
  const auto stored = catalog::readStream(*context_.resources.catalog.acquire(), context_.entry.id());
  if (!stored) throw server::StreamDropped();
  if (stored->plan.empty()) throw pg::Error("the stream has no plan yet", "55000", "", "See domino.streams.");
  Profile profile{ir::planFromJson(stored->plan)};
  command::Reply reply;
  // A backfill or a function that hangs would keep it waiting.
  const command::Explain request{stored->record.plannedRevision};
  if (const std::shared_ptr<Group> own = group()) {
    reply = own->execute(id(), request);
    profile.sharing = own->sharing(id());
  } else if (!stored->record.isBuilding) {
    std::future<command::Reply> pending = mailbox_.send(request);
    if (pending.wait_for(std::chrono::seconds(2)) == std::future_status::ready) reply = pending.get();
  }
  if (auto* figures = std::get_if<std::vector<OperatorFigures>>(&reply))
    profile.figures = std::move(*figures);
  return profile;
}

bool Stream::review() {
  if (const std::shared_ptr<Group> own = group()) return own->review();
  return context_.review(lifecycle_.isAtRest(), wakeAtOnce_);
}

bool Stream::hasPassed(const feed::Position& marker) const {
  if (const std::shared_ptr<Group> own = group()) return own->hasPassed(marker);
  return lifecycle_.isAtRest() || feed::reaches(context_.inputs.reached(), marker);
}

server::Figures Stream::figures() const {
  if (const std::shared_ptr<Group> own = group()) return own->figures(id());
  server::Figures figures = context_.activity.figures();
  if (!context_.inputs.isCaughtUp()) figures.behindAt = context_.inputs.reached();
  return figures;
}

}  // namespace domino::stream
