#include "runtime/feed/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/clock/time_function.h"
#include "ir/sql.h"

namespace domino::feed {

TableReader::TableReader(const delta::Plan& plan, delta::OperatorId source, const Layout& layout,
                         std::optional<int64_t> cutoff) {
  const auto& table = std::get<delta::Source>(plan.operators[source].node);
  for (const ir::TableColumn& planned : table.columns) {
    const Column& column = columns_.emplace_back(
        Column{plan.columns[planned.id].type, findColumn(layout.columns, plan, planned)});
    if (cutoff && column.layout && table.horizon && planned.number == table.horizon->number)
      bound_ = {column.layout->name,
                ir::toSql(*ir::makeConstant(kernel::builtinType(column.type.base), *cutoff), {})};
  }
}

void TableReader::read(pg::Connection& connection, const shards::Portion& portion,
                       const BatchGiver& give) const {
  const auto quoted = [&](const std::string& name) {
    return pg::quoteIdentifier(portion.names.contains(name) ? portion.names.at(name) : name);
  };
  std::vector<kernel::Rep> reps;
  std::vector<std::string> names;
  bool needsQuery = false;
  for (const auto& [type, layout] : columns_) {
    reps.push_back(type.rep());
    if (!layout) continue;
    const std::string name = quoted(layout->name);
    // COPY takes no column twice.
    needsQuery |= type.textual || std::ranges::count(names, name) > 0;
    // Unlike a cast, which a user may define, concat runs only the type's output function.
    const bool isXml = type.base == kernel::oid::Xml;
    names.push_back(!type.textual ? name
                    : isXml       ? name + "::text"
                                  : fmt::format("CASE num_nulls({0}) WHEN 0 THEN concat({0}) END", name));
  }
  const catalog::Leaf& table = portion.table;
  const bool isFiltered = bound_ && !table.planningRunsUserCode;
  RowGatherer rows(reps, [&](GatheredBatch batch) { give(portion.leaf, std::move(batch)); });
  if (names.empty()) return count(connection, table, rows);
  if (!needsQuery && !isFiltered)
    return copy(connection,
                fmt::format("COPY {} ({}) TO STDOUT (FORMAT binary)", table.name, fmt::join(names, ", ")),
                rows);
  if (table.planningRunsUserCode) {
    // The planner evaluates the constant parts of those expressions, and would do so as the service.
    throw pg::Error(
        fmt::format(
            "cannot read a column of {} as text, for an index or statistics on it call a user's function",
            table.name),
        "0A000", "", "Leave out the columns that have no binary form, and the text of xml.");
  }
  // The server then reads no partition whose bounds rule the condition out.
  connection.execute(
      fmt::format("SET LOCAL constraint_exclusion = {}", isFiltered && !table.exclusionRunsUserCode));
  copy(connection,
       fmt::format("COPY (SELECT {} FROM ONLY {}{}) TO STDOUT (FORMAT binary)", fmt::join(names, ", "),
                   table.name,
                   bound_ ? fmt::format(" WHERE {} >= {}", quoted(bound_->first), bound_->second) : ""),
       rows);
}

// A COPY of a table needs no plan. It reads the narrowest column, and each row comes as one message.
void TableReader::count(pg::Connection& connection, const catalog::Leaf& table, RowGatherer& rows) const {
  const pg::Result column = connection.query(
      "SELECT format('(%I)', attname) FROM pg_attribute WHERE attrelid = $1 AND attnum > 0"
      " AND NOT attisdropped AND attgenerated = '' ORDER BY attlen < 0, attlen LIMIT 1",
      {table.oid});
  connection.copyOut(
      fmt::format("COPY {} {} TO STDOUT", table.name, column.rows() > 0 ? column.view(0, 0) : ""),
      [&](std::string_view) {
        for (size_t i = 0; i < columns_.size(); ++i) rows.addNull(i);
        rows.endRow();
      });
  rows.flush();
}

void TableReader::copy(pg::Connection& connection, const std::string& sql, RowGatherer& rows) const {
  constexpr size_t kSignatureAndFlags = 15;
  bool atStart = true;
  connection.copyOut(sql, [&](std::string_view message) {
    WireReader wire(message);
    if (std::exchange(atStart, false)) {
      wire.take(kSignatureAndFlags);
      wire.take(wire.read<uint32_t>());
    }
    // Each row begins with its number of fields, and the end with -1.
    while (!wire.atEnd() && wire.read<int16_t>() >= 0) {
      for (size_t column = 0; column < columns_.size(); ++column) {
        columns_[column].layout ? rows.read(column, wire) : rows.addNull(column);
      }
      rows.endRow();
    }
  });
  rows.flush();
}

}  // namespace domino::feed
