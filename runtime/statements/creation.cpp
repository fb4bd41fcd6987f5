#include "runtime/statements/creation.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/catalog/clocks.h"
#include "runtime/catalog/drafts.h"
#include "runtime/catalog/nodes.h"
#include "runtime/catalog/rights.h"
#include "runtime/catalog/setup/install.h"
#include "runtime/catalog/sources.h"
#include "runtime/postgres/live_catalog.h"
#include "runtime/sink/install.h"
#include "runtime/statements/grouping.h"
#include "runtime/stream/history/replacement.h"
#include "runtime/stream/planning.h"
#include "runtime/system/retry.h"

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

  Created run() {
    if (!plan()) {
      context_.notice(connection_,
                      fmt::format("relation \"{}\" already exists, skipping", statement_.name.name));
      return {};
    }
    chooseOwner();
    checkSources();
    checkGroup(context_, connection_, options_.group.value_or(""), version_ == 1);
    if (!options_.group.value_or("").empty() && options_.paused.value_or(false) && !old_) {
      throw pg::Error("a stream that starts paused cannot join a group", "0A000", "",
                      "RESUME it, and then SET its stream_group.");
    }
    id_ = catalog::nextStreamId(connection_);
    if (old_) connection_.execute("SAVEPOINT draft");
    createView();
    createTable();
    record();
    const Created created = old_ ? compareWithOld(*old_) : Created{};
    if (created.unchanged || created.mustWait) {
      connection_.execute("ROLLBACK TO draft");
      return created;
    }
    if (!old_) sink::installSink(connection_, id_, table_, plan_);
    sink::installServerFunctions(connection_, id_, table_, plan_);
    if (auto notice =
            old_ ? std::nullopt : repeatedJoinNotice(connection_, id_, plan_, options_.group.value_or("")))
      bound_.notices.push_back(std::move(*notice));
    for (const std::string& notice : statement_.notices) context_.notice(connection_, notice);
    for (const std::string& notice : bound_.notices) context_.notice(connection_, notice);
    catalog::markApplied(connection_, context_.request.id);
    return created;
  }

 private:
  /// Gives false if the name is taken, and that is no error.
  bool plan() {
    const bool isUsuallyExtended = catalog::defaultDialect(connection_) == "extended";
    if (!claimName()) return false;
    const catalog::AsCaller caller(connection_, context_.request);
    if (!caller.hasRole() && !caller.isSuperuser()) {
      throw pg::Error(
          fmt::format("the service's role is no member of role {}, which would own the stream",
                      context_.request.role),
          "42501", "",
          fmt::format("Run GRANT {} TO the service's role.", pg::quoteIdentifier(context_.request.role)));
    }
    if (caller.hasRole() && !old_) owner_ = context_.request.role;
    version_ = std::stoi(chooseSetting(connection_, "domino.default_version", "2", "1"));
    if (old_) version_ = old_->record.isDedicated ? 1 : 2;
    const bool extended =
        (isUsuallyExtended || (old_ && old_->record.isExtended)
             ? chooseSetting(connection_, "domino.dialect", "extended", "standard")
             : chooseSetting(connection_, "domino.dialect", "standard", "extended")) == "extended";
    kernel::Settings settings = pg::readSettings(connection_);
    settings.values.insert(caller.syntax().begin(), caller.syntax().end());
    planned_ =
        stream::planQuery(connection_, *context_.resources.locale, statement_,
                          {extended ? frontend::Dialect::Extended : frontend::Dialect::Standard, settings},
                          {.role = context_.request.role}, old_ ? old_->record.table : 0);
    return true;
  }

  bool claimName() {
    schema_ = statement_.name.schema.empty() ? catalog::AsCaller(connection_, context_.request).firstSchema()
                                             : statement_.name.schema;
    if (schema_.empty()) throw pg::Error("no schema has been selected to create in", "3F000");
    if (schema_.starts_with("pg_temp")) throw pg::Error("a stream cannot be temporary", "0A000");
    name_ = quote({schema_, statement_.name.name});
    // Of two statements for one name, the second must see the first one's table.
    connection_.query("SELECT pg_advisory_xact_lock(1685024107, hashtext($1))", {name_});
    const Oid existing = relationNamed();
    if (existing == 0 || statement_.ifNotExists) return existing == 0;
    if (!statement_.orReplace)
      throw pg::Error(fmt::format("relation \"{}\" already exists", statement_.name.name), "42P07");
    const auto found = catalog::findStreamByTable(connection_, existing);
    if (!found) throw pg::Error(fmt::format("\"{}\" is not a stream", statement_.name.name), "42809");
    requireOwner(context_, connection_, existing, statement_.name.name);
    old_ = catalog::readStream(connection_, found->id);
    if (!old_) throw TryAgain("the end of a change of the stream");
    owner_ = catalog::ownerOf(connection_, existing);
    return true;
  }

  Created compareWithOld(const catalog::StoredStream& old) {
    const StreamId oldId = old.record.id;
    Created created;
    for (const catalog::StreamListing& other : catalog::draftsOf(connection_, oldId)) {
      if (other.id == id_) continue;
      if (catalog::isSameStream(connection_, id_, other.id)) return {.mustWait = true};
      created.overruled.push_back(other.id);
    }
    if (!catalog::makeDraft(connection_, id_, oldId, statement_.plainQuery)) {
      created.unchanged = {oldId, old.record.isDedicated, statement_.name.name, old.record.hasHistory};
    } else if (!statement_.discardHistory) {
      stream::planSuccession(old, plan_);
    }
    return created;
  }

  /// A service that is no superuser cannot act as one, nor write a table that one owns.
  void chooseOwner() {
    if (!owner_.empty()) return;
    owner_ = catalog::ownerOf(connection_, firstSource());
    bound_.notices.push_back(fmt::format("the stream belongs to role {}, as its source does", owner_));
  }

  Oid firstSource() const {
    const auto streamed = std::ranges::find_if(bound_.uses.tables, [](const auto& source) {
      return std::ranges::any_of(source.second, [](ir::Mode mode) { return mode != ir::Mode::Dimension; });
    });
    return streamed->first;
  }

  Oid relationNamed() {
    return static_cast<Oid>(
        connection_.query("SELECT pg_catalog.to_regclass($1)::pg_catalog.oid", {name_}).integer(0, 0));
  }

  void checkSources() {
    if (old_) catalog::requireFullRead(connection_, context_.request.role, bound_.uses);
    catalog::requireFullRead(connection_, owner_, bound_.uses);
    for (const auto& [table, modes] : bound_.uses.tables) {
      const bool retracts =
          std::ranges::any_of(modes, [](ir::Mode mode) { return mode != ir::Mode::Insert; });
      const pg::Result facts = connection_.query(
          "SELECT oid::regclass, relrowsecurity,"
          " pg_has_role(relowner, 'USAGE') AND NOT row_security_active(oid),"
          " relowner::regrole, quote_ident(current_user) FROM pg_class WHERE oid = $1",
          {table});
      const std::string refusal = fmt::format("cannot stream from {}: ", facts.view(0, 0));
      if (const auto objection = catalog::objectionTo(connection_, table, retracts))
        throw pg::Error(refusal + *objection, "0A000");
      if (!facts.boolean(0, 2)) {
        throw pg::Error(
            refusal + "the service's role must own it, and see all its rows", "42501", "",
            fmt::format("Run GRANT {0} TO {1}; with FORCE ROW LEVEL SECURITY, also ALTER ROLE {1} BYPASSRLS.",
                        facts.view(0, 3), facts.view(0, 4)));
      }
      rowSecurity_ |= facts.boolean(0, 1);
    }
  }

  /// The server runs users' code even here: a domain's check of a literal, or a constant in a partition key.
  void asCaller(const std::string& sql) {
    connection_.execute("SET LOCAL statement_timeout = '10s'");
    try {
      catalog::executeAs(connection_, owner_, plan_.settings, sql);
    } catch (const pg::Error& error) {
      if (error.sqlState != "57014") throw;
      throw pg::Error("a function that the definition calls was cancelled, or did not return within 10 s",
                      "55000", error.context);
    }
    connection_.execute("SET LOCAL statement_timeout = 0");
  }

  /// The caller makes it under the stream's own name, where it has the right to.
  void createView() {
    const std::string name = old_ ? fmt::format("{}$draft", id_) : statement_.name.name;
    name_ = quote({schema_, name});
    asCaller(fmt::format("CREATE VIEW {} {} WITH (security_invoker) AS {}", name_, quoteAll(planned_.names),
                         statement_.plainQuery));
    view_ = relationNamed();
    catalog::adoptQuery(connection_, id_, view_, name);
  }

  std::string columnsSql() {
    const pg::Result columns = connection_.query(
        "SELECT atttypid, format('%I %s%s', attname, format_type(atttypid, atttypmod),"
        " CASE WHEN attcollation <> typcollation THEN ' COLLATE ' || attcollation::regcollation END),"
        " attname FROM pg_attribute JOIN pg_type t ON t.oid = atttypid"
        " WHERE attrelid = $1 AND attnum > 0 ORDER BY attnum",
        {view_});
    std::vector<std::string> parts;
    for (int row = 0; row < columns.rows(); ++row) {
      const size_t place =
          std::ranges::find(plan_.sink.names, columns.view(row, 2)) - plan_.sink.names.begin();
      const kernel::Type& type = plan_.columns[plan_.sink.columns.at(place)].type;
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
    if (!old_ && !options_.paused.value_or(false)) catalog::refuseIfPublished(connection_, table_);
    if (rowSecurity_) connection_.execute(fmt::format("ALTER TABLE {} ENABLE ROW LEVEL SECURITY", name_));
    if (!old_ && !plan_.distributedBy.empty())
      catalog::distribute(connection_, table_, plan_.sink.names[plan_.distributedBy.front()]);
  }

  void record() {
    catalog::addStream(connection_,
                       {.id = id_,
                        .table = table_,
                        .view = view_,
                        .dialect = bound_.dialect == frontend::Dialect::Extended ? "extended" : "standard",
                        .version = version_,
                        .aggregates = bound_.aggregates,
                        .isPaused = !old_ && options_.paused.value_or(false),
                        .request = context_.request.id,
                        .replaces = old_ ? old_->record.id : 0});
    if (old_) catalog::copyOptions(connection_, id_, old_->record.id);
    if (options_.onError) catalog::setOnError(connection_, id_, *options_.onError);
    if (options_.clock) catalog::setClockPeriod(connection_, id_, *options_.clock);
    stream::store(connection_, id_, planned_, delta::initialStateIds(plan_));
    if (auto notice = catalog::clockNotice(connection_, id_, plan_, options_.clock.has_value()))
      bound_.notices.push_back(std::move(*notice));
  }

  const Context& context_;
  const frontend::CreateStream& statement_;
  pg::Connection& connection_;
  Options options_;
  std::string owner_;
  std::string schema_;
  std::string name_;
  std::optional<catalog::StoredStream> old_;  ///< The stream that it replaces.
  int version_ = 2;
  stream::Planned planned_{};
  frontend::BoundStream& bound_ = planned_.bound;
  const delta::Plan& plan_ = planned_.plan;
  bool rowSecurity_ = false;
  StreamId id_ = 0;
  Oid view_ = 0;
  Oid table_ = 0;
};

}  // namespace

Created createObjects(const Context& context, const frontend::CreateStream& statement,
                      pg::Connection& connection) {
  return Creation(context, statement, connection).run();
}

}  // namespace domino::statements
