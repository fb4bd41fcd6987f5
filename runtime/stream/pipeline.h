// One generation of a stream's state, open: from a cursor in each feed, through the dataflow, to sealed
// steps.
#pragma once

#include "runtime/feed/cursor.h"
#include "runtime/sink/server_function.h"
#include "runtime/state/store.h"
#include "runtime/step/collector.h"
#include "runtime/stream/context.h"

namespace domino::stream {

using feed::Position;

/// Whether the feeds have the changes that follow the checkpoint of a table that stands at that position.
bool isContinued(const Checkpoint& checkpoint, feed::Inputs& inputs, const Position& table);

/// After any exception it must be discarded: the next one starts from the last checkpoint.
class Pipeline {
 public:
  Pipeline(Context& context, int64_t generation);

  /// Goes on from the checkpoint. Gives false if there is none, or the TLog and the table do not continue it.
  bool resume();
  /// Whether the checkpoint holds exactly the state behind the table's rows, whatever the TLog has.
  bool checkpointMatchesTable() const;
  /// Takes a source's changes from a position on, whatever the checkpoint says.
  feed::Cursor& begin(feed::Input& input, feed::Cursor::Start start);

  dataflow::Dataflow& dataflow() { return dataflow_; }
  step::Collector& output() { return output_; }
  step::Turns::Place& place() { return place_; }
  state::Store& store() { return store_; }
  std::map<feed::SourceId, feed::Cursor>& cursors() { return cursors_; }

  int64_t generation() const { return generation_; }
  /// Of the checkpoint that it was opened at.
  Checkpoint::Joint joint() const { return stored_ ? stored_->joint : Checkpoint::Joint{}; }

  Position position() const;
  /// As in catalog::Advance.
  int64_t lastCommit() const;
  /// It has the changes up to that time in another way than from its cursors.
  void noteCommit(int64_t time) { lastCommit_ = time; }
  /// Whether the table is ahead of the state, which is computed again without output.
  bool isReplaying() const;
  /// Of the changes that are applied and not sealed.
  uint64_t unsealedRows() const;
  /// Those, and the sealed step's until it is acknowledged.
  feed::Spans uncommitted() const;

  /// Applies the changes up to a position, or some of them if the deadline passes.
  void apply(const Position& to, feed::Intake::Deadline deadline = std::nullopt);
  /// Changes for a Source that takes none from the WAL.
  void take(delta::OperatorId source, const kernel::Batch& batch);
  /// Ends any replay at once, and gives its output, which the table has already.
  step::Changes replayWithOutput();
  /// Completes the output. Throws server::RowFault and server::Drift.
  void flush();

  struct Sealing {
    std::optional<catalog::Advance::Outcome> outcome;
    bool acceptsLatePartitions = false;
  };
  /// Ends the step at the present position, which is past any replay. The step before must be acknowledged.
  step::Step seal(Sealing sealing);
  /// The table has the step. Unless it `wasWritten`, it had no changes, and the catalog has not moved.
  /// Gives the number of rows that it took in.
  uint64_t acknowledge(const step::Step& step, bool wasWritten);

  /// Call it only with nothing uncommitted. During a replay it does nothing.
  void checkpoint(const Checkpoint::Joint& joint = {});
  /// The checkpoint of a new generation, which must be durable before the commit that names it.
  void checkpointAhead();

 private:
  std::vector<dataflow::ServerAnswer> callServer(delta::OperatorId call,
                                                 std::span<const kernel::Bytes> arguments);
  void poll();
  void showStateBytes();
  void readEnumLabels();
  void replay(const Position& to, feed::Intake::Deadline deadline);
  void save(const Position& table, const Checkpoint::Joint& joint = {});

  Context& context_;
  const int64_t generation_;
  /// The same database, with this pipeline's use of the disk counted apart.
  state::Database account_;
  state::Store store_;
  /// Nothing unless the plan can use it.
  const std::optional<Checkpoint> stored_;
  step::Turns::Place place_{context_.resources.turns};
  const uint32_t lanes_;
  std::map<delta::OperatorId, sink::ServerFunction> serverFunctions_;
  step::Collector output_;
  dataflow::Dataflow dataflow_;
  std::map<feed::SourceId, feed::Cursor> cursors_;
  /// What the sealed step took from each source.
  std::map<feed::SourceId, feed::Intake::Tally> sealed_;
  int64_t lastCommit_ = 0;
  uint64_t takenRows_ = 0;  ///< By take(), since the last step.
  /// The table's position is known to be flushed up to here.
  Position flushed_;
};

}  // namespace domino::stream
