// The SQL that writes a stream's table.
//
// PL/pgSQL keeps its plans, but finds objects by name. So its text names only objects of ours, and views and
// functions with standard bodies stand for the table and for users' types, which may be renamed. It runs
// under the creator's search_path, so it qualifies each function, and each operator that is no exact match.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "runtime/sink/distributed.h"
#include "runtime/sink/inbound.h"
#include "runtime/sink/layout.h"
#include "runtime/sink/sink.h"

namespace domino::sink {
namespace {

constexpr std::string_view kAsOwner =
    "SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off";
/// A plan made while the table is empty serves until it is next analysed, however it grows.
constexpr std::string_view kByIndex =
    "SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off"
    " SET work_mem = '32MB'";

constexpr std::string_view kFirstTwo = "ROWS FROM (pg_catalog.unnest($1), pg_catalog.unnest($2))";

std::string listOf(const std::vector<size_t>& positions, const ColumnSql& column,
                   std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(positions.size());
  for (const size_t position : positions) parts.push_back(column(position));
  return join(parts, separator);
}

/// In the statements, `t` is the table and `r` a row that was sent.
class Installer {
 public:
  Installer(pg::Connection& connection, kernel::Oid table, const Layout& layout)
      : connection_(connection),
        table_(table),
        layout_(layout),
        digest_(connection, layout),
        all_(layout.types.size()),
        isDistributed_(DistributedSql::keyOf(connection, table).has_value()) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  void install() {
    if (connection_.query("SELECT to_regtype($1)", {layout_.rowType()}).isNull(0, 0)) createRowType();
    dropObjects(connection_, layout_.stream, {"write", "cast", "domain", "twin"});
    inbound_.emplace(connection_, layout_.stream, "twin", layout_.rowType(), layout_.types);
    if (inbound_->type() != layout_.rowType()) collateNames(inbound_->type());
    createViewsAndIndex();
    createCasts();
    createFunctions();
  }

 private:
  std::string castFunction(size_t i) const {
    return sharedName(layout_.stream, "cast" + std::to_string(i + 1));
  }
  std::string domainFunction(size_t i) const {
    return sharedName(layout_.stream, "domain" + std::to_string(i + 1));
  }
  std::string sent(size_t i) const { return inbound_->field("r", i); }
  static std::string stored(size_t i) { return "t." + fieldName(i); }
  /// A CASE takes the domain off, as a cast would, and the planner then removes it.
  std::string storedBase(size_t i) const {
    const kernel::Type& type = layout_.types[i];
    return type.oid == type.base ? stored(i) : "CASE WHEN true THEN " + stored(i) + " END";
  }
  std::string sentBase(size_t i) const {
    return needsCast(layout_.types[i]) ? castFunction(i) + "(" + sent(i) + ")" : sent(i);
  }
  /// As the table's column is.
  std::string sentColumn(size_t i) const {
    const kernel::Type& type = layout_.types[i];
    return type.oid == type.base ? sentBase(i) : domainFunction(i) + "(" + sentBase(i) + ")";
  }
  /// As the field of an `image` would be.
  std::string sentImage(size_t i) const {
    return layout_.types[i].textual ? sentBase(i) + "::text" : sent(i);
  }
  /// Whether the columns at these positions are the same, byte for byte; composites by their text.
  std::string identical(const std::vector<size_t>& positions, const ColumnSql& left,
                        const ColumnSql& right) const {
    const auto row = [&](const ColumnSql& column) {
      return listOf(positions,
                    [&](size_t i) { return digest_.hasFields(i) ? "(" + column(i) + ")::text" : column(i); });
    };
    return fmt::format("pg_catalog.record_image_eq(ROW({}), ROW({}))", row(left), row(right));
  }
  ColumnSql by(std::string (Installer::*column)(size_t) const) const {
    return [this, column](size_t i) { return (this->*column)(i); };
  }

  std::string insertFunction() const { return sharedName(layout_.stream, "insert"); }

  void createRowType() {
    connection_.execute(createCompositeSql(layout_.rowType(), layout_.types));
    collateNames(layout_.rowType());
  }

  // A comparison can use an index only under the column's collation, which prevails over the default one
  // alone.
  void collateNames(const std::string& composite) {
    for (const size_t i : layout_.locator) {
      const kernel::Type& type = layout_.types[i];
      if ((type.element ? type.element->base : type.base) != kernel::oid::Name) continue;
      connection_.execute(fmt::format(R"(ALTER TYPE {} ALTER ATTRIBUTE {} TYPE {} COLLATE "default")",
                                      composite, fieldName(i), fieldType(type)));
    }
  }

  void createViewsAndIndex() {
    const std::string name = connection_.query("SELECT $1::oid::regclass", {table_}).text(0, 0);
    const pg::Result names = connection_.query(
        "SELECT attname FROM pg_attribute WHERE attrelid = $1"
        " AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        {table_});
    if (static_cast<size_t>(names.rows()) < all_.size()) {
      throw std::runtime_error("table " + name + " does not have the columns of its query");
    }
    const ColumnSql column = [&](size_t i) {
      return pg::quoteIdentifier(names.view(static_cast<int>(i), 0));
    };

    for (const size_t i : all_) names_.push_back(column(i));
    if (isDistributed_) return sendToShards(connection_, [&] { digest_.index(connection_, table_, column); });

    // The views check the caller's privileges, unless row security is forced on the table. So they also test
    // for a right that its owner always has, and with which anyone could see the rows anyway.
    const std::string rows =
        fmt::format("{} WHERE has_table_privilege({}::regclass, 'TRIGGER WITH GRANT OPTION')", name,
                    pg::quoteLiteral(name));
    connection_.execute(fmt::format(
        "CREATE OR REPLACE VIEW {0} WITH (security_invoker) AS SELECT {3} FROM {2};"
        "CREATE OR REPLACE VIEW {1} WITH (security_invoker) AS"
        "  SELECT tableoid AS part, ctid AS place, {4} AS digest, ROW({5})::{6} AS image FROM {2};"
        "GRANT SELECT, INSERT, UPDATE, DELETE ON {0}, {1} TO PUBLIC",
        layout_.tableView(), layout_.placesView(), rows,
        listOf(all_, [&](size_t i) { return column(i) + " AS " + fieldName(i); }), digest_.sql(column),
        listOf(all_, column), layout_.rowType()));
    digest_.index(connection_, table_, column);
    if (!all_.empty()) return;
    // The server inserts through no view that lacks columns.
    connection_.query(
        fmt::format("CREATE OR REPLACE FUNCTION {}(integer) RETURNS void"
                    " BEGIN ATOMIC INSERT INTO {} SELECT FROM generate_series(1, $1); END",
                    insertFunction(), name));
    connection_.query("GRANT EXECUTE ON FUNCTION " + insertFunction() + " TO PUBLIC");
  }

  void createCasts() {
    for (const size_t i : all_) {
      const kernel::Type& type = layout_.types[i];
      const auto create = [&](const std::string& name, const std::string& from, const std::string& to,
                              const std::string& body) {
        connection_.execute(
            fmt::format("CREATE FUNCTION {0}({1}) RETURNS {2} STABLE RETURN {3};"
                        "GRANT EXECUTE ON FUNCTION {0} TO PUBLIC",
                        name, from, to, body));
      };
      if (needsCast(type)) create(castFunction(i), fieldType(type), type.baseName, "$1::" + type.baseName);
      if (type.oid == type.base) continue;
      // An outer join pads with NULL whatever the domain says. A subquery without rows gives such a NULL too.
      create(domainFunction(i), type.baseName, type.name,
             fmt::format("CASE num_nulls($1) WHEN 0 THEN $1::{0} ELSE (SELECT NULL::{0} WHERE false) END",
                         type.name));
    }
  }

  DistributedSql distributedSql() const {
    const auto column = [this](std::string prefix, bool isTable) -> ColumnSql {
      return [=, this](size_t i) { return prefix + (isTable ? names_[i] : fieldName(i)); };
    };
    const ColumnSql stored = column("t.", true);
    const ColumnSql given = column("r.", false);
    std::string byKey = fmt::format("{} = {}", digest_.sql(stored), digest_.sql(given));
    if (layout_.access == Layout::Access::PrimaryKey)
      byKey = listOf(
          layout_.locator,
          [&](size_t i) { return fmt::format("{} {} {}", stored(i), keyOperator(i), given(i)); }, " AND ");
    // Citus allows no cast to text of a column here.
    const auto same = [&](size_t i) {
      return layout_.types[i].family == kernel::Family::Composite
                 ? fmt::format(
                       "COALESCE(pg_catalog.record_image_eq({0}, {1}), pg_catalog.num_nulls({0}, {1}) = 2)",
                       stored(i), given(i))
                 : fmt::format("pg_catalog.record_image_eq(ROW({}), ROW({}))", stored(i), given(i));
    };
    const auto matchOf = [&](const std::vector<size_t>& positions) {
      return layout_.access == Layout::Access::PrimaryKey
                 ? byKey
                 : byKey + " AND " + listOf(positions, same, " AND ");
    };
    return {connection_,
            table_,
            layout_,
            names_,
            by(&Installer::sentColumn),
            {matchOf(layout_.locator), matchOf(all_)}};
  }

  void createFunctions() {
    const std::optional<DistributedSql> distributed =
        isDistributed_ ? std::optional(distributedSql()) : std::nullopt;
    const std::string read = "SELECT part, place, image FROM " + layout_.placesView();
    const std::string remove = fmt::format(
        "BEGIN DELETE FROM {} t USING {} r (part, place) WHERE t.place = r.place AND t.part = r.part; {} END",
        layout_.placesView(), kFirstTwo, kRestorePath);
    connection_.execute(fmt::format(
        "CREATE FUNCTION {write}({sent}[], bigint[], {sent}[], {sent}[], boolean, boolean)"
        " RETURNS void  LANGUAGE plpgsql {owner} {index} AS {writeBody};"
        "CREATE OR REPLACE FUNCTION {remove}(oid[], tid[]) RETURNS void"
        " LANGUAGE plpgsql {owner} {index} AS {removeBody};"
        "CREATE OR REPLACE FUNCTION {read}() RETURNS TABLE (part oid, place tid, image {row})"
        "  LANGUAGE {language} {owner} AS {readBody}",
        fmt::arg("write", layout_.writeFunction()), fmt::arg("remove", layout_.removeFunction()),
        fmt::arg("read", layout_.readFunction()), fmt::arg("row", layout_.rowType()),
        fmt::arg("sent", inbound_->type()), fmt::arg("owner", kAsOwner), fmt::arg("index", kByIndex),
        fmt::arg("writeBody", pg::quoteLiteral(distributed ? distributed->write() : writeBody())),
        fmt::arg("removeBody", pg::quoteLiteral(remove)),
        fmt::arg("readBody", pg::quoteLiteral(distributed ? distributed->read() : read)),
        fmt::arg("language", distributed ? "plpgsql" : "sql")));
    fixSettings(connection_, {layout_.writeFunction(), layout_.removeFunction()}, layout_.triggerSettings);
    takeBackDefaultPrivileges(connection_, layout_.stream);
    giveToOwner(connection_, table_,
                {layout_.writeFunction(), layout_.removeFunction(), layout_.readFunction()});
  }

  std::string writeBody() const {
    const std::string match = layout_.access == Layout::Access::PrimaryKey ? keyMatch() : digestMatch();
    return fmt::format(R"(
DECLARE
  written bigint;
BEGIN
  IF $1 IS NOT NULL THEN
    {};
    GET DIAGNOSTICS written = ROW_COUNT;
    IF NOT $6 AND written < (SELECT pg_catalog.sum(copies)::bigint FROM pg_catalog.unnest($2) copies) THEN
      RAISE SQLSTATE '{}' USING MESSAGE = 'a row that was retracted is missing from its table';
    END IF;
  END IF;
  IF $3 IS NOT NULL THEN
    {};
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> pg_catalog.cardinality($3) THEN
      RAISE SQLSTATE '{}' USING MESSAGE = 'a row to be updated is missing from the stream table';
    END IF;
  END IF;
  IF $4 IS NOT NULL THEN
    {};
  END IF;
  IF $5 THEN
    {}
  END IF;
  {}
END)",
                       deleteSql(match), kDrifted, updateSql(match), kMissingRow, insertSql(), kFinishWork,
                       kRestorePath);
  }

  std::string insertSql() const {
    if (all_.empty()) return "PERFORM " + insertFunction() + "(pg_catalog.cardinality($4))";
    return fmt::format(R"(INSERT INTO {} SELECT {} FROM pg_catalog.unnest($4) r;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < pg_catalog.cardinality($4) THEN
      RAISE SQLSTATE '55000' USING MESSAGE = 'a trigger or a rule on its table has kept a row out';
    END IF)",
                       layout_.tableView(), listOf(all_, by(&Installer::sentColumn)));
  }

  std::string deleteSql(const std::string& match) const {
    if (layout_.access == Layout::Access::PrimaryKey) {
      return fmt::format("DELETE FROM {} t USING pg_catalog.unnest($1) r WHERE {}", layout_.tableView(),
                         match);
    }
    return fmt::format(
        R"(DELETE FROM {0} t USING {3} r,
      LATERAL (SELECT part, place FROM {0} p
               WHERE p.digest = {1} AND {2} LIMIT r.unnest) copies
      WHERE t.place = copies.place AND t.part = copies.part)",
        layout_.placesView(), digest_.sql(by(&Installer::sentBase)),
        identical(
            all_, [](size_t i) { return "(p.image)." + fieldName(i); }, by(&Installer::sentImage)),
        kFirstTwo);
  }

  std::string updateSql(const std::string& match) const {
    std::vector<size_t> changing = all_;
    for (const size_t position : layout_.locator) std::erase(changing, position);
    if (changing.empty()) return "NULL";
    return fmt::format("UPDATE {} t SET {} FROM pg_catalog.unnest($3) r WHERE {}", layout_.tableView(),
                       listOf(changing, [&](size_t i) { return fieldName(i) + " = " + sentColumn(i); }),
                       match);
  }

  // With a plain `=`, the planner could read a table that it takes to be tiny in full, in the index's order.
  // Both matches avoid it, which leaves one index lookup for each row as the only plan.
  std::string digestMatch() const {
    return fmt::format("{} = ANY (ARRAY[{}]) AND {}", digest_.sql(stored),
                       digest_.sql(by(&Installer::sentBase)),
                       identical(layout_.locator, by(&Installer::storedBase), by(&Installer::sentBase)));
  }

  std::string keyMatch() const {
    const auto equals = [&](size_t i) {
      const kernel::Type& type = layout_.types[i];
      if (type.element)
        return fmt::format("{0} OPERATOR(pg_catalog.>=) {1} AND {0} OPERATOR(pg_catalog.<=) {1}",
                           storedBase(i), sentBase(i));
      return fmt::format("{} {} ANY (ARRAY[{}])", storedBase(i), keyOperator(i), sentBase(i));
    };
    return listOf(layout_.locator, equals, " AND ");
  }

  /// The equality of the primary key's index, which for an extension's type is not on the search path.
  std::string keyOperator(size_t position) const {
    const pg::Result found = connection_.query(R"(
        SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
        FROM pg_index, unnest(indkey, indclass) key (attnum, class), pg_opclass c, pg_amop, pg_operator o
        WHERE indrelid = $1 AND indisprimary AND key.attnum = (SELECT attnum FROM pg_attribute
            WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum OFFSET $2 LIMIT 1)
          AND c.oid = key.class AND amopfamily = opcfamily
          AND amoplefttype = opcintype AND amoprighttype = opcintype AND amopstrategy = 3 AND o.oid = amopopr)",
                                               {table_, position});
    if (found.rows() == 0)
      throw std::runtime_error("the stream table does not have its declared primary key");
    return found.text(0, 0);
  }

  pg::Connection& connection_;
  kernel::Oid table_;
  const Layout& layout_;
  Digest digest_;
  std::optional<Inbound> inbound_;
  std::vector<std::string> names_;  ///< Of the table's columns.
  std::vector<size_t> all_;
  const bool isDistributed_;
};

}  // namespace

void installSink(pg::Connection& connection, StreamId stream, kernel::Oid table, const delta::Plan& plan) {
  Layout layout(stream, plan);
  layout.types = withPresentNames(connection, layout.types);
  Installer(connection, table, layout).install();
}

}  // namespace domino::sink
