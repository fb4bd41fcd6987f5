#include "runtime/stream/pipeline.h"

#include <algorithm>

#include "ir/distribution.h"
#include "runtime/server/errors.h"

namespace domino::stream {
namespace {

/// Each lane hashes every row to find its own, so more would gain little.
constexpr uint32_t kMostLanes = 8;

uint32_t lanesOfNewState(const Context& context) {
  const bool splits = !context.record().isDedicated && delta::distributionOf(context.plan());
  return splits ? std::min(context.resources.workers, kMostLanes) : 1;
}

std::optional<Checkpoint> usableCheckpoint(const state::Store& store, const CompiledPlan& plan) {
  std::optional<Checkpoint> stored = parseCheckpoint(store.metadata());
  return stored && plan.canUse(*stored) ? stored : std::nullopt;
}

/// Whether the feed has the changes that follow the checkpoint, in the history that the table is in.
bool continues(feed::Feed& feed, const Checkpoint::Source& stored, pg::Lsn table) {
  const feed::Lineage& lineage = feed.lineage();
  // The table's position is in the server's history by definition, and so is all before it.
  const bool isSameHistory =
      stored.log == lineage.log || (stored.epoch == lineage.epoch && stored.position <= table);
  const bool fitsTable = stored.tablePosition == table || stored.position <= table;
  return isSameHistory && fitsTable && stored.position >= feed.log().begin();
}

}  // namespace

bool isContinued(const Checkpoint& checkpoint, feed::Inputs& inputs, const Position& table) {
  return std::ranges::all_of(inputs.all(), [&](feed::Input& input) {
    const auto stored = checkpoint.sources.find(input.feed.source());
    return stored != checkpoint.sources.end() &&
           continues(input.feed, stored->second, table.at(stored->first));
  });
}

Pipeline::Pipeline(Context& context, int64_t generation)
    : context_(context),
      generation_(generation),
      account_(context.resources.state.account()),
      store_(account_, context.generations.open(generation)),
      stored_(usableCheckpoint(store_, context.compiled())),
      lanes_(stored_ ? stored_->lanes : lanesOfNewState(context)),
      output_(account_, context.compiled().recovery().mirrored,
              {std::bind_front(&Pipeline::callServer, this), std::bind_front(&Pipeline::poll, this)},
              context.isPart ? step::Changes::Netting::Never : step::Changes::Netting::IfRetracted),
      dataflow_(context.compiled().program(), context.compiled().stateIds(), store_, output_,
                {lanes_, context.resources.share}) {
  if (stored_) dataflow_.resumeClock(stored_->clock);
  readEnumLabels();
  context.compiled().checkZones(context.entry);
}

void Pipeline::poll() {
  context_.activity.poll();
  place_.awaitTurn(store_.diskReads(), [this] { context_.activity.poll(); });
}

void Pipeline::readEnumLabels() {
  for (const kernel::Oid type : dataflow_.enumTypes()) {
    const pg::Result rows = context_.resources.catalog.acquire()->prepared(
        "SELECT enumlabel FROM pg_enum WHERE enumtypid = $1 ORDER BY enumsortorder", {type});
    std::vector<std::string> labels;
    for (int row = 0; row < rows.rows(); ++row) labels.push_back(rows.text(row, 0));
    dataflow_.setEnumLabels(type, labels);
  }
}

std::vector<dataflow::ServerAnswer> Pipeline::callServer(delta::OperatorId call,
                                                         std::span<const kernel::Bytes> arguments) {
  place_.leave();
  const delta::Plan& plan = context_.plan();
  const sink::ServerFunction& function =
      serverFunctions_.try_emplace(call, context_.entry.id(), plan, call).first->second;
  std::vector<dataflow::ServerAnswer> answers;
  answers.reserve(arguments.size());
  context_.activity.ask(context_.resources.target, plan.settings.values,
                        "the server to compute " + std::get<delta::ServerCall>(plan.operators[call].node).sql,
                        [&](pg::Connection& connection) {
                          for (sink::Answer& answer : function.call(connection, arguments))
                            answers.push_back({std::move(answer.value), std::move(answer.error)});
                        });
  return answers;
}

bool Pipeline::checkpointMatchesTable() const {
  return stored_ && stored_->tablePosition() == context_.record().position();
}

bool Pipeline::resume() {
  if (!stored_ || stored_->revision != context_.record().plannedRevision) return false;
  const Position table = context_.record().position();
  if (!isContinued(*stored_, context_.inputs, table)) return false;
  context_.inputs.pin(stored_->position());
  for (feed::Input& input : context_.inputs.all()) {
    const Checkpoint::Source& stored = stored_->sources.at(input.feed.source());
    begin(input, {feed::parseLayouts(stored.layouts, context_.compiled().stateIds()), stored.position,
                  table.at(input.feed.source())})
        .confirm(stored.position, /*layoutChanged=*/true);
  }
  flushed_ = stored_->tablePosition();
  showStateBytes();
  return true;
}

feed::Cursor& Pipeline::begin(feed::Input& input, feed::Cursor::Start start) {
  cursors_.erase(input.feed.source());
  feed::Cursor& cursor = cursors_
                             .try_emplace(input.feed.source(), input, context_.plan(),
                                          context_.record().query, dataflow_, std::move(start))
                             .first->second;
  cursor.intake().bypass(context_.relayed);
  return cursor;
}

Position Pipeline::position() const {
  Position position;
  for (const auto& [source, cursor] : cursors_) position[source] = cursor.position();
  return position;
}

int64_t Pipeline::lastCommit() const {
  int64_t latest = lastCommit_;
  for (const auto& [source, cursor] : cursors_) latest = std::max(latest, cursor.intake().lastCommitTime());
  return latest;
}

bool Pipeline::isReplaying() const {
  return std::ranges::any_of(cursors_, [](const auto& entry) { return entry.second.isReplaying(); });
}

uint64_t Pipeline::unsealedRows() const {
  uint64_t rows = 0;
  for (const auto& [source, cursor] : cursors_) rows += cursor.intake().tally().rows;
  return rows;
}

feed::Spans Pipeline::uncommitted() const {
  feed::Spans spans;
  if (isReplaying()) return spans;
  for (const auto& [source, cursor] : cursors_) spans[source] = cursor.intake().tally().commits;
  for (const auto& [source, tally] : sealed_) spans[source].add(tally.commits);
  return spans;
}

void Pipeline::apply(const Position& to, feed::Intake::Deadline deadline) {
  if (isReplaying()) {
    output_.discard(true);
    replay(to, deadline);
    output_.discard(false);
  }
  if (isReplaying()) return;
  for (auto& [source, cursor] : cursors_) cursor.apply(to.at(source), deadline);
  dataflow_.drain();
}

void Pipeline::replay(const Position& to, feed::Intake::Deadline deadline) {
  for (auto& [source, cursor] : cursors_) {
    if (cursor.isReplaying()) cursor.apply(to.at(source), deadline);
  }
  // Another member of its group may have moved the clock further.
  if (!isReplaying() && context_.record().clock) dataflow_.moveClock(*context_.record().clock);
  flush();
  for (auto& [source, cursor] : cursors_)
    cursor.confirm(cursor.position(), cursor.intake().takeTally().layoutChanged);
}

void Pipeline::take(delta::OperatorId source, const kernel::Batch& batch) {
  context_.activity.poll();
  dataflow_.push(source, std::get<delta::Source>(context_.plan().operators[source].node).table, batch, 0,
                 batch.rows);
  takenRows_ += batch.rows;
}

step::Changes Pipeline::replayWithOutput() {
  const Position table = context_.record().position();
  if (!feed::reaches(context_.inputs.end(), table)) context_.awaitPresent();
  replay(table, std::nullopt);
  takenRows_ = 0;
  return output_.seal();
}

void Pipeline::flush() {
  dataflow_.flush();
  if (dataflow_.missedEnumLabel()) throw TryAgain("the new labels of an enum");
  if (dataflow_.hasNegativeCounts()) throw server::Drift("a row was retracted that its state does not have");
  // In a group, what cancels an error may be yet to come from another member.
  if (!context_.record().skipErrors && !context_.isJoint) output_.throwFirstError();
}

step::Step Pipeline::seal(Sealing sealing) {
  flush();
  if (!context_.record().skipErrors && context_.isJoint) output_.throwFirstError();
  bool isMandatory = sealing.outcome.has_value();
  for (const auto& [source, cursor] : cursors_) {
    const feed::Intake::Tally& tally = cursor.intake().tally();
    if (!tally.withLatePartition.empty() && !sealing.acceptsLatePartitions)
      throw server::LatePartition(tally.withLatePartition);
    if (tally.revised && context_.entry.awaitRevision()) throw TryAgain("a new plan");
    isMandatory |= tally.layoutChanged || !cursor.isSubscribed();
  }

  const bool replacesTable = sealing.outcome && sealing.outcome->replacesAll;
  step::Step step{.changes = output_.seal(),
                  .advance = {generation_, {}, std::move(sealing.outcome), dataflow_.clock(), lastCommit()},
                  .isMandatory = isMandatory,
                  .replacesTable = replacesTable,
                  .movesClock = dataflow_.clock() != context_.record().clock};
  for (auto& [source, cursor] : cursors_) {
    const feed::Lineage& lineage = cursor.feed().lineage();
    step.advance.progress[source] = {
        lineage.epoch, lineage.systemId, lineage.timeline, cursor.position(),
        isMandatory ? feed::formatLayouts(cursor.intake().layouts(), context_.compiled().stateIds())
                    : context_.record().progress.at(source).layouts};
    sealed_[source] = cursor.intake().takeTally();
  }
  if (isMandatory || step.movesClock || !step.changes.empty())
    step.advanceRequests = context_.entry.requestsFor(step.advance);
  return step;
}

uint64_t Pipeline::acknowledge(const step::Step& step, bool wasWritten) {
  if (wasWritten) context_.entry.noteCommitted(step.advance);
  uint64_t rows = std::exchange(takenRows_, 0);
  for (const auto& [source, tally] : sealed_) rows += tally.rows;
  context_.activity.gauges().update([&](server::Figures& figures) { figures.rowsIn += rows; });
  for (const auto& [source, tally] : sealed_)
    cursors_.at(source).confirm(step.advance.progress.at(source).lsn, tally.layoutChanged);
  sealed_.clear();
  return rows;
}

void Pipeline::save(const Position& table, const Checkpoint::Joint& joint) {
  Checkpoint checkpoint{.revision = context_.record().plannedRevision,
                        .lanes = lanes_,
                        .clock = dataflow_.clock(),
                        .joint = joint};
  context_.compiled().describeState(checkpoint);
  for (auto& [source, cursor] : cursors_) {
    feed::Feed& feed = cursor.feed();
    // A fork is found by the log's end, so no state may be ahead of that after a crash.
    if (feed.log().durable() < cursor.position()) feed.log().sync();
    checkpoint.sources[source] = {
        feed.lineage().epoch, feed.lineage().log, cursor.position(), table.at(source),
        feed::formatLayouts(cursor.intake().layouts(), context_.compiled().stateIds())};
  }
  store_.checkpoint(formatCheckpoint(checkpoint), context_.resources.share);
  showStateBytes();
}

void Pipeline::showStateBytes() {
  context_.activity.gauges().update(
      [bytes = store_.approximateBytes()](server::Figures& figures) { figures.stateBytes = bytes; });
}

void Pipeline::checkpoint(const Checkpoint::Joint& joint) {
  if (isReplaying()) return;
  const Position table = context_.record().position();
  if (flushed_ != table) {
    // The table's commits are in the WAL of the database that has it.
    cursors_.at(catalog::kLocalSource).feed().flushCommits([this] { context_.activity.poll(); });
  }
  flushed_ = table;
  save(table, joint);
  context_.inputs.pin(position());
}

void Pipeline::checkpointAhead() {
  save(position());
  context_.resources.state.sync();
}

}  // namespace domino::stream
