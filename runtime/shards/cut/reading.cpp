// From a spool's frames to its transactions.
#include <algorithm>
#include <charconv>

#include "kernel/wire_reader.h"
#include "runtime/decoder/decoder.h"
#include "runtime/shards/cut/spool.h"

namespace domino::shards {
namespace {

using tlog::Frame;

/// A row of one of Citus's catalogs.
class CatalogRow {
 public:
  CatalogRow(const tlog::Rows& rows, uint32_t row) : rows_(rows), row_(row) {}

  bool isDeleted() const {
    return rows_.batch.changes[row_] == kernel::Change::Delete ||
           rows_.batch.changes[row_] == kernel::Change::UpdateOld;
  }
  int64_t bigint(std::string_view name) const { return valueOf(name).int64; }
  int integer(std::string_view name) const { return valueOf(name).int32; }
  std::string_view bytes(std::string_view name) const { return valueOf(name).bytes.view(); }

 private:
  kernel::Datum valueOf(std::string_view name) const {
    const size_t place =
        std::ranges::find(rows_.header, name, &tlog::ColumnHeader::name) - rows_.header.begin();
    kernel::Datum value;
    if (!kernel::readColumn(rows_.batch.columns.at(place), rows_.header[place].rep, row_, value))
      throw tlog::Gap("a row of Citus's catalog lacks its " + std::string(name));
    return value;
  }

  const tlog::Rows& rows_;
  const uint32_t row_;
};

void addOnce(std::vector<Oid>& tables, Oid table) {
  if (std::ranges::count(tables, table) == 0) tables.push_back(table);
}

class TickReader {
 public:
  TickReader(const tlog::Log& spool, const tlog::Tick& tick, Placements& placements)
      : spool_(spool), placements_(placements) {
    for (const tlog::TimedCommit& one : spool.loadCommits(tick))
      transactions_.push_back({.commit = one.commit});
    for (Transaction& one : transactions_) one.bytes = tick.size / transactions_.size();
    for (const Frame& frame : tick.frames) read(frame);
    for (Transaction& one : transactions_) {
      for (const Oid table : one.truncated) addOnce(one.tables, table);
    }
  }

  std::vector<Transaction> take() && { return std::move(transactions_); }

 private:
  Transaction& at(Lsn commit) {
    return *std::ranges::lower_bound(transactions_, commit, {},
                                     [](const Transaction& one) { return one.commit.lsn; });
  }

  void read(const Frame& frame) {
    Transaction& first = at(frame.first.lsn);
    if (frame.kind == Frame::Kind::Event)
      return frame.table == decoder::kNotes ? readNote(first, spool_.loadEvent(frame))
                                            : addOnce(first.events, frame.table);
    if (frame.kind == Frame::Kind::Truncate) {
      first.truncatesLate |= std::ranges::count(first.tables, frame.table) > 0;
      return addOnce(first.truncated, frame.table);
    }
    const bool isCatalog = frame.table == placements_.transactionTable ||
                           frame.table == placements_.placementTable || frame.table == placements_.shardTable;
    if (!isCatalog && frame.first.lsn == frame.lastCommit) return addOnce(first.tables, frame.table);
    const std::shared_ptr<const tlog::Rows> rows = spool_.load(frame);
    for (auto run = rows->runs.begin(); run != rows->runs.end(); ++run) {
      Transaction& one = at(run->commit.lsn);
      const uint32_t end = run + 1 == rows->runs.end() ? rows->batch.rows : run[1].first;
      if (!isCatalog) addOnce(one.tables, frame.table);
      for (uint32_t row = run->first; isCatalog && row < end; ++row)
        readCatalog(one, frame.table, {*rows, row});
    }
  }

  void readNote(Transaction& one, const tlog::Event& note) {
    if (note.kind != decoder::kNameNote) {
      using enum Transaction::Kind;
      one.kind = note.kind == decoder::kPrepareNote  ? Prepare
                 : note.kind == decoder::kCommitNote ? CommitPrepared
                                                     : RollbackPrepared;
      one.gid = note.payload;
      return;
    }
    // A shard's name ends in its number.
    kernel::WireReader wire(note.payload);
    const auto table = wire.read<Oid>();
    const std::string_view name = wire.rest();
    int64_t shard = 0;
    std::from_chars(name.data() + (name.rfind('_') + 1), name.data() + name.size(), shard);
    if (shard >= kFirstShard) placements_.shardOfTable[table] = shard;
  }

  void readCatalog(Transaction& one, Oid table, const CatalogRow& row) const {
    using enum CatalogChange::Kind;
    if (table == placements_.transactionTable) {
      if (!row.isDeleted()) one.parts.push_back({row.integer("groupid"), std::string(row.bytes("gid"))});
    } else if (table == placements_.placementTable) {
      one.changes.push_back(row.isDeleted() ? CatalogChange{Unplaced, row.bigint("placementid")}
                                            : CatalogChange{Placed, row.bigint("placementid"),
                                                            row.bigint("shardid"), row.integer("groupid")});
    } else {
      one.changes.push_back(
          {.kind = row.isDeleted() ? ShardDropped : ShardAdded,
           .shard = row.bigint("shardid"),
           .table = row.isDeleted() ? 0 : kernel::WireReader(row.bytes("logicalrelid")).read<Oid>()});
    }
  }

  const tlog::Log& spool_;
  Placements& placements_;
  std::vector<Transaction> transactions_;
};

}  // namespace

std::vector<Transaction> readTransactions(const tlog::Log& spool, const tlog::Tick& tick,
                                          Placements& placements) {
  return TickReader(spool, tick, placements).take();
}

}  // namespace domino::shards
