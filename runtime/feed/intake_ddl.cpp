// How an Intake follows the changes of its tables that are not rows.
#include <fmt/core.h>

#include <algorithm>

#include "runtime/catalog/sources.h"
#include "runtime/feed/intake.h"
#include "runtime/server/errors.h"

namespace domino::feed {

using delta::OperatorId;

void Intake::lookForPartition(const tlog::Frame& frame) {
  bool isOther = true;
  for (const auto& [source, layout] : layouts_) {
    const delta::Source& table = node(source);
    const auto skipping = skipping_.find(source);
    if (layout.leaves.contains(frame.table) ||
        (skipping != skipping_.end() && skipping->second->sees(frame.first.xid))) {
      isOther = false;
      continue;
    }
    if (layout.leaves.contains(table.table)) continue;
    const std::shared_ptr<const tlog::Rows> rows = log_.load(frame);
    const bool hasOurColumns = std::ranges::all_of(layout.columns, [&](const auto& column) {
      return std::ranges::count(rows->header, column.second.name, &tlog::ColumnHeader::name) > 0;
    });
    if (!hasOurColumns || !mayBePartition_(table.table, frame.table)) continue;
    if (!plan_.hasHistory) throw server::Diverged(fmt::format("a new partition of {} has rows", table.name));
    isOther = false;
    takes(source, frame.first);
    tally_.withLatePartition = table.name;
  }
  if (isOther) otherTables_.insert(frame.table);
}

void Intake::retractLeaf(OperatorId source, kernel::Oid leaf) {
  const delta::Source& table = node(source);
  if (table.mode == ir::Mode::Insert || table.mode == ir::Mode::Update) return;
  if (!takesRows_ || !dataflow_.retractPartition(source, leaf))
    throw server::Diverged(fmt::format("{} or a partition of it was truncated or removed", table.name));
}

void Intake::noteSkipped(OperatorId source, const tlog::Frame& frame) {
  if (node(source).mode == ir::Mode::Dimension || frame.kind == tlog::Frame::Kind::Rows) return;
  using enum catalog::EventKind;
  const catalog::EventKind kind = frame.kind == tlog::Frame::Kind::Truncate
                                      ? Detach
                                      : catalog::parseEventKind(log_.loadEvent(frame).kind);
  missedPurge_ |= kind == Detach || kind == Shrunk || kind == Lost;
}

void Intake::deliverEvent(OperatorId source, const tlog::Event& event) {
  const catalog::EventKind kind = catalog::parseEventKind(event.kind);
  const ir::Mode mode = node(source).mode;
  std::set<kernel::Oid>& leaves = layouts_.at(source).leaves;
  const auto leaf = [&] { return WireReader(event.payload).read<kernel::Oid>(); };
  switch (kind) {
    using enum catalog::EventKind;
    case Rows:
      return insertAttachedRows(source, WireReader(event.payload));
    case Mute:
      return static_cast<void>(muted_.insert(source));
    case Unmute:
      return static_cast<void>(muted_.erase(source));
    case Shrunk:
      if (mode == ir::Mode::Insert || mode == ir::Mode::Update) return;
      throw server::Diverged(
          fmt::format("a part of {} was truncated or removed on a node", node(source).name));
    case Lost:
      throw server::Diverged(
          fmt::format("changes of {} on a node were lost, or it was altered there", node(source).name));
    case Revised:
    case Clock:
      throw std::logic_error("an event of a stream's view names a table");
    case Columns:
    case LateColumns:
      changeColumns(source, parseColumns(event.payload), kind == Columns);
      break;
    case Detach:
      retractLeaf(source, leaf());
      leaves.erase(leaf());
      break;
    case UnreadAttach:
      if (mode != ir::Mode::Update && mode != ir::Mode::Delete)
        throw server::Diverged(fmt::format("a partition with rows was attached to {}", node(source).name));
      [[fallthrough]];
    case Attach:
      leaves.insert(leaf());
      break;
    case LateAttach:
      leaves.insert(leaf());
      if (mode != ir::Mode::All && mode != ir::Mode::Dimension) tally_.withLatePartition = node(source).name;
      break;
  }
  tally_.layoutChanged = true;
}

void Intake::changeColumns(OperatorId source, Columns columns, bool inTime) {
  const delta::Source& table = node(source);
  Columns& known = layouts_.at(source).columns;
  if (takesNarrower(plan_)) widenColumns(columns, plan_, table);
  for (size_t position = 0; position < table.columns.size(); ++position) {
    const ir::TableColumn& column = table.columns[position];
    const ColumnLayout* before = findColumn(known, plan_, column);
    const ColumnLayout* after = findColumn(columns, plan_, column);
    if (!before) {
      // One that was forgotten stays so, even if it gets its type back.
      if (after) columns.at(column.number).type = 0;
      continue;
    }
    if (after && *after == *before) continue;
    if (!inTime || (!after && !plan_.hasHistory)) {
      throw server::Diverged(
          fmt::format("column \"{}\" of {} was renamed, retyped or dropped", before->name, table.name));
    }
    if (!after) dataflow_.forgetColumn(source, position);
  }
  known = std::move(columns);
}

/// The payload has the partition's OID, then records of all the table's columns.
void Intake::insertAttachedRows(OperatorId source, WireReader wire) {
  requireRowsFromLog();
  const delta::Source& table = node(source);
  const Columns& columns = layouts_.at(source).columns;
  const auto leaf = wire.read<kernel::Oid>();

  std::vector<kernel::Rep> reps;
  std::map<int16_t, size_t> positions;
  std::vector<size_t> forgotten;
  for (const ir::TableColumn& column : table.columns) {
    if (findColumn(columns, plan_, column)) {
      positions[column.number] = reps.size();
    } else {
      forgotten.push_back(reps.size());
    }
    reps.push_back(plan_.columns[column.id].type.rep());
  }
  RowGatherer rows(reps, [&](const GatheredBatch& gathered) {
    const kernel::Batch batch = gathered.view();
    dataflow_.push(source, leaf, batch, 0, batch.rows);
    tally_.rows += batch.rows;
  });
  while (!wire.atEnd()) {
    if (wire.read<uint32_t>() != columns.size())
      throw server::Diverged(fmt::format("the columns of {} changed", table.name));
    for (const auto& [number, column] : columns) {
      wire.read<kernel::Oid>();
      if (const auto found = positions.find(number); found != positions.end()) {
        rows.read(found->second, wire);
      } else {
        wire.value();
      }
    }
    for (size_t position : forgotten) rows.addNull(position);
    rows.endRow();
  }
  rows.flush();
}

}  // namespace domino::feed
