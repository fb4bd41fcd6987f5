// The stream groups that run for one database.
#pragma once

#include "runtime/scheduler/worker_pool.h"
#include "runtime/stream/group/group.h"

namespace domino::stream {

/// Any thread may use it. It must outlive the pointers that it gives.
class Groups {
 public:
  /// `onStep` is called after each step of a group.
  Groups(Resources& resources, scheduler::WorkerPool& workers, std::function<void()> onStep)
      : resources_(resources), workers_(workers), onStep_(std::move(onStep)) {}

  /// Starts the group, unless it runs.
  std::shared_ptr<Group> open(const std::string& name, feed::Feed& feed);
  /// Null if the stream is in none.
  std::shared_ptr<Group> of(StreamId id) const;

 private:
  struct Running {
    ~Running() { task->close(); }

    std::unique_ptr<scheduler::WorkerPool::Task> task;
    std::unique_ptr<Group> group;
  };

  Resources& resources_;
  scheduler::WorkerPool& workers_;
  const std::function<void()> onStep_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Running>> running_;
};

}  // namespace domino::stream
