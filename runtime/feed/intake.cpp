#include "runtime/feed/intake.h"

#include <algorithm>

#include "ir/clock/terms.h"
#include "ir/stored_xml.h"
#include "kernel/time/calendar.h"
#include "runtime/catalog/sources.h"
#include "runtime/server/errors.h"

namespace domino::feed {

namespace {

using delta::OperatorId;
using tlog::Frame;

bool overlaps(const Frame& frame, Lsn from, Lsn to) {
  return frame.lastCommit >= from && frame.first.lsn < to;
}

auto firstRunFrom(const tlog::Rows& rows, Lsn from) {
  return std::partition_point(rows.runs.begin(), rows.runs.end(),
                              [&](const tlog::Rows::Run& run) { return run.commit.lsn < from; });
}

}  // namespace

Intake::Intake(const delta::Plan& plan, kernel::Oid view, dataflow::Dataflow& dataflow, const tlog::Log& log,
               Layouts layouts)
    : plan_(plan),
      view_(view),
      dataflow_(dataflow),
      log_(log),
      takesRows_(!ir::readsStoredXml(plan)),
      followsCommits_(ir::clockPaceOf(plan) == ir::ClockPace::Exact),
      layouts_(std::move(layouts)) {
  for (const auto& [source, layout] : layouts_) {
    (node(source).mode == ir::Mode::Dimension ? dimensions_ : streamed_).push_back(source);
  }
}

const delta::Source& Intake::node(OperatorId source) const {
  return std::get<delta::Source>(plan_.operators[source].node);
}

Lsn Intake::apply(Lsn from, Lsn to, Deadline deadline) {
  tlog::Log::Reader reader(log_, from);
  while (from < to) {
    const std::shared_ptr<const tlog::Tick> tick = reader.next();
    if (!tick) break;
    const Lsn end = std::min(tick->end, to);
    applyTick(*tick, from, end);
    from = end;
    if (deadline && std::chrono::steady_clock::now() > *deadline) return from;
  }
  return std::max(from, to);
}

void Intake::applyTick(const tlog::Tick& tick, Lsn from, Lsn to) {
  tick_ = &tick;
  const Lsn lastBefore = tally_.commits.last;
  for (const Frame& frame : tick.frames) {
    if (mayBePartition_ && frame.kind == Frame::Kind::Rows && overlaps(frame, from, to) &&
        !otherTables_.contains(frame.table))
      lookForPartition(frame);
  }
  for (const Frame& frame : tick.frames) {
    if (frame.table != view_ || !overlaps(frame, from, to)) continue;
    const tlog::Event event = log_.loadEvent(frame);
    if (catalog::parseEventKind(event.kind) != catalog::EventKind::Clock) {
      tally_.revised = true;
      continue;
    }
    applyChanges(tick, std::exchange(from, frame.first.lsn), frame.first.lsn);
    tally_.commits.add({from, from});
    dataflow_.moveClock(WireReader(event.payload).read<int64_t>());
    if (dataflow_.flushesEachTransaction()) dataflow_.flush();
  }
  applyChanges(tick, from, to);
  if (tally_.commits.last != lastBefore) {
    const int64_t first = tick.firstCommitTime - kernel::time::kUnixEpochSeconds * kernel::time::kSecond;
    lastCommitTime_ = std::max({lastCommitTime_, first, timeOf(tally_.commits.last)});
  }
  loaded_.clear();
  commits_.clear();
}

/// Of a transaction of the present tick; 0 if that is not known.
int64_t Intake::timeOf(Lsn commit) {
  if (commits_.empty()) commits_ = log_.loadCommits(*tick_);
  const auto found =
      std::ranges::lower_bound(commits_, commit, {}, [](const auto& one) { return one.commit.lsn; });
  return found != commits_.end() ? found->time : 0;
}

void Intake::applyChanges(const tlog::Tick& tick, Lsn from, Lsn to) {
  const auto beginsPassage = [](const Frame& frame) {
    return frame.table >= catalog::kCutEvents && frame.table <= catalog::kCitusPassage;
  };
  const bool isOnCitus = !layouts_.empty() && layouts_.begin()->second.isOnCitus;
  kernel::Oid kind = catalog::kCutEvents;
  for (auto begin = tick.frames.begin();;) {
    const auto end = std::find_if(begin, tick.frames.end(), beginsPassage);
    if (kind == catalog::kForeignPassage || (kind == catalog::kCitusPassage) == isOnCitus)
      applyPassage({begin, end}, from, to);
    if (end == tick.frames.end()) return;
    kind = end->table;
    begin = end + 1;
  }
}

void Intake::applyPassage(Frames frames, Lsn from, Lsn to) {
  if (dimensions_.empty() && !dataflow_.flushesEachTransaction()) {
    if (from < to) deliver(frames, streamed_, from, to);
  } else {
    applyInTurns(frames, from, to);
  }
}

void Intake::keepUpWith(OperatorId source, std::span<const tlog::Rows::Run> runs) {
  if (!followsCommits_ || node(source).mode == ir::Mode::Dimension) return;
  // A transaction takes its time a moment before its place in the WAL, so the last need not be the latest.
  int64_t latest = 0;
  for (const tlog::Rows::Run& run : runs) latest = std::max(latest, timeOf(run.commit.lsn));
  dataflow_.moveClock(latest);
}

void Intake::narrow(Frontier& frontier, const pg::Visibility& visibility, Lsn from, Lsn to) const {
  const auto take = [&](tlog::Commit commit) {
    if (commit.lsn < from || commit.lsn >= to) return;
    if (visibility.sees(commit.xid)) {
      frontier.afterSeen = std::max(frontier.afterSeen, commit.lsn + 1);
    } else {
      frontier.firstUnseen = std::min(frontier.firstUnseen, commit.lsn);
    }
  };
  tlog::Log::Reader reader(log_, from);
  for (auto tick = reader.next(); tick; tick = tick->end < to ? reader.next() : nullptr) {
    for (const Frame& frame : tick->frames) {
      if (!concernsAny(streamed_, frame)) continue;
      take(frame.first);
      if (frame.first.lsn == frame.lastCommit) continue;
      const std::shared_ptr<const tlog::Rows> rows = log_.load(frame);
      for (const tlog::Rows::Run& run : rows->runs) take(run.commit);
    }
  }
}

// A transaction that changes a dimension applies those changes before its streamed rows.
void Intake::applyInTurns(Frames frames, Lsn from, Lsn to) {
  const bool oneByOne = dataflow_.flushesEachTransaction();
  while (from < to) {
    const Lsn change = nextCommit(frames, dimensions_, from, to);
    const Lsn first = nextCommit(frames, streamed_, from, to);
    if (change <= first && change < to) {
      // All the changes up to the next streamed row's transaction, and that one's, go together.
      const Lsn end = std::min(first + 1, to);
      dataflow_.flush();
      deliver(frames, dimensions_, change, end);
      dataflow_.flush();
      deliver(frames, streamed_, first, end);
      from = end;
    } else {
      const Lsn end = oneByOne ? std::min(first + 1, to) : change;
      deliver(frames, streamed_, first, end);
      from = end;
    }
    if (oneByOne) dataflow_.flush();
  }
}

/// The first transaction in the range that concerns one of the sources, or else `to`.
Lsn Intake::nextCommit(Frames frames, const Sources& sources, Lsn from, Lsn to) {
  for (const Frame& frame : frames) {
    if (!overlaps(frame, from, to) || !concernsAny(sources, frame)) continue;
    to = frame.first.lsn >= from ? frame.first.lsn
                                 : std::min(to, firstRunFrom(*load(frame), from)->commit.lsn);
  }
  return to;
}

bool Intake::concerns(OperatorId source, const Frame& frame) const {
  return frame.kind == Frame::Kind::Event
             ? frame.table == node(source).table
             : layouts_.at(source).leaves.contains(frame.table) && !bypassed_.contains(source);
}

bool Intake::concernsAny(const Sources& sources, const Frame& frame) const {
  return std::ranges::any_of(sources, [&](OperatorId source) { return concerns(source, frame); });
}

bool Intake::takes(OperatorId source, tlog::Commit commit) {
  if (!skipping_.empty()) {
    const bool isDimension = node(source).mode == ir::Mode::Dimension;
    const auto found = skipping_.find(source);
    if (found != skipping_.end() && found->second->sees(commit.xid)) {
      joinedTooLate_ |= isDimension && tookStreamedRows_;
      return false;
    }
    tookStreamedRows_ |= !isDimension;
  }
  tally_.commits.add({commit.lsn, commit.lsn});
  return true;
}

std::shared_ptr<const tlog::Rows> Intake::load(const Frame& frame) {
  if (dimensions_.empty() || frame.first.lsn == frame.lastCommit) return log_.load(frame);
  std::shared_ptr<const tlog::Rows>& rows = loaded_[&frame];
  if (!rows) rows = log_.load(frame);
  return rows;
}

void Intake::deliver(Frames frames, const Sources& sources, Lsn from, Lsn to) {
  // An event ends all frames, so the rest of its transaction begins those that follow.
  std::optional<Lsn> purging;
  for (const Frame& frame : frames) {
    if (!overlaps(frame, from, to)) continue;
    if (frame.table == catalog::kPurgeEvents && plan_.keepsPurged) purging = frame.first.lsn;
    for (OperatorId source : sources) {
      if (!concerns(source, frame) || (frame.kind == Frame::Kind::Rows && muted_.contains(source))) continue;
      if (purging == frame.first.lsn && frame.kind == Frame::Kind::Rows &&
          node(source).mode == ir::Mode::All) {
        deliverPurge(source, frame);
        if (frame.first.lsn != frame.lastCommit) deliverRows(source, frame, frame.first.lsn + 1, to);
        continue;
      }
      if (frame.first.lsn == frame.lastCommit && !takes(source, frame.first)) {
        if (takesSkippedPurges_) noteSkipped(source, frame);
        continue;
      }
      if (frame.kind != Frame::Kind::Rows) keepUpWith(source, std::array{tlog::Rows::Run{0, frame.first}});
      switch (frame.kind) {
        case Frame::Kind::Rows:
          deliverRows(source, frame, from, to);
          break;
        case Frame::Kind::Truncate:
          retractLeaf(source, frame.table);
          break;
        case Frame::Kind::Event:
          deliverEvent(source, log_.loadEvent(frame));
          break;
      }
    }
  }
}

void Intake::requireRowsFromLog() const {
  if (!takesRows_) throw server::Diverged("only its tables have the stored text of their xml values");
}

void Intake::deliverRows(OperatorId source, const Frame& frame, Lsn from, Lsn to) {
  requireRowsFromLog();
  const std::shared_ptr<const tlog::Rows> rows = load(frame);
  std::optional<kernel::Batch> batch;
  const auto last = firstRunFrom(*rows, to);
  for (auto run = firstRunFrom(*rows, from); run != last;) {
    const auto taken = [&](const tlog::Rows::Run& one) { return takes(source, one.commit); };
    const auto begin = std::find_if(run, last, taken);
    if (begin == last) break;
    run = std::find_if_not(begin, last, taken);
    const uint32_t end = run == rows->runs.end() ? rows->batch.rows : run->first;
    if (!batch) batch = projection_.of(node(source), layouts_.at(source), *rows);
    keepUpWith(source, {begin, run});
    dataflow_.lend(source, frame.table, *batch, begin->first, end, rows, frame.size);
    tally_.rows += end - begin->first;
  }
}

void Intake::deliverPurge(OperatorId source, const Frame& frame) {
  const bool isTaken = takes(source, frame.first);
  if (!isTaken && !takesSkippedPurges_) return;
  const std::shared_ptr<const tlog::Rows> rows = load(frame);
  kernel::Batch batch;
  try {
    batch = projection_.of(node(source), layouts_.at(source), *rows);
  } catch (const server::Diverged&) {
    if (isTaken) throw;
    missedPurge_ = true;
    return;
  }
  const uint32_t last = rows->runs.size() > 1 ? rows->runs[1].first : batch.rows;
  if (isTaken) keepUpWith(source, std::span(rows->runs).first(1));
  const auto isDeletion = [&](uint32_t row) { return batch.changes[row] == kernel::Change::Delete; };
  for (uint32_t begin = 0, end = 0; begin < last; begin = end) {
    while (end < last && isDeletion(end) == isDeletion(begin)) ++end;
    // A skipped row must be there before it can be purged.
    if (isTaken != isDeletion(begin))
      dataflow_.push(source, frame.table, batch, begin, end, /*present=*/!isTaken);
    if (isDeletion(begin)) dataflow_.purge(source, frame.table, batch, begin, end);
  }
  tally_.rows += last;
}

}  // namespace domino::feed
