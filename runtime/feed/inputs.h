// One stream's subscriptions: one to a feed of each source that it reads.
#pragma once

#include <list>

#include "runtime/catalog/record.h"
#include "runtime/feed/feed.h"

namespace domino::feed {

using catalog::Position;

struct Input {
  Input(Feed& from, std::function<void()> wake) : feed(from), subscription(from, std::move(wake)) {}

  Feed& feed;
  Feed::Subscription subscription;
};

/// Each call does for all of them what Feed or Subscription does for one. Any thread may use it.
class Inputs {
 public:
  Inputs(const std::vector<Feed*>& feeds, const std::function<void()>& wake);

  std::list<Input>& all() { return inputs_; }

  /// The oldest place that the TLogs still have.
  Position logBegin() const;
  Position end() const;
  Position awaitPresent(const std::function<void()>& poll);
  bool isBacklogged() const;
  bool couldTrimPast(const Position& position) const;
  uint64_t logBytes() const;

  Position reached() const;
  bool isCaughtUp() const;
  /// With no position, at the very beginning.
  void stand(const Position& position = {});
  /// With no position, it keeps nothing.
  void pin(const Position& position = {});
  void holdSlots(bool hold);

 private:
  Position each(const std::function<Lsn(const Input&)>& place) const;

  std::list<Input> inputs_;
};

}  // namespace domino::feed
