// The open state of a group: it takes all its dataflows to one position, and commits them as one step.
#pragma once

#include <list>

#include "runtime/stream/group/wiring.h"
#include "runtime/stream/runner.h"

namespace domino::stream {

/// After any exception it must be discarded.
class JointRun {
 public:
  /// A member, or a shared part.
  struct Unit {
    std::shared_ptr<Context> context;
    std::shared_ptr<Runner> runner;
    std::vector<Wiring::Link> links;
    uint64_t part = 0;  ///< Its digest, if it is one.
    std::optional<step::Step> step;
    Clock::duration spent{};  ///< On that step.
  };

  /// Before it works for a member, it sets `culprit` to it. For a part, that is its first user.
  explicit JointRun(StreamId& culprit) : culprit_(culprit) {}

  /// Each must come after those that it reads.
  std::list<Unit>& units() { return units_; }
  /// Null unless it is a member.
  Unit* find(StreamId id);

  /// Brings the units, which all go on from checkpoints, to where the tables are.
  void replay();
  /// Gives changes of a unit's result to those that read it.
  void relay(Unit& unit, state::NetBuffer& rows);
  /// Where the next step should end, which is `end` unless that is far.
  Position nextStop(const Position& end) const;
  /// Applies the changes up to a position. Nothing may be sealed.
  void seal(const Position& to);
  bool isSealed() const { return isSealed_; }
  /// Gives false if a table is locked. The step can then be tried again.
  bool commit();
  /// The two halves of commit(), for a transaction of the caller's, which itself writes the member `except`.
  void write(pg::Connection& connection, StreamId except);
  void acknowledge(bool wasWritten);
  /// Call it with nothing sealed. All get one stamp, by which they are later known to belong together.
  void checkpoint();

  Position position() const;
  feed::Spans uncommitted() const;
  bool isCaughtUp() const;

 private:
  template <typename Work>
  void forEachUnit(const Work& work) {
    for (Unit& unit : units_) {
      culprit_ = unit.context->entry.id();
      const Clock::time_point started = Clock::now();
      work(unit);
      unit.spent += Clock::now() - started;
    }
  }
  void levelClocks();

  StreamId& culprit_;
  std::list<Unit> units_;
  bool isSealed_ = false;
};

}  // namespace domino::stream
