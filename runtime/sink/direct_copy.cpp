#include "runtime/sink/direct_copy.h"

#include <algorithm>

#include "runtime/sink/transport.h"

namespace domino::sink {
namespace {

constexpr size_t kMessageBytes = 64 << 10;

/// The present name of the table under the view, if we may copy into it.
std::optional<std::string> trustedName(pg::Connection& connection, const Layout& layout) {
  const pg::Result table = connection.prepared(R"(
      SELECT c.oid::regclass FROM pg_rewrite w, pg_depend d, pg_class c
      WHERE w.ev_class = $1::regclass AND d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid
        AND d.refclassid = 'pg_class'::regclass AND c.oid = d.refobjid AND c.relkind IN ('r', 'p')
        AND pg_get_userbyid(c.relowner) = current_user
        AND has_table_privilege(c.oid, 'INSERT') AND NOT row_security_active(c.oid)
        -- A row trigger before an insert could keep rows out unnoticed.
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgtype & 7 = 7
                        AND (tgrelid = c.oid OR tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid))))
      LIMIT 1)",
                                               {layout.tableView()});
  if (table.rows() == 0) return std::nullopt;
  return table.text(0, 0);
}

}  // namespace

bool copyDirectly(pg::Connection& connection, const Layout& layout,
                  const std::function<void(const RowWriter&)>& produce) {
  // COPY would check a padded NULL against its domain.
  if (std::ranges::any_of(layout.types,
                          [](const kernel::Type& type) { return type.textual || type.oid != type.base; }))
    return false;
  const auto name = trustedName(connection, layout);
  if (!name) return false;
  // COPY cannot go through the view, but a lock does, and then keeps the table's name and owner as they are.
  connection.execute("LOCK TABLE " + layout.tableView() + " IN ROW EXCLUSIVE MODE");
  if (trustedName(connection, layout) != name) return false;

  const Settings ours = applySettings(connection, layout.triggerSettings);
  connection.copyIn("COPY " + *name + " FROM STDIN (FORMAT binary)",
                    [&](const pg::Connection::CopyWriter& write) {
                      std::string data(kCopyHeader);
                      produce([&](std::string_view row, int64_t copies) {
                        for (; copies > 0; --copies) {
                          appendCopyRow(data, layout.types, row);
                          if (data.size() < kMessageBytes) continue;
                          write(data);
                          data.clear();
                        }
                      });
                      write(data.append(kCopyTrailer));
                    });
  applySettings(connection, ours);
  // No lock on the table keeps its schema from being renamed.
  if (trustedName(connection, layout) != name) {
    throw pg::Error("the schema of " + *name + " was renamed while the table was written", "40001");
  }
  return true;
}

}  // namespace domino::sink
