#include "runtime/postgres/live_catalog.h"

#include <absl/strings/str_join.h>

#include <algorithm>

namespace domino::embedded {
extern const std::string_view catalogQueries;
}

namespace domino::pg {
namespace {

/// The query of live_catalog.sql that has this variable, with the condition in its place.
Connection::Request rowsOf(const std::string& variable, const std::string& condition,
                           std::vector<Parameter> parameters = {}) {
  const std::string_view all = embedded::catalogQueries;
  const size_t at = all.find(" :" + variable) + 1;
  const size_t begin = all.rfind("\nSELECT ", at);
  std::string sql(all.substr(begin, all.find(";\n", at) - begin));
  sql.replace(at - begin, variable.size() + 1, "(" + condition + ")");
  return {std::move(sql), std::move(parameters)};
}

/// `rows` has one column. Gives each value, its text, and the value that this text is read as.
std::string withTexts(const std::string& rows, const ir::Type& type) {
  const std::string asText = "pg_catalog.format('%s', v)";
  const std::string columns =
      type.textual ? "t, t, t" : "v, t, CASE WHEN NOT absent THEN CAST(t AS " + type.baseName + ") END";
  return "SELECT " + columns + ", absent FROM (SELECT v, " + asText + ", v IS NOT DISTINCT FROM NULL FROM (" +
         rows + ") a(v) OFFSET 0) b(v, t, absent)";
}

/// Some settings of DateStyle and extra_float_digits print less than a value holds.
bool readsBack(const Result& result, int row) {
  return result.view(row, 0) == result.view(row, 2);
}

}  // namespace

LiveCatalog::LiveCatalog(Connection& connection, bool xmlIsText, Speaker speaker)
    : connection_(connection), speaker_(std::move(speaker)) {
  const Result path = connection_.prepared(
      "SELECT pg_catalog.current_setting('search_path'), "
      "pg_catalog.unnest(pg_catalog.current_schemas(true))");
  searchPathSetting_ = path.text(0, 0);
  for (int row = 0; row < path.rows(); ++row) searchPath_.push_back(path.text(row, 1));
  if (!speaker_.schemas.empty()) searchPath_ = speaker_.schemas;
  if (speaker_.functionPath.empty()) speaker_.functionPath = searchPathSetting_;
  fetch({rowsOf("types", "t.oid < 10000 AND t.typrelid = 0"), rowsOf("casts", "true"),
         rowsOf("collations", "c.oid IN (100, 950)")});
  types_.find(kernel::oid::Xml)->hasBinaryFormat = !xmlIsText;
  const std::string mayAsk =
      "SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace "
      "WHERE n.nspname = 'domino' AND p.proname = 'is_aggregate_stream' "
      "AND has_schema_privilege(n.oid, 'USAGE') AND has_function_privilege(p.oid, 'EXECUTE')";
  knowsStreams_ = inSystemPath({{mayAsk, {}}}).front().rows() > 0;
}

void LiveCatalog::fetchByName(Object kind, const std::string& name) {
  switch (kind) {
    case Object::Table:
      return fetchTables(name);
    case Object::Type:
      return fetch({rowsOf("types", "t.typname = $1", {name}), rowsOf("labels", "t.typname = $1", {name}),
                    rowsOf("attributes", "c.relname = $1", {name})});
    case Object::Operator:
      return fetch({rowsOf("operators", "o.oprname = $1", {name})});
    case Object::Function:
      return fetch({rowsOf("functions", "p.proname = $1", {name})});
    case Object::Collation:
      return fetch({rowsOf("collations", "c.collname = $1", {name})});
  }
}

void LiveCatalog::fetchByOid(Object kind, ir::Oid oid) {
  if (kind == Object::Type) {
    fetch({rowsOf("types", "t.oid = $1", {oid}), rowsOf("labels", "t.oid = $1", {oid}),
           rowsOf("attributes", "c.oid = (SELECT typrelid FROM pg_type WHERE oid = $1)", {oid})});
  } else if (kind == Object::Function) {
    fetch({rowsOf("functions", "p.oid = $1", {oid})});
  } else if (kind == Object::Collation) {
    fetch({rowsOf("collations", "c.oid = $1", {oid})});
  }
}

ir::Definition LiveCatalog::definitionOf(const ir::FunctionInfo& function, const std::string& callersPath) {
  versions_.merge(readVersions(connection_, {function.oid}));
  return readFunction(connection_, function.oid, speaker_.role,
                      callersPath.empty() ? speaker_.functionPath : callersPath);
}

void LiveCatalog::fetchTables(const std::string& name) {
  versions_.merge(readVersionsOfRelations(connection_, name));
  fetch({rowsOf("tables", "c.relname = $1", {name}), rowsOf("attributes", "c.relname = $1", {name})});
  if (!knowsStreams_) return;
  const std::string sql = "SELECT oid, domino.is_aggregate_stream(oid) FROM pg_class WHERE relname = $1";
  const Result streams = inSystemPath({{sql, {name}}}).front();
  for (int row = 0; row < streams.rows(); ++row) {
    if (ir::Table* table = tables_.find(static_cast<ir::Oid>(streams.integer(row, 0)))) {
      table->isAggregateStream = streams.boolean(row, 1);
    }
  }
}

void LiveCatalog::fetch(std::vector<Connection::Request> requests) {
  for (const Result& result : inSystemPath(std::move(requests))) {
    std::vector<std::string_view> fields(result.columns());
    for (int row = 0; row < result.rows(); ++row) {
      for (int column = 0; column < result.columns(); ++column) fields[column] = result.view(row, column);
      addRow(fields);
    }
  }
}

/// One round trip, in which nothing of the user's can stand in for a built-in object.
std::vector<Result> LiveCatalog::inSystemPath(std::vector<Connection::Request> requests) {
  const std::string setPath = "SELECT pg_catalog.set_config('search_path', $1, true)";
  requests.insert(requests.begin(), {setPath, {"pg_catalog, pg_temp"}});
  requests.push_back({setPath, {searchPathSetting_}});
  const std::vector<Result> results = connection_.pipeline(requests);
  return {results.begin() + 1, results.end() - 1};
}

std::vector<std::string> LiveCatalog::names(const std::string& sql, const std::string& schema) {
  const std::vector<std::string> wanted = schemas(schema);
  const Result result = inSystemPath({{sql, {}}}).front();
  std::vector<std::string> names;
  for (int row = 0; row < result.rows(); ++row) {
    if (std::count(wanted.begin(), wanted.end(), result.view(row, 0)) > 0)
      names.push_back(result.text(row, 1));
  }
  return names;
}

std::vector<std::string> LiveCatalog::tableNames(const std::string& schema) {
  return names(
      "SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
      "WHERE relkind IN ('r', 'p', 'm', 'v', 'f') AND c.oid >= 16384 ORDER BY 2",
      schema);
}

std::vector<std::string> LiveCatalog::functionNames(const std::string& schema) {
  return names(
      "SELECT DISTINCT nspname, proname FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace ORDER BY 2",
      schema);
}

/// Throws InvalidValue if the server refuses the statement, and leaves the transaction usable.
Result LiveCatalog::attempt(const std::string& sql, Format format) {
  connection_.execute("SAVEPOINT domino_catalog");
  try {
    Result result = connection_.query(sql, {}, format);
    connection_.execute("RELEASE domino_catalog");
    return result;
  } catch (const Error& error) {
    if (error.isTransient()) throw;
    connection_.execute("ROLLBACK TO domino_catalog; RELEASE domino_catalog");
    throw ir::InvalidValue(error.what(), error.sqlState);
  }
}

std::optional<std::vector<ir::Constant>> LiveCatalog::readLiterals(const ir::Type& type,
                                                                   const std::vector<std::string>& texts) {
  std::string rows;
  for (const std::string& text : texts) {
    rows += (rows.empty() ? "VALUES (" : ", (") + quoteLiteral(text) + "::" + type.name + ")";
  }
  const Result result = attempt(withTexts(rows, type), Format::Binary);
  std::vector<ir::Constant> values;
  for (int row = 0; row < result.rows(); ++row) {
    values.push_back({result.text(row, 0), readsBack(result, row) ? result.text(row, 1) : texts[row]});
  }
  return values;
}

std::optional<ir::Constant> LiveCatalog::evaluate(const std::string& sql, const ir::Type& type) {
  try {
    const Result result = attempt(withTexts("SELECT " + sql, type), Format::Binary);
    if (result.view(0, 3).front() != '\0') return ir::Constant{};
    if (!readsBack(result, 0)) return std::nullopt;
    return ir::Constant{result.text(0, 0), result.text(0, 1)};
  } catch (const ir::InvalidValue&) {
    return std::nullopt;
  }
}

int32_t LiveCatalog::readModifier(ir::Oid type, const std::vector<std::string>& modifiers) {
  const std::string function =
      inSystemPath({{"SELECT typmodin FROM pg_type WHERE oid = $1", {type}}}).front().text(0, 0);
  std::string list;
  for (const std::string& modifier : modifiers) list += (list.empty() ? "" : ", ") + quoteLiteral(modifier);
  const std::string sql = "SELECT " + function + "(ARRAY[" + list + "]::pg_catalog.cstring[])";
  return static_cast<int32_t>(attempt(sql, Format::Text).integer(0, 0));
}

std::string LiveCatalog::writeModifier(ir::Oid type, int32_t typmod) {
  const std::string sql = "SELECT substr(format_type($1, $2), length(format_type($1, -1)) + 1)";
  return inSystemPath({{sql, {type, typmod}}}).front().text(0, 0);
}

kernel::Settings readSettings(Connection& connection) {
  const Result result = connection.prepared(
      "SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.string_to_table($1, ' ') name",
      {absl::StrJoin(kernel::kFixedSettings, " ", absl::StreamFormatter())});
  kernel::Settings settings{.serverVersion = connection.serverVersion()};
  for (int row = 0; row < result.rows(); ++row) settings.values[result.text(row, 0)] = result.text(row, 1);
  return settings;
}

bool isSyntaxSetting(std::string_view name) {
  return name == "search_path" || name == "standard_conforming_strings" || name == "quote_all_identifiers" ||
         name == "transform_null_equals";
}

void adoptSettings(Connection& connection, const kernel::Settings& settings) {
  std::vector<Connection::Request> requests;
  for (const auto& [name, value] : settings.values) {
    if (std::ranges::count(kernel::kFixedSettings, name) > 0)
      requests.push_back({"SELECT set_config($1, $2, true)", {name, value}});
  }
  if (!requests.empty()) connection.pipeline(requests);
}

}  // namespace domino::pg
