// What writing a stream's table depends on, and the objects that it goes through.
#pragma once

#include <string>
#include <vector>

#include "runtime/sink/objects.h"

namespace domino::sink {

struct Layout {
  /// How the row that a retraction names is found.
  enum class Access {
    PrimaryKey,
    Digest,  ///< By an index on a digest of the locator.
    Scan,    ///< Only a rebuild retracts rows, and it reads the table to find them.
  };

  Layout(StreamId id, const delta::Plan& plan)
      : stream(id),
        locator(plan.sink.locator),
        unique(plan.sink.unique),
        access(plan.sink.declaredKey  ? Access::PrimaryKey
               : plan.sink.appendOnly ? Access::Scan
                                      : Access::Digest) {
    for (const ir::ColumnId column : plan.sink.columns) types.push_back(plan.columns[column].type);
    const std::string path(plan.settings.valueOr("search_path", ""));
    triggerSettings = {{"search_path", "pg_catalog, " + (path.empty() ? "" : path + ", ") + "pg_temp"},
                       {"standard_conforming_strings",
                        std::string(plan.settings.valueOr("standard_conforming_strings", "on"))}};
  }

  /// The composite type in which rows travel.
  std::string rowType() const { return sharedName(stream, "row"); }
  /// The table, with the column names of rowType().
  std::string tableView() const { return sharedName(stream, "table"); }
  /// For each row: `part` (its tableoid), `place` (its ctid), `digest`, and `image` (itself, as a rowType()).
  /// It is apart from tableView() as a view has at most as many columns as a table.
  std::string placesView() const { return sharedName(stream, "places"); }

  /// (deleted rows, how many of each, updated rows, inserted rows, whether the step ends, whether a row to
  /// delete may be missing). An array may be NULL.
  std::string writeFunction() const { return privateName(stream, "write"); }
  /// Gives (part, place, image).
  std::string readFunction() const { return privateName(stream, "read"); }
  /// (parts, places)
  std::string removeFunction() const { return privateName(stream, "remove"); }

  StreamId stream;
  std::vector<kernel::Type> types;
  std::vector<size_t> locator;
  bool unique;
  Access access;
  /// What users' code on the table runs under. The SQL of our functions must mean the same under any.
  Settings triggerSettings;
  /// The statement that calls writeFunction().
  std::string writeSql;
  bool toleratesMissingRows = false;
  /// Citus has distributed the table. It has no views then.
  bool isDistributed = false;
};

/// The SQLSTATE with which writeFunction() says that a row to update is not there.
inline constexpr std::string_view kMissingRow = "DM404";

}  // namespace domino::sink
