// How far one dataflow has read one feed.
#pragma once

#include "runtime/feed/inputs.h"
#include "runtime/feed/intake.h"

namespace domino::feed {

/// After any exception it must be discarded, with its dataflow.
class Cursor {
 public:
  struct Start {
    Layouts layouts;
    Lsn position;
    /// The stream's table already has the result of the changes up to here.
    Lsn replayUntil = 0;
  };
  /// `view` is the stream's query.
  Cursor(Input& input, const delta::Plan& plan, Oid view, dataflow::Dataflow& dataflow, Start start);
  Cursor(const Cursor&) = delete;

  Feed& feed() const { return input_.feed; }
  Intake& intake() { return intake_; }
  const Intake& intake() const { return intake_; }
  Lsn position() const { return position_; }
  bool isReplaying() const { return position_ < replayUntil_; }
  /// Whether changes of its tables wake the stream.
  bool isSubscribed() const { return isSubscribed_; }

  /// Applies the changes up to a position, or some of them if the deadline passes. A replay ends it early.
  void apply(Lsn to, Intake::Deadline deadline);
  /// Tells the feed that nothing before the position is left to do.
  void confirm(Lsn position, bool layoutChanged);

 private:
  void watchForUnannouncedPartitions();

  Input& input_;
  const delta::Plan& plan_;
  const Oid view_;
  Intake intake_;
  Lsn position_;
  const Lsn replayUntil_;
  bool isSubscribed_ = false;
  /// Stands for the tables that may be partitions of which it was not told.
  std::optional<Oid> wildcard_;
};

}  // namespace domino::feed
