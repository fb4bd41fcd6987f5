// What a source table looked like at some position: how to find its rows and columns in the TLog.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "ir/sharing/sharing.h"
#include "runtime/catalog/record.h"

namespace domino::feed {

struct ColumnLayout {
  kernel::Oid type;
  std::string name;
  bool operator==(const ColumnLayout&) const = default;
};
/// By attribute number.
using Columns = std::map<int16_t, ColumnLayout>;

struct Layout {
  /// A plan's column that is absent, or has another type, has been dropped or retyped since. The query does
  /// not use it, or PostgreSQL would have refused; it only served a ledger's identity, and reads as NULL.
  Columns columns;
  /// The table itself, or its partitions.
  std::set<kernel::Oid> leaves;
  /// The stream reads a Citus table. So it takes even this database's changes only from cuts, which have them
  /// together with their transactions' other parts.
  bool isOnCitus = false;
};

/// By Source operator.
using Layouts = std::map<delta::OperatorId, Layout>;

/// The database of a Source's table. Plans name only tables of the catalog's own.
inline catalog::SourceId sourceOf(const delta::Source&) {
  return catalog::kLocalSource;
}

/// Reads what catalog::followedColumns() gives.
Columns parseColumns(std::string_view text);

/// The text names each Source by its state id.
std::string formatLayouts(const Layouts& layouts, const delta::StateIds& stateIds);
/// It leaves out the Sources that the plan no longer has.
Layouts parseLayouts(std::string_view text, const delta::StateIds& stateIds);

/// The layout of one of a Source's columns, or null if it reads as NULL.
const ColumnLayout* findColumn(const Columns& columns, const delta::Plan& plan,
                               const ir::TableColumn& column);

/// Whether the plan goes on from before a column was widened. Any other is computed anew from after that.
inline bool takesNarrower(const delta::Plan& plan) {
  return plan.hasHistory || plan.keepsPurged;
}
/// Gives the columns that the plan reads as wider ones its types.
void widenColumns(Columns& columns, const delta::Plan& plan, const delta::Source& source);

/// The tables whose changes or events matter to the plan.
std::set<kernel::Oid> tablesOf(const delta::Plan& plan, const Layouts& layouts);

}  // namespace domino::feed
