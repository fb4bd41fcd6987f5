#include "runtime/decoder/assembler.h"

#include <algorithm>
#include <utility>

#include "kernel/endian.h"

namespace domino::decoder {

using pgoutput::ProtocolError;

Assembler::Assembler(const Options& options, tlog::Log& log, Listener& listener, Counters& counters,
                     bool readsText)
    : options_(options),
      log_(log),
      listener_(listener),
      counters_(counters),
      batcher_(log),
      ticker_(options.tickSize, options.tickInterval),
      position_(log.end()) {
  if (readsText) recoder_.emplace(options.endpoint.connect({.applicationName = "domino decoder"}));
}

Assembler::~Assembler() {
  log_.abandonTick();
}

void Assembler::consume(std::string_view message) {
  counters_.bytes += message.size();
  const pgoutput::Message parsed = parser_.parse(message);
  if (recoder_ && recode(message, parsed)) return;
  messageSize_ = message.size();
  std::visit([this](const auto& one) { take(one); }, parsed);
}

bool Assembler::recode(std::string_view message, const pgoutput::Message& parsed) {
  const bool isChange = std::holds_alternative<pgoutput::Change>(parsed);
  if (!isChange || (current().isNew && recoder_->keep(message))) {
    recoder_->flush([this](const pgoutput::Change& change, size_t size) {
      messageSize_ = size;
      take(change);
    });
  }
  if (const auto* relation = std::get_if<pgoutput::Relation>(&parsed)) recoder_->define(*relation);
  return isChange;
}

void Assembler::reach(Lsn position) {
  if (!inTransaction()) position_ = std::max(position_, position);
}

std::optional<Clock::time_point> Assembler::dueWhenDry() const {
  if (inTransaction() || position_ == log_.end()) return std::nullopt;
  return commits_.empty() ? Clock::time_point() : ticker_.dueWhenDry();
}

void Assembler::publish() {
  if (inTransaction() || position_ == log_.end()) return;
  bytes_ = 0;
  if (commits_.empty()) {
    log_.advance(position_);
    ticker_.passWithoutTick();
    listener_.onAdvance(position_);
  } else {
    batcher_.closeAll();
    std::shared_ptr<const tlog::Tick> tick = log_.commitTick(position_, firstCommitTime_, commits_);
    commits_.clear();
    ++counters_.ticks;

    std::vector<Oid> tables;
    for (const tlog::Frame& frame : tick->frames) tables.push_back(frame.table);
    std::sort(tables.begin(), tables.end());
    tables.erase(std::unique(tables.begin(), tables.end()), tables.end());
    const Clock::time_point now = Clock::now();
    ticker_.cut(now, listener_.onTick(position_, tables));
  }
  for (const Marker& marker : std::exchange(markers_, {}))
    listener_.onMessage(marker.content, marker.commitEnd);
}

void Assembler::take(const pgoutput::Begin& begin) {
  if (inTransaction()) throw ProtocolError("a transaction inside another");
  begin_ = begin;
  isReplicated_ = false;
  transaction_ = {begin.commit.lsn >= position_, markers_.size()};
}

void Assembler::take(const pgoutput::Commit& commit) {
  Transaction transaction = current();
  if (commit.end <= begin_.commit.lsn) throw ProtocolError("a commit that ends before it starts");
  transaction_.reset();
  if (!transaction.isNew) return;
  position_ = commit.end;
  ++counters_.transactions;
  for (size_t i = transaction.firstMarker; i < markers_.size(); ++i) markers_[i].commitEnd = commit.end;
  if (ticker_.isDueAtCommit(bytes_, Clock::now())) publish();
}

void Assembler::take(const pgoutput::Prepare& prepare) {
  note(kPrepareNote, prepare.gid);
  take(pgoutput::Commit{prepare.end});
}

void Assembler::take(const pgoutput::Outcome& outcome) {
  take(outcome.begin);
  note(outcome.isCommit ? kCommitNote : kRollbackNote, outcome.gid);
  take(pgoutput::Commit{outcome.end});
}

void Assembler::take(const pgoutput::Relation& relation) {
  batcher_.define(relation);
  if (options_.notesNames) unnoted_[relation.oid] = relation.name;
}

void Assembler::note(std::string_view kind, std::string_view payload) {
  if (current().isNew) log_.appendEvent(kNotes, joinTick(), {std::string(kind), std::string(payload)});
}

void Assembler::noteName(Oid table) {
  const auto name = unnoted_.extract(table);
  if (!name) return;
  std::string payload;
  kernel::appendBigEndian(payload, table);
  note(kNameNote, payload + name.mapped());
}

void Assembler::take(const pgoutput::Change& change) {
  if (!current().isNew) return;
  bytes_ += messageSize_;
  if (change.relation != options_.eventsTable) {
    noteName(change.relation);
    batcher_.add(change, joinTick(), messageSize_);
    ++counters_.rows;
  } else if (change.kind == pgoutput::Change::Kind::Insert) {
    takeEvent(change);
  }
}

void Assembler::takeEvent(const pgoutput::Change& insert) {
  if (insert.newRow.size() < 3) throw ProtocolError("an event with too few columns");
  const std::string_view relation = insert.newRow[0].bytes;
  const std::string_view payload = insert.newRow[2].bytes;
  const Oid table = relation.empty() ? 0 : kernel::WireReader(relation).read<uint32_t>();
  const bool isSpliced = options_.splicedTable != 0 && table == options_.splicedTable;
  if (isSpliced && !options_.splice) return;
  batcher_.closeAll();
  if (isSpliced) {
    bytes_ += options_.splice(payload, joinTick(), log_);
  } else {
    log_.appendEvent(table, joinTick(), {std::string(insert.newRow[1].bytes), std::string(payload)});
  }
}

void Assembler::take(const pgoutput::Truncate& truncate) {
  if (!current().isNew) return;
  bytes_ += messageSize_;
  batcher_.closeAll();
  for (Oid relation : truncate.relations) {
    noteName(relation);
    if (relation != options_.eventsTable) log_.appendTruncate(relation, joinTick());
  }
}

void Assembler::take(const pgoutput::Emitted& emitted) {
  if (!emitted.transactional || emitted.prefix != "domino" || !current().isNew) return;
  bytes_ += messageSize_;
  markers_.push_back({std::string(emitted.content), 0});
}

const Assembler::Transaction& Assembler::current() const {
  if (!transaction_) throw ProtocolError("a change or commit outside a transaction");
  return *transaction_;
}

tlog::Commit Assembler::joinTick() {
  if (commits_.empty()) {
    firstCommitTime_ =
        static_cast<int64_t>(static_cast<uint64_t>(begin_.commitTime) + pgoutput::kEpochMicros);
  }
  if (commits_.empty() || commits_.back().commit.lsn != begin_.commit.lsn)
    commits_.push_back({begin_.commit, isReplicated_ ? 0 : begin_.commitTime});
  return begin_.commit;
}

}  // namespace domino::decoder
