// One stream, as the service and the statements see it.
#pragma once

#include "runtime/stream/group/groups.h"
#include "runtime/stream/lifecycle/lifecycle.h"
#include "runtime/stream/profile.h"
#include "runtime/stream/server_actions.h"

namespace domino::stream {

class Stream {
 public:
  /// It has one feed for each of its sources. `wake` asks for a step, and may be called under a feed's lock.
  Stream(Resources& resources, Groups& groups, catalog::StreamId id, const std::vector<feed::Feed*>& feeds,
         const std::function<void(bool isUrgent)>& wake);

  /// For its worker. It never throws.
  Next step() { return lifecycle_.step(); }
  /// In place of any step: takes what it may from a TLog that is about to be emptied, and makes a checkpoint.
  void saveBeforeGap() { actions_.saveBeforeGap(); }

  // Any thread may call the rest.

  /// Waits until the command has succeeded, or throws what it has failed with: Interrupted if the service
  /// stops.
  command::Reply execute(command::Command command);
  /// Its record in the catalog has changed.
  void reload();
  /// Null unless it is in one.
  std::shared_ptr<Group> group() const { return groups_.of(id()); }
  std::shared_ptr<Group> openGroup(const std::string& name);
  /// It must be in none. The members go on until its first step with them.
  void join(const std::string& name);
  void leaveGroup();
  Profile profile();

  /// Keeps the stream from working for as long as it lives.
  class Suspension {
   public:
    explicit Suspension(std::shared_ptr<Stream> stream);
    Suspension(const Suspension&) = delete;
    ~Suspension() { group_ ? group_->unsuspend() : stream_->mailbox_.unsuspend(); }

   private:
    const std::shared_ptr<Stream> stream_;
    const std::shared_ptr<Group> group_;
  };

  /// Wakes the stream if it is due for a checkpoint, or should free its cache. Call it every second or so.
  /// If it gives false, that can wait until some stream works, a TLog grows or memory is tight.
  bool review();
  /// Whether domino.sync need not wait for it any longer.
  bool hasPassed(const feed::Position& marker) const;
  server::Figures figures() const;

 private:
  catalog::StreamId id() const { return context_.entry.id(); }
  command::Reply executeAlone(command::Command command);

  Groups& groups_;
  const std::function<void()> wakeAtOnce_;
  Mailbox mailbox_;
  Context context_;
  ServerActions actions_;
  Lifecycle lifecycle_;
  const std::stop_callback<std::function<void()>> onStop_;
};

}  // namespace domino::stream
