#include "runtime/feed/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "ir/clock/time_function.h"
#include "ir/sql.h"
#include "runtime/server/errors.h"

namespace domino::feed {

namespace {

constexpr const char* kGaveWay = "DDL on one of its tables, to which the backfill gave way";

/// LOCK takes no snapshot, so one taken after it sees the tables as they stay.
std::string lockStatement(pg::Connection& connection, const delta::Plan& plan, catalog::SourceId source) {
  std::set<kernel::Oid> tables;
  for (const delta::Operator& op : plan.operators) {
    const auto* table = std::get_if<delta::Source>(&op.node);
    if (table && delta::readsTable(*table) && sourceOf(*table) == source) tables.insert(table->table);
  }
  return connection
      .query(
          "SELECT 'LOCK TABLE ' || string_agg(t::regclass::text, ', ') || ' IN ACCESS SHARE MODE'"
          " FROM unnest($1::oid[]) t",
          {pg::arrayOf(tables)})
      .text(0, 0);
}

}  // namespace

Visibility::Visibility(std::string_view snapshot) {
  std::istringstream fields{std::string(snapshot)};
  uint64_t xid = 0;
  char separator = 0;
  fields >> xid >> separator >> end_;
  while (fields >> separator >> xid) running_.push_back(xid);
}

bool Visibility::sees(uint32_t xid) const {
  const auto distance = static_cast<int32_t>(xid - static_cast<uint32_t>(end_));
  return distance < 0 && !std::binary_search(running_.begin(), running_.end(), end_ + distance);
}

bool OpenSnapshots::empty() {
  std::lock_guard lock(mutex_);
  return entries_.empty();
}

void OpenSnapshots::giveWay(pg::Connection& connection) {
  const pg::Result blockers =
      connection.prepared("SELECT DISTINCT unnest(pg_blocking_pids(pid)) FROM pg_locks WHERE NOT granted");
  std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    for (int row = 0; row < blockers.rows(); ++row) {
      if (blockers.integer(row, 0) != entry.connection.backendPid()) continue;
      entry.mustEnd = true;
      // The reader may be busy with rows that it has, and a cancel would not reach a server that waits for
      // it.
      connection.query("SELECT pg_terminate_backend($1)", {blockers.integer(row, 0)});
    }
  }
}

Snapshot::Snapshot(pg::ConnectionPool& connections, OpenSnapshots& open, const delta::Plan& plan,
                   catalog::SourceId source)
    : lease_(connections.acquire()),
      open_(open),
      plan_(plan),
      lockTables_(lockStatement(connection_, plan, source)),
      transaction_(connection_, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
      visibility_(connection_.execute(lockTables_ + "; SELECT pg_current_snapshot()").view(0, 0)) {
  if (lockStatement(connection_, plan, source) != lockTables_)
    throw TryAgain("one of its tables, which was just renamed");
  for (delta::OperatorId id = 0; id < plan.operators.size(); ++id) {
    const auto* table = std::get_if<delta::Source>(&plan.operators[id].node);
    if (table && delta::readsTable(*table) && sourceOf(*table) == source) readLayout(id, *table);
  }
  std::lock_guard lock(open_.mutex_);
  entry_ = open_.entries_.emplace(open_.entries_.end(), connection_);
}

Snapshot::~Snapshot() {
  std::lock_guard lock(open_.mutex_);
  open_.entries_.erase(entry_);
}

void Snapshot::readLayout(delta::OperatorId id, const delta::Source& source) {
  const std::optional<std::string> columns = catalog::followedColumns(connection_, source.table);
  if (!columns) throw TryAgain(fmt::format("DDL on {} to be followed", source.name));
  Layout& layout = layouts_[id];
  layout.columns = parseColumns(*columns);

  // A partition that was attached between the lock and the snapshot is not locked yet.
  std::vector<std::string> names;
  for (catalog::Leaf& leaf : catalog::leavesOf(connection_, source.table))
    names.push_back(std::move(leaf.name));
  if (!names.empty())
    connection_.execute(fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", fmt::join(names, ", ")));

  uint64_t& estimate = estimates_[id];
  for (const catalog::Leaf& leaf : catalog::leavesOf(connection_, source.table)) {
    if (leaf.wasRewritten) throw TryAgain(kGaveWay);
    layout.leaves.insert(leaf.oid);
    leaves_[leaf.oid] = leaf;
    estimate += leaf.estimatedRows;
  }
}

std::string Snapshot::conditionOf(delta::OperatorId source, int64_t cutoff) const {
  const auto& table = std::get<delta::Source>(plan_.operators[source].node);
  const ir::TableColumn& column =
      *std::ranges::find(table.columns, table.horizon->number, &ir::TableColumn::number);
  const ColumnLayout* found = findColumn(layouts_.at(source).columns, plan_, column);
  if (!found) return "";
  const ir::ExprPtr least = ir::makeConstant(kernel::builtinType(plan_.columns[column.id].type.base), cutoff);
  return fmt::format(" WHERE {} >= {}", pg::quoteIdentifier(found->name), ir::toSql(*least, {}));
}

void Snapshot::read(delta::OperatorId source, std::optional<int64_t> cutoff,
                    const std::function<void(kernel::Oid, const kernel::Batch&)>& consume) {
  const Layout& layout = layouts_.at(source);
  std::vector<kernel::Rep> reps;
  std::vector<bool> selected;
  std::vector<std::string> names;
  bool needsQuery = false;
  for (const ir::TableColumn& column : std::get<delta::Source>(plan_.operators[source].node).columns) {
    const kernel::Type& type = plan_.columns[column.id].type;
    const ColumnLayout* found = findColumn(layout.columns, plan_, column);
    reps.push_back(type.rep());
    selected.push_back(found != nullptr);
    if (!found) continue;
    const std::string name = pg::quoteIdentifier(found->name);
    // Unlike a cast, which a user may define, concat runs only the type's output function.
    const bool isXml = type.base == kernel::oid::Xml;
    names.push_back(!type.textual ? name
                    : isXml       ? name + "::text"
                                  : fmt::format("CASE num_nulls({0}) WHEN 0 THEN concat({0}) END", name));
    needsQuery |= type.textual;
  }
  const std::string condition = cutoff ? conditionOf(source, *cutoff) : "";
  for (kernel::Oid leaf : layout.leaves) {
    const catalog::Leaf& table = leaves_.at(leaf);
    const bool isFiltered = !condition.empty() && !table.planningRunsUserCode;
    RowGatherer rows(reps, [&](const kernel::Batch& batch) { consume(leaf, batch); });
    try {
      if (names.empty()) {
        count(leaf, reps.size(), rows);
      } else if (!needsQuery && !isFiltered) {
        copy(fmt::format("COPY {} ({}) TO STDOUT (FORMAT binary)", table.name, fmt::join(names, ", ")),
             selected, rows);
      } else if (table.planningRunsUserCode) {
        // The planner evaluates the constant parts of those expressions, and would do so as the service.
        throw pg::Error(
            fmt::format(
                "cannot read a column of {} as text, for an index or statistics on it call a user's function",
                table.name),
            "0A000", "", "Leave out the columns that have no binary form, and the text of xml.");
      } else {
        // The server then reads no partition whose bounds rule the condition out.
        connection_.execute(
            fmt::format("SET LOCAL constraint_exclusion = {}", isFiltered && !table.exclusionRunsUserCode));
        copy(fmt::format("COPY (SELECT {} FROM ONLY {}{}) TO STDOUT (FORMAT binary)", fmt::join(names, ", "),
                         table.name, condition),
             selected, rows);
      }
    } catch (const pg::Error&) {
      if (entry_->mustEnd) throw TryAgain(kGaveWay);
      throw;
    }
  }
}

// A COPY of a table needs no plan. It reads the narrowest column, and each row comes as one message.
void Snapshot::count(kernel::Oid leaf, size_t nulls, RowGatherer& rows) {
  const pg::Result column = connection_.query(
      "SELECT format('(%I)', attname) FROM pg_attribute WHERE attrelid = $1 AND attnum > 0"
      " AND NOT attisdropped AND attgenerated = '' ORDER BY attlen < 0, attlen LIMIT 1",
      {leaf});
  connection_.copyOut(
      fmt::format("COPY {} {} TO STDOUT", leaves_.at(leaf).name, column.rows() > 0 ? column.view(0, 0) : ""),
      [&](std::string_view) {
        for (size_t i = 0; i < nulls; ++i) rows.addNull(i);
        rows.endRow();
      });
  rows.flush();
}

void Snapshot::copy(const std::string& sql, const std::vector<bool>& selected, RowGatherer& rows) {
  constexpr size_t kSignatureAndFlags = 15;
  bool atStart = true;
  connection_.copyOut(sql, [&](std::string_view message) {
    WireReader wire(message);
    if (std::exchange(atStart, false)) {
      wire.take(kSignatureAndFlags);
      wire.take(wire.read<uint32_t>());
    }
    // Each row begins with its number of fields, and the end with -1.
    while (!wire.atEnd() && wire.read<int16_t>() >= 0) {
      for (size_t column = 0; column < selected.size(); ++column) {
        selected[column] ? rows.read(column, wire) : rows.addNull(column);
      }
      rows.endRow();
    }
  });
  rows.flush();
}

}  // namespace domino::feed
