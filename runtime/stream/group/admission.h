// How a stream comes into a group, or takes the place of a member.
//
// The parts that the group will newly need are computed first, while it goes on. Then one step takes the
// group, those parts and the stream to one position, and its commit makes the stream a member.
#pragma once

#include "runtime/stream/group/group.h"

namespace domino::stream {

class Admission {
 public:
  /// `entrant` is loaded, and in no group. Throws if it cannot be a member.
  Admission(std::shared_ptr<Group> group, Context& entrant);
  Admission(const Admission&) = delete;
  ~Admission();

  /// Whether some of the entrant's work will be a part's.
  bool sharesWork() const { return !wiring_.rootsOf(id_).empty(); }
  /// For a stream without rows. It gets those of its parts from copies of their state, where that exists.
  void admitNew(const Caller& caller);

  /// Call it before either of the next two.
  void computeParts();
  /// For a stream that is suspended, and has settled.
  void admit();
  using Writing = std::function<void(pg::Connection&)>;
  /// Writes the draft's step and calls `writeRest`, in one transaction, which it commits.
  using Switch = std::function<void(step::Step& step, const Writing& writeRest)>;
  /// `draft` has its whole result, and has been told how its step ends.
  void admitDraft(Runner& draft, const Switch& switchTo);

 private:
  Wiring wiringWithEntrant();
  JointRun::Unit unitOf(std::shared_ptr<Runner> runner);
  std::shared_ptr<Context> makePart(const Wiring::Part& part);
  /// Runs `work` in the group's turn. It is not tried again.
  void inTurn(const std::function<void()>& work);
  /// Leaves the group sealed, with the entrant in it.
  void sealWith(JointRun::Unit entrant);
  void retractReplaced();
  void commitEntry();
  void finish();

  const std::shared_ptr<Group> group_;
  const std::lock_guard<std::mutex> alone_;
  Context& entrant_;
  const StreamId id_;
  const StreamId replaced_;  ///< 0 unless it is a draft.
  bool isNew_ = false;
  Wiring wiring_;
  /// By their digests, the stores of the parts that the group has.
  std::map<uint64_t, std::string> stores_;
  std::list<JointRun::Unit> parts_;
};

}  // namespace domino::stream
