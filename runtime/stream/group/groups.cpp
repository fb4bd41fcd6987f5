#include "runtime/stream/group/groups.h"

#include "runtime/catalog/membership.h"

namespace domino::stream {

std::shared_ptr<Group> Groups::open(const std::string& name, feed::Feed& feed) {
  const std::vector<StreamId> members = catalog::membersOf(*resources_.catalog.acquire(), name);
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Running>& running = running_[name];
  if (running) return {running, running->group.get()};
  running = std::make_shared<Running>();
  running->task = std::make_unique<scheduler::WorkerPool::Task>(workers_, [this, self = running.get()] {
    const Next next = self->group->step();
    ++resources_.changeCount;
    onStep_();
    return next;
  });
  running->group = std::make_unique<Group>(resources_, name, members, std::vector{&feed},
                                           [this, task = running->task.get()](bool isUrgent) {
                                             ++resources_.changeCount;
                                             task->wake(isUrgent);
                                           });
  running->task->start();
  return {running, running->group.get()};
}

std::shared_ptr<Group> Groups::of(StreamId id) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, running] : running_) {
    if (running->group->has(id)) return {running, running->group.get()};
  }
  return nullptr;
}

}  // namespace domino::stream
