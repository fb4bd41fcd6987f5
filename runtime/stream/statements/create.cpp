// CREATE STREAM: one transaction makes the view, the table and the record, and the backfill follows.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/postgres/live_catalog.h"
#include "runtime/sink/install.h"
#include "runtime/stream/planning.h"
#include "runtime/stream/signals.h"
#include "runtime/stream/statements/context.h"

namespace domino::statements {

namespace {

using kernel::Oid;

/// Leaves room in each page, so that an update of a result row needs no new index entry.
constexpr std::string_view kFillFactor = "fillfactor = 70";

std::string chooseSetting(pg::Connection& connection, const char* name, std::string_view usual,
                          std::string_view other) {
  const std::string value =
      connection.query("SELECT pg_catalog.lower(pg_catalog.current_setting($1, true))", {name}).text(0, 0);
  if (value.empty() || value == usual || value == other) return std::string(value.empty() ? usual : value);
  throw pg::Error(fmt::format("invalid value for parameter \"{}\": \"{}\"", name, value), "22023", "",
                  fmt::format("Use {} or {}.", usual, other));
}

std::string quoteAll(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  for (const std::string& name : names) quoted.push_back(pg::quoteIdentifier(name));
  return fmt::format("({})", fmt::join(quoted, ", "));
}

class Creation {
 public:
  Creation(const Context& context, const frontend::CreateStream& statement, pg::Connection& connection)
      : context_(context), statement_(statement), connection_(connection), options_(statement.options) {}

  void run() {
    if (!plan())
      return context_.notice(connection_,
                             fmt::format("relation \"{}\" already exists, skipping", statement_.name.name));
    chooseOwner();
    checkSources();
    id_ = connection_.execute("SELECT nextval('domino_private.streams_id_seq')").integer(0, 0);
    createView();
    createTable();
    record();
    sink::installSink(connection_, id_, table_, plan_);
    sink::installServerFunctions(connection_, id_, table_, plan_);
    for (const std::string& notice : statement_.notices) context_.notice(connection_, notice);
    for (const std::string& notice : bound_.notices) context_.notice(connection_, notice);
    catalog::markApplied(connection_, context_.request.id);
  }

 private:
  /// Gives false if the name is taken, and that is no error.
  bool plan() {
    const catalog::AsCaller caller(connection_, context_.request);
    if (!caller.hasRole() && !caller.isSuperuser()) {
      throw pg::Error(
          fmt::format("the service's role is no member of role {}, which would own the stream",
                      context_.request.role),
          "42501", "",
          fmt::format("Run GRANT {} TO the service's role.", pg::quoteIdentifier(context_.request.role)));
    }
    if (caller.hasRole()) owner_ = context_.request.role;
    const std::string schema = statement_.name.schema.empty() ? caller.firstSchema() : statement_.name.schema;
    if (schema.empty()) throw pg::Error("no schema has been selected to create in", "3F000");
    if (schema.starts_with("pg_temp")) throw pg::Error("a stream cannot be temporary", "0A000");
    name_ = quote({schema, statement_.name.name});
    // Of two statements for one name, the second must see the first one's table.
    connection_.query("SELECT pg_catalog.pg_advisory_xact_lock(1685024107, pg_catalog.hashtext($1))",
                      {name_});
    if (relationNamed() != 0) {
      if (statement_.ifNotExists) return false;
      throw pg::Error(fmt::format("relation \"{}\" already exists", statement_.name.name), "42P07");
    }

    version_ = std::stoi(chooseSetting(connection_, "domino.default_version", "2", "1"));
    const bool extended = chooseSetting(connection_, "domino.dialect", "standard", "extended") == "extended";
    kernel::Settings settings = pg::readSettings(connection_);
    settings.values.insert(caller.syntax().begin(), caller.syntax().end());
    stream::Planned planned =
        stream::planQuery(connection_, *context_.facilities.locale, statement_,
                          {extended ? frontend::Dialect::Extended : frontend::Dialect::Standard, settings});
    bound_ = std::move(planned.bound);
    plan_ = std::move(planned.plan);
    return true;
  }

  /// A service that is no superuser cannot act as one, nor write a table that one owns.
  void chooseOwner() {
    if (!owner_.empty()) return;
    owner_ =
        connection_.query("SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = $1", {firstSource()})
            .text(0, 0);
    bound_.notices.push_back(fmt::format("the stream belongs to role {}, as its source does", owner_));
  }

  Oid firstSource() const {
    const auto streamed = std::ranges::find_if(bound_.modes, [](const auto& source) {
      return std::ranges::any_of(source.second, [](ir::Mode mode) { return mode != ir::Mode::Dimension; });
    });
    return streamed->first;
  }

  Oid relationNamed() {
    return static_cast<Oid>(
        connection_.query("SELECT pg_catalog.to_regclass($1)::pg_catalog.oid", {name_}).integer(0, 0));
  }

  void checkSources() {
    for (const auto& [table, modes] : bound_.modes) {
      catalog::requireFullRead(connection_, owner_, table);
      const bool retracts =
          std::ranges::any_of(modes, [](ir::Mode mode) { return mode != ir::Mode::Insert; });
      const pg::Result facts = connection_.query(
          "SELECT oid::regclass, domino_private.objection_to(oid, $2), relrowsecurity,"
          " pg_has_role(relowner, 'USAGE') AND NOT row_security_active(oid), relowner::regrole, "
          "quote_ident(current_user)"
          " FROM pg_class WHERE oid = $1",
          {table, retracts ? "t" : "f"});
      const std::string refusal = fmt::format("cannot stream from {}: ", facts.view(0, 0));
      if (!facts.isNull(0, 1)) throw pg::Error(refusal + facts.text(0, 1), "0A000");
      if (!facts.boolean(0, 3)) {
        throw pg::Error(
            refusal + "the service's role must own it, and see all its rows", "42501", "",
            fmt::format("Run GRANT {0} TO {1}; with FORCE ROW LEVEL SECURITY, also ALTER ROLE {1} BYPASSRLS.",
                        facts.view(0, 4), facts.view(0, 5)));
      }
      rowSecurity_ |= facts.boolean(0, 2);
    }
  }

  void asCaller(const std::string& sql) { catalog::executeAs(connection_, owner_, plan_.settings, sql); }

  /// The caller makes it under the stream's own name, where it has the right to.
  void createView() {
    asCaller(fmt::format("CREATE VIEW {} {} WITH (security_invoker) AS {}", name_, quoteAll(plan_.sink.names),
                         statement_.plainQuery));
    view_ = relationNamed();
    connection_.query("SELECT domino_private.adopt_query($1::oid, $2, $3)",
                      {view_, statement_.name.name, id_});
  }

  std::string columnsSql() {
    const pg::Result columns = connection_.query(
        "SELECT atttypid, format('%I %s%s', attname, format_type(atttypid, atttypmod), CASE WHEN "
        "attcollation <> typcollation"
        "  THEN ' COLLATE ' || attcollation::regcollation END)"
        " FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = $1 AND attnum > 0 ORDER BY "
        "attnum",
        {view_});
    std::vector<std::string> parts;
    for (int row = 0; row < columns.rows(); ++row) {
      const kernel::Type& type = plan_.columns[plan_.sink.columns.at(row)].type;
      if (columns.integer(row, 0) != type.oid) {
        throw pg::Error(fmt::format("PostgreSQL makes column {} of the query, where Domino would compute {}",
                                    columns.view(row, 1), type.name),
                        "0A000", "", "Cast the column's arguments to the types that you mean.");
      }
      parts.push_back(columns.text(row, 1));
    }
    if (plan_.sink.declaredKey) {
      std::vector<std::string> key;
      for (size_t position : plan_.sink.locator) key.push_back(plan_.sink.names[position]);
      parts.push_back("PRIMARY KEY " + quoteAll(key));
    }
    return fmt::format("({})", fmt::join(parts, ", "));
  }

  void createTable() {
    std::string sql = fmt::format("CREATE TABLE {} {}", name_, columnsSql());
    const bool isHeap = statement_.accessMethod.empty() || statement_.accessMethod == "heap";
    if (!statement_.partitionBy.empty()) {
      sql += fmt::format(" PARTITION BY {}\n", statement_.partitionBy);
    } else if (isHeap && plan_.sink.unique && !plan_.sink.appendOnly) {
      options_.storage.emplace("fillfactor", kFillFactor);
    }
    // Before version 17 a partitioned table has no access method, and its partitions are heaps anyway.
    if (!statement_.accessMethod.empty() && (!isHeap || statement_.partitionBy.empty())) {
      sql += " USING " + pg::quoteIdentifier(statement_.accessMethod);
    }
    if (!options_.storage.empty()) sql += " WITH " + options_.storageSql();
    asCaller(sql);
    table_ = relationNamed();
    // A paused stream leaves time to make its table on the subscriber.
    if (!options_.paused.value_or(false))
      connection_.query("SELECT domino_private.refuse_if_published($1::oid, 'the stream''s table')",
                        {table_});
    if (rowSecurity_) connection_.execute(fmt::format("ALTER TABLE {} ENABLE ROW LEVEL SECURITY", name_));
  }

  void record() {
    const bool paused = options_.paused.value_or(false);
    connection_.query(
        "INSERT INTO domino_private.streams (id, relation, shape, owner, query, definition, dialect, "
        "version, on_error,"
        "  plan, has_history, aggregates, types, state, building, request)"
        " SELECT $1, oid, domino_private.shape_of(oid), relowner, $3::oid, $4, $5, $6, $7, '', false, $8, "
        "'{}',"
        "  $9::text, $9::text = 'running', $10 FROM pg_class WHERE oid = $2",
        {id_, table_, view_, context_.request.statement,
         bound_.dialect == frontend::Dialect::Extended ? "extended" : "standard", version_,
         options_.onError.value_or("fail"), bound_.aggregates, paused ? "paused" : "running",
         context_.request.id});
    connection_.query("INSERT INTO domino_private.progress (stream) VALUES ($1)", {id_});
    catalog::storePlan(connection_, id_, plan_, bound_.modes, 0);
    connection_.query(
        "SELECT domino_private.follow_stream_table(s, true) FROM domino_private.streams s WHERE id = $1",
        {id_});
  }

  const Context& context_;
  const frontend::CreateStream& statement_;
  pg::Connection& connection_;
  Options options_;
  std::string owner_;
  std::string name_;
  int version_ = 2;
  frontend::BoundStream bound_{};
  delta::Plan plan_;
  bool rowSecurity_ = false;
  StreamId id_ = 0;
  Oid view_ = 0;
  Oid table_ = 0;
};

}  // namespace

void create(const Context& context, const frontend::CreateStream& statement) {
  const bool applied = context.request.applied;
  if (!applied)
    context.transact([&](pg::Connection& connection) { Creation(context, statement, connection).run(); });

  const pg::Result made = context.facilities.connections.acquire()->query(
      "SELECT id, version FROM domino_private.streams WHERE request = $1", {context.request.id});
  if (made.rows() == 0) {
    if (applied) throw pg::Error("the stream failed or was dropped during its backfill", "42P01");
    return;
  }
  const StreamId id = made.integer(0, 0);
  try {
    context.roster.open(id, static_cast<int>(made.integer(0, 1)))->build(context.request.id);
  } catch (const std::exception& error) {
    if (stream::isTransient(error)) throw;
    erase(context, {.streams = {id}, .cascade = true});
    throw;
  }
  context.transact([&](pg::Connection& connection) {
    connection.query("UPDATE domino_private.streams SET request = NULL WHERE id = $1", {id});
    catalog::finishRequest(connection, context.request.id, std::nullopt);
  });
}

}  // namespace domino::statements
