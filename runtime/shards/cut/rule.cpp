#include "runtime/shards/cut/rule.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <utility>

namespace domino::shards {
namespace {

using Kind = Transaction::Kind;

/// The group of the node that decides a part. Nothing unless Citus has prepared it.
std::optional<int> deciderOf(std::string_view gid) {
  constexpr std::string_view kPrefix = "citus_";
  int group = 0;
  if (!gid.starts_with(kPrefix) ||
      std::from_chars(gid.data() + kPrefix.size(), gid.data() + gid.size(), group).ec != std::errc{})
    return std::nullopt;
  return group;
}

class Chooser {
 public:
  Chooser(const Backlogs& backlogs, Round known) : backlogs_(backlogs), known_(known) {
    for (const auto& [group, backlog] : backlogs) {
      ends_[group] = backlog->transactions.size();
      for (size_t index = 0; index < ends_[group]; ++index) note({group, index});
    }
  }

  Choice choose() && {
    while (shorten()) continue;
    for (const auto& [group, end] : ends_) {
      advance(group, end);
      if (end < backlogs_.at(group)->transactions.size()) choice_.waiting.push_back({group, end});
    }
    return std::move(choice_);
  }

 private:
  /// What has been read of one prepared transaction.
  struct Part {
    std::optional<Place> prepare;
    std::optional<Place> decision;
    bool isFinished = false;
  };

  const Transaction& at(Place place) const { return backlogs_.at(place.group)->transactions[place.index]; }
  Part& partAt(Place place) { return parts_[{place.group, at(place).gid}]; }
  bool isInside(Place place) const { return place.index < ends_.at(place.group); }

  void note(Place place) {
    const Transaction& one = at(place);
    for (const Transaction::Part& part : one.parts) parts_[{part.group, part.gid}].decision = place;
    if (one.kind == Kind::Prepare) partAt(place).prepare = place;
    if (one.kind == Kind::CommitPrepared) partAt(place).isFinished = true;
  }

  /// Whether all that the node had written when the transaction was read has been read too.
  bool hasShownAll(int group, const Transaction& one) const {
    const auto found = backlogs_.find(group);
    return (found == backlogs_.end() ? known_ : found->second->round) > one.round;
  }

  bool mustWait(Place place) {
    const Transaction& one = at(place);
    if (one.isHeld) return true;
    if (one.kind == Kind::CommitPrepared) {
      const Part& part = partAt(place);
      const std::optional<int> decider = deciderOf(one.gid);
      if (!part.prepare || !decider) return false;
      return part.decision ? !isInside(*part.decision) : !hasShownAll(*decider, one);
    }
    // A part that changed nothing may never be decoded.
    return std::ranges::any_of(one.parts, [&](const Transaction::Part& listed) {
      const Part& part = parts_.at({listed.group, listed.gid});
      return part.prepare ? !isInside(*part.prepare) : !part.isFinished && !hasShownAll(listed.group, one);
    });
  }

  bool shorten() {
    bool isShorter = false;
    for (auto& [group, end] : ends_) {
      size_t index = 0;
      while (index < end && !mustWait({group, index})) ++index;
      isShorter |= std::exchange(end, index) != index;
    }
    return isShorter;
  }

  std::vector<Place> wholeOf(Place decision) const {
    std::vector<Place> whole{decision};
    for (const Transaction::Part& listed : at(decision).parts) {
      if (const auto prepare = parts_.at({listed.group, listed.gid}).prepare) whole.push_back(*prepare);
    }
    return whole;
  }
  bool isOrdered(const std::vector<Place>& whole) const {
    return std::ranges::any_of(whole, [&](Place place) { return at(place).isOrdered; });
  }

  void advance(int group, size_t end) {
    for (size_t& next = next_[group]; next < end;) visit({group, next++});
  }

  // A part holds its rows' locks from its PREPARE until it is committed, so it may stand anywhere between.
  void visit(Place place) {
    const Kind kind = at(place).kind;
    if (kind == Kind::Commit) return isOrdered(wholeOf(place)) ? takeWhole(place) : take({place});
    const Part& part = partAt(place);
    const bool isDecided = part.decision && isInside(*part.decision);
    if (kind == Kind::Prepare) {
      if (isDecided && !isOrdered(wholeOf(*part.decision))) take({place});
      return;
    }
    if (part.prepare && kind == Kind::RollbackPrepared) choice_.taken.push_back(*part.prepare);
    if (part.prepare && kind == Kind::CommitPrepared && !done_.contains(*part.prepare))
      isDecided ? takeWhole(*part.decision) : take({*part.prepare});
    take({place});
  }

  // All that precedes a part was written before the decision, so this never comes round to itself.
  void takeWhole(Place decision) {
    const std::vector<Place> whole = wholeOf(decision);
    for (const Place place : whole) advance(place.group, place.index);
    if (!done_.contains(decision)) take(whole);
  }

  void take(const std::vector<Place>& step) {
    done_.insert(step.begin(), step.end());
    choice_.taken.insert(choice_.taken.end(), step.begin(), step.end());
    choice_.steps.push_back(step);
  }

  const Backlogs& backlogs_;
  const Round known_;
  std::map<std::pair<int, std::string_view>, Part> parts_;
  std::map<int, size_t> ends_;
  std::map<int, size_t> next_;
  std::set<Place> done_;
  Choice choice_;
};

}  // namespace

Choice chooseCut(const Backlogs& backlogs, Round known) {
  return Chooser(backlogs, known).choose();
}

}  // namespace domino::shards
