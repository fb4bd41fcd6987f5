#include "runtime/statements/grouping.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/print.h"
#include "ir/sharing/sharing.h"
#include "runtime/catalog/membership.h"

namespace domino::statements {
namespace {

constexpr int64_t kLargeJoinRows = 100'000;

bool hasJoin(const delta::SharedPart& part) {
  return std::ranges::any_of(part.plan.operators, [](const delta::Operator& op) {
    return std::holds_alternative<delta::Join>(op.node);
  });
}

}  // namespace

void checkGroup(const Context& context, pg::Connection& connection, const std::string& group,
                bool isDedicated) {
  if (group.empty()) return;
  if (isDedicated) {
    throw pg::Error("a version 1 stream cannot be in a stream group", "0A000", "",
                    "It has a slot and a worker to itself. Create it with domino.default_version = 2.");
  }
  // A member can stop the others.
  for (const StreamId id : catalog::membersOf(connection, group)) {
    if (const auto member = catalog::findStream(connection, id))
      requireOwner(context, connection, member->table, fmt::format("{} to join its group", member->name));
  }
}

void setGroup(const Context& context, const Target& target, const std::string& group) {
  const std::shared_ptr<stream::Stream> stream = context.registry.open(target.id, target.isDedicated);
  const std::shared_ptr<stream::Group> present = stream->group();
  if ((present ? present->name() : "") == group) return;
  context.transact([&](pg::Connection& connection) {
    checkGroup(context, connection, group, target.isDedicated);
    const auto stored = catalog::readStream(connection, target.id);
    if (group.empty() || !stored || stored->record.state == catalog::State::Running) return;
    throw pg::Error(fmt::format("stream {} is {}, so it cannot join a group", stored->record.name,
                                catalog::nameOf(stored->record.state)),
                    "55000", "", "Go on with ALTER STREAM ... RESUME first.");
  });
  stream->leaveGroup();
  if (!group.empty()) hidingValues(context, target, [&] { stream->join(group); });
}

std::optional<std::string> repeatedJoinNotice(pg::Connection& connection, StreamId id,
                                              const delta::Plan& plan, const std::string& group) {
  std::optional<std::string> notice;
  for (const StreamId other : catalog::streamsWithSameTables(connection, id, kLargeJoinRows)) {
    const auto stored = catalog::readStream(connection, other);
    if (!stored) continue;
    const delta::Plan theirs = ir::planFromJson(stored->plan);
    if (std::ranges::none_of(delta::findSharedParts({&theirs, &plan}), hasJoin)) continue;
    if (!group.empty() && stored->record.group == group) return std::nullopt;
    if (!notice)
      notice = fmt::format(
          "stream {} already keeps a large join that this one repeats; with the same "
          "stream_group, they would compute and store it once",
          stored->record.name);
    if (group.empty()) break;
  }
  return notice;
}

}  // namespace domino::statements
