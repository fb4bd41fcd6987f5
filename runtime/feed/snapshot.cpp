#include "runtime/feed/snapshot.h"

#include <fmt/format.h>

#include "runtime/server/errors.h"
#include "runtime/shards/cluster.h"

namespace domino::feed {

namespace {

/// LOCK takes no snapshot, so one taken after it sees the tables as they stay.
std::string lockStatement(pg::Connection& connection, const std::set<kernel::Oid>& tables) {
  return connection
      .query(
          "SELECT 'LOCK TABLE ' || string_agg(t::regclass::text, ', ') || ' IN ACCESS SHARE MODE;'"
          " FROM unnest($1::oid[]) t WHERE t NOT IN (SELECT ftrelid FROM pg_foreign_table)",
          {pg::arrayOf(tables)})
      .text(0, 0);
}

}  // namespace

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

Snapshot::Snapshot(const Setting& setting, const delta::Plan& plan, catalog::SourceId source)
    : lease_(setting.connections.acquire()), open_(setting.open), plan_(plan) {
  std::map<delta::OperatorId, const delta::Source*> sources;
  for (delta::OperatorId id = 0; id < plan.operators.size(); ++id) {
    const auto* table = std::get_if<delta::Source>(&plan.operators[id].node);
    if (table && delta::readsTable(*table) && sourceOf(*table) == source) sources[id] = table;
  }
  begin(setting, sources);
  for (const auto& [id, table] : sources) readLayout(id, *table);
  std::lock_guard lock(open_.mutex_);
  entry_ = open_.entries_.emplace(open_.entries_.end(), connection_);
}

Snapshot::~Snapshot() {
  std::lock_guard lock(open_.mutex_);
  open_.entries_.erase(entry_);
}

void Snapshot::begin(const Setting& setting,
                     const std::map<delta::OperatorId, const delta::Source*>& sources) {
  std::set<kernel::Oid> tables;
  for (const auto& [id, table] : sources) tables.insert(table->table);
  const std::string lock = lockStatement(connection_, tables);
  const auto beginWith = [&](const std::string& statement) {
    transaction_.emplace(connection_, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    return connection_.execute(lock + statement);
  };
  const auto takeOwn = [&] { visibility_.emplace(beginWith("SELECT pg_current_snapshot()").view(0, 0)); };
  if (catalog::hasRemoteRows(connection_, tables)) {
    std::map<kernel::Oid, std::set<std::string>> used;
    for (const auto& [id, table] : sources) {
      const Columns columns = columnsOf(*table);
      std::set<std::string>& names = used[table->table];
      for (const ir::TableColumn& column : table->columns) {
        if (const ColumnLayout* found = findColumn(columns, plan_, column)) names.insert(found->name);
      }
    }
    remote_ = setting.cluster.snapshot(used, setting.poll, takeOwn);
    if (!remote_.coordinator.empty())
      beginWith("SET TRANSACTION SNAPSHOT " + pg::quoteLiteral(remote_.coordinator));
  } else {
    takeOwn();
  }
  if (lockStatement(connection_, tables) != lock) throw TryAgain("one of its tables, which was just renamed");
}

Columns Snapshot::columnsOf(const delta::Source& source) {
  const std::optional<std::string> columns = catalog::followedColumns(connection_, source.table);
  if (!columns) throw TryAgain(fmt::format("DDL on {} to be followed", source.name));
  return parseColumns(*columns);
}

void Snapshot::readLayout(delta::OperatorId id, const delta::Source& source) {
  const Layout& layout = layouts_[id] = {columnsOf(source), catalog::leavesOf(connection_, source.table),
                                         !remote_.coordinator.empty()};
  const bool isCitus = layout.isOnCitus && catalog::isCitusTable(connection_, source.table);
  uint64_t& estimate = estimates_[id];
  // A partition that was attached between the lock and the snapshot is not locked yet.
  for (const catalog::Leaf& leaf : catalog::lockLeaves(connection_, layout.leaves)) {
    if (remote_.leaves.contains(leaf.oid)) continue;
    if (leaf.isForeign || isCitus) throw TryAgain(fmt::format("DDL on {} to be followed", source.name));
    local_.insert({leaf.oid, {leaf.oid, leaf}});
    estimate += leaf.estimatedRows;
  }
  for (const shards::NodeSnapshot& node : remote_.nodes) {
    for (const shards::Portion& portion : node.portions)
      estimate += layout.leaves.contains(portion.leaf) ? portion.table.estimatedRows : 0;
  }
}

void Snapshot::read(delta::OperatorId source, std::optional<int64_t> cutoff, const BatchTaker& take) {
  const Layout& layout = layouts_.at(source);
  const TableReader reader(plan_, source, layout, cutoff);
  std::vector<std::function<void(const BatchGiver&)>> readers{[&](const BatchGiver& give) {
    for (const kernel::Oid leaf : layout.leaves) {
      if (local_.contains(leaf)) reader.read(connection_, local_.at(leaf), give);
    }
  }};
  for (shards::NodeSnapshot& node : remote_.nodes) {
    readers.emplace_back([&](const BatchGiver& give) {
      for (const shards::Portion& portion : node.portions) {
        if (layout.leaves.contains(portion.leaf)) reader.read(node.connection, portion, give);
      }
    });
  }
  try {
    readAhead(readers, take);
  } catch (const pg::Error&) {
    if (entry_->mustEnd) throw TryAgain(catalog::kGaveWay);
    throw;
  }
}

}  // namespace domino::feed
