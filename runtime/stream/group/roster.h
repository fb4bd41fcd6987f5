// The members of a group and their shared parts, as they last from one run to the next.
#pragma once

#include <mutex>

#include "runtime/stream/group/wiring.h"
#include "runtime/stream/server_actions.h"

namespace domino::stream {

struct Member {
  explicit Member(std::shared_ptr<Context> own) : context(std::move(own)), actions(*context) {}

  const catalog::StreamRecord& record() const { return context->record(); }

  const std::shared_ptr<Context> context;
  ServerActions actions;
  /// Set while it needs a repair.
  std::optional<Damage> damage;
  /// That is a drift, which the catalog has yet to count.
  bool hasDrifted = false;
  /// What RESUME has accepted.
  Caller caller;
};

/// What begins the ids of the stores of a group's parts.
std::string partsPrefix(const Resources& resources, const std::string& group);

/// The thread that holds the group may use it, and any thread contexts() and the two that make a context.
class Roster {
 public:
  struct Setting {
    Resources& resources;
    std::vector<feed::Feed*> feeds;
    std::function<void()> wake;
    std::function<bool()> isWanted;
  };
  Roster(std::string name, Setting setting) : name_(std::move(name)), setting_(std::move(setting)) {}

  const std::string& name() const { return name_; }
  Resources& resources() const { return setting_.resources; }

  /// Takes a stream on, which keeps the TLog for it. The next load() lets it go unless it is a member then.
  Member& enrol(StreamId id);
  /// Reads who the members are, and their records. Before each, it sets `culprit`.
  void load(StreamId& culprit);
  std::map<StreamId, Member>& members() { return members_; }
  /// A member that is paused or failed, if there is one but `except`.
  Member* holder(StreamId except = 0);
  /// Of the members that have plans, without `except`.
  std::vector<Context*> planned(StreamId except = 0);

  std::shared_ptr<Context> makeMember(StreamId id) const;
  /// `isWanted` interrupts its work; by default, what interrupts the group's does.
  std::shared_ptr<Context> makePart(const Wiring::Part& part, std::function<bool()> isWanted = {}) const;

  struct Listed {
    std::shared_ptr<Context> context;
    std::set<StreamId> users;  ///< Empty for a member.
  };
  std::vector<Listed> contexts() const;
  void setParts(std::vector<Listed> parts);

 private:
  const std::string name_;
  const Setting setting_;
  mutable std::mutex mutex_;
  std::map<StreamId, Member> members_;
  std::vector<Listed> parts_;
};

}  // namespace domino::stream
