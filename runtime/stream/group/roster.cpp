#include "runtime/stream/group/roster.h"

#include <algorithm>

#include "runtime/catalog/membership.h"
#include "runtime/catalog/streams.h"
#include "runtime/server/errors.h"
#include "runtime/sink/objects.h"
#include "runtime/system/retry.h"

namespace domino::stream {

std::string partsPrefix(const Resources& resources, const std::string& group) {
  return resources.storePrefix + "group " + sink::fingerprint(group) + "/";
}

std::shared_ptr<Context> Roster::makeMember(StreamId id) const {
  auto context = std::make_shared<Context>(resources(), id, setting_.feeds, setting_.wake, setting_.isWanted);
  context->isJoint = true;
  context->inputs.pin(context->inputs.logBegin());
  return context;
}

std::shared_ptr<Context> Roster::makePart(const Wiring::Part& part, std::function<bool()> isWanted) const {
  if (!isWanted) isWanted = setting_.isWanted;
  auto context =
      std::make_shared<Context>(resources(), part.links.front().reader, setting_.feeds, setting_.wake,
                                std::move(isWanted), partsPrefix(resources(), name_));
  context->isJoint = true;
  context->inputs.pin(context->inputs.logBegin());
  if (!context->loadPart(part.plan)) throw TryAgain("the end of a change of its group");
  return context;
}

Member& Roster::enrol(StreamId id) {
  if (const auto found = members_.find(id); found != members_.end()) return found->second;
  std::shared_ptr<Context> context = makeMember(id);
  const std::lock_guard lock(mutex_);
  return members_.try_emplace(id, std::move(context)).first->second;
}

void Roster::load(StreamId& culprit) {
  const std::vector<StreamId> ids = catalog::membersOf(*resources().catalog.acquire(), name_);
  std::set<StreamId> present;
  for (const StreamId id : ids) {
    culprit = id;
    Member& member = enrol(id);
    if (!member.context->entry.read()) continue;
    // The plan of one that has failed may be what is wrong with it.
    if (member.record().state == catalog::State::Failed && !member.context->isLoaded()) {
      try {
        member.actions.load();
      } catch (const pg::Error& error) {
        if (server::isTransient(error)) throw;
      }
    } else if (!member.actions.load()) {
      continue;
    }
    member.context->activity.setName(member.record().name);
    present.insert(id);
  }
  culprit = 0;
  for (auto& [id, member] : members_) {
    if (!present.contains(id) && !catalog::hasStream(*resources().catalog.acquire(), id))
      member.actions.dropState();
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(members_, [&](const auto& entry) { return !present.contains(entry.first); });
}

Member* Roster::holder(StreamId except) {
  for (auto& [id, member] : members_) {
    if (id != except && member.record().state != catalog::State::Running) return &member;
  }
  return nullptr;
}

std::vector<Context*> Roster::planned(StreamId except) {
  std::vector<Context*> contexts;
  for (auto& [id, member] : members_) {
    if (id != except && member.context->isLoaded()) contexts.push_back(member.context.get());
  }
  return contexts;
}

std::vector<Roster::Listed> Roster::contexts() const {
  const std::lock_guard lock(mutex_);
  std::vector<Listed> all = parts_;
  for (const auto& [id, member] : members_) all.push_back({member.context});
  return all;
}

void Roster::setParts(std::vector<Listed> parts) {
  const std::lock_guard lock(mutex_);
  parts_.swap(parts);
}

}  // namespace domino::stream
