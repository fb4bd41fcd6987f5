// From the spools to the TLog that streams read.
#include <algorithm>

#include "runtime/catalog/sources.h"
#include "runtime/shards/cut/spool.h"
#include "runtime/tlog/rows_builder.h"

namespace domino::shards {
namespace {

using catalog::EventKind;
using tlog::ColumnHeader;
using tlog::Frame;

/// The columns as they are called here, and for each its place on the node.
struct Renamed {
  std::vector<ColumnHeader> header;
  std::vector<size_t> places;
};

Renamed renamed(const std::vector<ColumnHeader>& header, const std::vector<Rename>& renames) {
  Renamed result;
  const auto add = [&](size_t place, const std::string& name, Oid type) {
    result.header.push_back({name, type, header[place].rep});
    result.places.push_back(place);
  };
  for (size_t place = 0; place < header.size(); ++place) {
    const ColumnHeader& column = header[place];
    bool staysAsItIs = true;
    for (const Rename& rename : renames) {
      const bool applies =
          rename.fromType == column.type && (rename.from.empty() || rename.from == column.name);
      if (applies) add(place, rename.from.empty() ? column.name : rename.to, rename.toType);
      staysAsItIs &= !(applies && rename.from.empty()) && rename.to != column.name;
    }
    if (staysAsItIs) add(place, column.name, column.type);
  }
  return result;
}

class Splicer {
 public:
  Splicer(const Cut& cut, tlog::Commit commit, tlog::Log& log) : cut_(cut), commit_(commit), log_(log) {}

  uint64_t run(const SpoolFinder& findSpool) {
    for (const Cut::Passage& passage : cut_.passages) {
      appendEvent(passage.isCitus ? catalog::kCitusPassage : catalog::kForeignPassage, {});
      for (const Oid leaf : passage.truncated) log_.appendTruncate(leaf, commit_);
      bool isWhole = true;
      for (const Cut::Piece& piece : passage.pieces) {
        const std::shared_ptr<const tlog::Log> spool = findSpool(piece);
        isWhole &= spool && copy(piece, *spool);
      }
      for (const Oid root : passage.shrunk) appendEvent(root, catalog::nameOf(EventKind::Shrunk));
      for (const Oid root : passage.lost) appendEvent(root, catalog::nameOf(EventKind::Lost));
      for (const Oid root : isWhole ? std::set<Oid>{} : cut_.roots)
        appendEvent(root, catalog::nameOf(EventKind::Lost));
    }
    appendEvent(catalog::kCutEvents, {});
    return bytes_;
  }

 private:
  /// The rows of one leaf that are not in the log yet.
  struct Open {
    tlog::RowsBuilder rows;
    uint64_t bytes = 0;
  };

  bool copy(const Cut::Piece& piece, const tlog::Log& spool) try {
    tlog::Log::Reader reader(spool, piece.from);
    for (auto tick = reader.next(); tick; tick = tick->end < piece.to ? reader.next() : nullptr) {
      for (const Frame& frame : tick->frames) {
        if (frame.lastCommit >= piece.from && frame.first.lsn < piece.to) copy(piece, spool, frame);
      }
    }
    return true;
  } catch (const tlog::Gap&) {
    return false;
  }

  void copy(const Cut::Piece& piece, const tlog::Log& spool, const Frame& frame) {
    if (frame.kind == Frame::Kind::Event) {
      if (!piece.events.contains(frame.table)) return;
      closeAll();
      return log_.appendEvent(frame.table, commit_, spool.loadEvent(frame));
    }
    for (const size_t index : piece.links) {
      const Link& link = cut_.links.at(index);
      if (link.table != frame.table) continue;
      if (frame.kind == Frame::Kind::Rows) {
        copyRows(piece, link, *spool.load(frame), frame.size);
      } else if (link.isWhole) {
        closeAll();
        log_.appendTruncate(link.leaf, commit_);
      }
    }
  }

  void copyRows(const Cut::Piece& piece, const Link& link, const tlog::Rows& rows, uint64_t size) {
    const auto firstRowFrom = [&](Lsn position) {
      const auto run =
          std::ranges::lower_bound(rows.runs, position, {}, [](const auto& one) { return one.commit.lsn; });
      return run == rows.runs.end() ? rows.batch.rows : run->first;
    };
    const uint32_t begin = firstRowFrom(piece.from);
    const uint32_t end = firstRowFrom(piece.to);
    if (begin == end) return;
    const auto [header, places] = renamed(rows.header, link.renames);
    if (const auto found = open_.find(link.leaf); found != open_.end()) {
      const Open& open = found->second;
      if (open.rows.header() != header || open.rows.rows() + (end - begin) > kernel::kBatchRows ||
          open.bytes > kernel::kBatchBytes) {
        log_.appendRows(link.leaf, open.rows);
        open_.erase(found);
      }
    }
    Open& open = open_.try_emplace(link.leaf, Open{tlog::RowsBuilder(header)}).first->second;
    for (uint32_t row = begin; row < end; ++row) open.rows.beginRow(rows.batch.changes[row], commit_);
    for (size_t i = 0; i < places.size(); ++i)
      open.rows.column(i).append(rows.batch.columns[places[i]], begin, end);
    if (!rows.hasOldRows) open.rows.noteMissingOldRow();
    const uint64_t bytes = size * (end - begin) / rows.batch.rows;
    open.bytes += bytes;
    bytes_ += bytes;
  }

  void appendEvent(Oid table, std::string_view kind) {
    closeAll();
    log_.appendEvent(table, commit_, {std::string(kind), ""});
  }

  void closeAll() {
    for (const auto& [leaf, open] : open_) log_.appendRows(leaf, open.rows);
    open_.clear();
  }

  const Cut& cut_;
  const tlog::Commit commit_;
  tlog::Log& log_;
  std::map<Oid, Open> open_;
  uint64_t bytes_ = 0;
};

}  // namespace

uint64_t splice(const Cut& cut, const SpoolFinder& findSpool, tlog::Commit commit, tlog::Log& log) {
  return Splicer(cut, commit, log).run(findSpool);
}

}  // namespace domino::shards
