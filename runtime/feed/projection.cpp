#include "runtime/feed/projection.h"

#include <fmt/core.h>

#include <cstring>
#include "ir/succession.h"
#include "runtime/server/errors.h"

namespace domino::feed {

using kernel::Rep;

kernel::Batch Projection::of(const delta::Source& table, const Layout& layout, const tlog::Rows& rows) {
  widened_.clear();
  if (!rows.hasOldRows && table.mode != ir::Mode::Insert) {
    throw server::Diverged(
        fmt::format("rows of {} were changed while it lacked REPLICA IDENTITY FULL", table.name));
  }
  kernel::Batch batch{rows.batch.rows, rows.batch.changes, {}};
  batch.columns.reserve(table.columns.size());
  size_t place = 0;
  for (const ir::TableColumn& column : table.columns) {
    const ColumnLayout* known = findColumn(layout.columns, plan_, column);
    if (!known) {
      zeros_.resize(std::max<size_t>(zeros_.size(), size_t{2} * (rows.batch.rows + 1)));
      batch.columns.push_back({reinterpret_cast<const uint8_t*>(zeros_.data()), zeros_.data(), ""});
      continue;
    }
    // Columns mostly come in order, so each search starts where the last one ended.
    size_t tried = 0;
    for (; tried < rows.header.size() && rows.header[place].name != known->name; ++tried) {
      place = (place + 1) % rows.header.size();
    }
    if (tried == rows.header.size() ||
        (rows.header[place].type != known->type &&
         !(takesNarrower(plan_) && delta::widens(rows.header[place].type, known->type)))) {
      throw server::Diverged(
          fmt::format("column \"{}\" of {} was renamed, retyped or dropped", known->name, table.name));
    }
    batch.columns.push_back(widened(rows.batch.columns[place], rows.header[place].rep,
                                    plan_.columns[column.id].type.rep(), batch.rows));
  }
  return batch;
}

kernel::Column Projection::widened(kernel::Column column, Rep from, Rep to, uint32_t rows) {
  if (from == to) return column;
  std::vector<int64_t>& values = widened_.emplace_back(rows);
  const auto* narrow = static_cast<const int16_t*>(column.values);
  if (to == Rep::Int32) {
    const std::vector<int32_t> integers(narrow, narrow + rows);
    std::memcpy(values.data(), integers.data(), rows * sizeof(int32_t));
  } else if (from == Rep::Int16) {
    std::copy_n(narrow, rows, values.begin());
  } else {
    std::copy_n(static_cast<const int32_t*>(column.values), rows, values.begin());
  }
  column.values = values.data();
  return column;
}

}  // namespace domino::feed
