#include "runtime/sink/digest.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "ir/catalog.h"
#include "runtime/sink/install.h"

namespace domino::sink {
namespace {

/// The index's expression must fit one row of pg_index, which before version 18 is at most a page.
constexpr size_t kMaxTerms = 100;
/// The table's columns and the rows that are sent differ in collation, and a hash may depend on it.
constexpr std::string_view kCollate = " COLLATE \"C\"";

/// Only the server's type cache knows, for it depends on elements, fields and subtypes.
bool isHashable(pg::Connection& connection, const kernel::Type& type) {
  connection.execute("SAVEPOINT probe");
  try {
    connection.execute("SELECT hash_record_extended(ROW(NULL::" + type.baseName + "), 0); RELEASE probe");
    return true;
  } catch (const pg::Error& error) {
    if (error.sqlState != "42883") throw;
    connection.execute("ROLLBACK TO probe; RELEASE probe");
    return false;
  }
}

/// Lists the fields of each composite type that the type is or contains.
std::string fieldsOf(pg::Connection& connection, const kernel::Type& type) {
  if (type.base < ir::kFirstUserOid) return "";
  const pg::Result fields = connection.query(R"(
      WITH RECURSIVE part(id, field) AS (
        SELECT $1::regtype::oid, NULL::smallint
        UNION
        SELECT inside.* FROM part JOIN pg_type t ON t.oid = id, LATERAL (
          SELECT atttypid, attnum FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0
          UNION ALL SELECT refobjid, NULL FROM pg_depend
          WHERE (classid, objid, refclassid) = (t.tableoid, t.oid, t.tableoid)) inside)
      SELECT coalesce(string_agg(id || ':' || field, ',' ORDER BY id, field), '') FROM part)",
                                             {type.baseName});
  return fields.text(0, 0);
}

/// Drops the table's indexes of other digests, and gives whether it has this one.
bool keepOnlyIndex(pg::Connection& connection, kernel::Oid table, const std::string& suffix) {
  const pg::Result present = connection.query(
      "SELECT indexrelid::regclass, right(relname, 16) = $2 FROM pg_index JOIN pg_class ON oid = indexrelid"
      " WHERE indrelid = $1 AND relname ~ '^domino_[0-9]+_[0-9a-f]{16}$'",
      {table, suffix});
  bool exists = false;
  for (int i = 0; i < present.rows(); ++i) {
    exists |= present.boolean(i, 1);
    if (!present.boolean(i, 1)) connection.execute("DROP INDEX " + present.text(i, 0));
  }
  return exists;
}

}  // namespace

void dropIndexes(pg::Connection& connection, kernel::Oid table) {
  keepOnlyIndex(connection, table, "");
}

std::optional<Digest::Term> Digest::termFor(pg::Connection& connection, const kernel::Type& type) {
  const pg::Result facts = connection.query(R"(
      SELECT typcollation <> 0,
             (SELECT format('%s.%I', pronamespace::regnamespace, proname) FROM pg_proc
              WHERE oid = typsend AND provolatile = 'i'),
             (SELECT bool_and(provolatile = 'i') FROM pg_proc
              WHERE oid IN (typoutput, (SELECT castfunc FROM pg_cast
                                        WHERE castsource = t.oid AND casttarget = 'text'::regtype)))
      FROM pg_type t WHERE oid = $1::regtype)",
                                            {type.baseName});
  if (isHashable(connection, type)) return Term{0, "", std::string(facts.boolean(0, 0) ? kCollate : "")};
  if (!facts.isNull(0, 1)) return Term{0, facts.text(0, 1) + "(", ")"};
  if (facts.boolean(0, 2)) return Term{0, "", "::text" + std::string(kCollate)};
  return std::nullopt;
}

Digest::Digest(pg::Connection& connection, const Layout& layout) {
  if (layout.access != Layout::Access::Digest) return;
  for (size_t position = 0; position < layout.types.size(); ++position) {
    std::string fields = fieldsOf(connection, layout.types[position]);
    if (!fields.empty()) fields_[position] = std::move(fields);
  }
  std::map<std::string, std::optional<Term>> byType;
  for (const size_t position : layout.locator) {
    const kernel::Type& type = layout.types[position];
    const auto [known, isNew] = byType.try_emplace(type.baseName);
    if (isNew) known->second = termFor(connection, type);
    if (known->second && terms_.size() < kMaxTerms) terms_.emplace_back(*known->second).position = position;
  }
  isInteger_ = terms_.size() == 1 && kernel::oid::isInteger(layout.types[terms_.front().position].base);
}

std::string Digest::sql(const ColumnSql& column) const {
  if (terms_.empty()) return "0::bigint";
  // Unhashed, serial numbers fill the index at its end instead of all over.
  if (isInteger_) return fmt::format("COALESCE({}::bigint, 0)", column(terms_.front().position));
  std::vector<std::string> terms;
  for (const Term& term : terms_) terms.push_back(term.before + column(term.position) + term.after);
  return fmt::format("pg_catalog.hash_record_extended(ROW({}), 0)", join(terms));
}

void Digest::index(pg::Connection& connection, kernel::Oid table, const ColumnSql& column) const {
  // The OID only keeps the names apart. It is another after a restore.
  const std::string definition = sql([&](size_t position) {
    return std::to_string(position) + (hasFields(position) ? " " + fields_.at(position) : "");
  });
  const std::string suffix = fingerprint(absl::StrReplaceAll(definition, {{"pg_catalog.", ""}}));
  if (keepOnlyIndex(connection, table, suffix) || terms_.empty()) return;
  const std::string name = connection.query("SELECT $1::oid::regclass", {table}).text(0, 0);
  connection.execute(fmt::format("CREATE INDEX domino_{}_{} ON {} (({}))", table, suffix, name, sql(column)));
}

}  // namespace domino::sink
