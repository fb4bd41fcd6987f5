// Each call has three objects of one name: the composite type of its arguments; an inner function, whose
// standard body follows renames and makes the server refuse to drop what it uses; and an outer one that runs
// as the owner.
#include "runtime/sink/server_function.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <unordered_map>

#include "runtime/postgres/live_catalog.h"
#include "runtime/sink/inbound.h"
#include "runtime/sink/record_types.h"

namespace domino::sink {
namespace {

constexpr std::string_view kNamePrefix = "call";

/// Errors that the same row need not raise again, and that therefore cannot be the row's.
constexpr std::string_view kNotTheRows =
    "connection_exception OR transaction_rollback OR insufficient_resources"
    " OR operator_intervention OR system_error OR lock_not_available"
    " OR insufficient_privilege OR undefined_function OR data_corrupted OR index_corrupted";

struct Definition {
  Definition(const delta::Plan& plan, const delta::ServerCall& call)
      : sql(call.sql), result(plan.columns[call.result].type), records(call.records) {
    std::string identity = sql + '\n' + result.baseName;
    for (const ir::ColumnId column : call.arguments) {
      identity += '\n' + arguments.emplace_back(plan.columns[column].type).baseName;
    }
    for (const auto& [setting, value] : plan.settings.values) identity += '\n' + setting + '=' + value;
    name = std::string(kNamePrefix) + fingerprint(identity);
  }

  std::string sql;
  kernel::Type result;
  std::vector<kernel::Type> records;
  std::vector<kernel::Type> arguments;
  std::string name;
};

std::map<std::string, Definition> definitionsOf(const delta::Plan& plan) {
  std::map<std::string, Definition> definitions;
  for (const delta::Operator& op : plan.operators) {
    if (const auto* call = std::get_if<delta::ServerCall>(&op.node)) {
      const Definition definition(plan, *call);
      definitions.emplace(definition.name, definition);
    }
  }
  return definitions;
}

bool isWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || (c & 0x80) != 0;
}

/// The end of the word, the quoted text or the other character at `begin`.
size_t tokenEnd(std::string_view sql, size_t begin) {
  const bool hasEscapes = sql.substr(begin, 2) == "E'" || sql.substr(begin, 2) == "e'";
  size_t end = begin + (hasEscapes ? 2 : 1);
  const char first = sql[end - 1];
  if (first != '\'' && first != '"') {
    while (isWordCharacter(first) && end < sql.size() && isWordCharacter(sql[end])) ++end;
    return end;
  }
  while (end < sql.size()) {
    const bool isDoubled = sql[end] == first && end + 1 < sql.size() && sql[end + 1] == first;
    if (sql[end] == first && !isDoubled) return end + 1;
    end += isDoubled || (hasEscapes && sql[end] == '\\') ? 2 : 1;
  }
  return sql.size();
}

bool isFieldAt(std::string_view sql, size_t begin) {
  const size_t end = tokenEnd(sql, begin);
  return end == sql.size() || sql[end] != '(';
}

bool namesOnlyBuiltIns(std::string_view sql) {
  std::string_view previous;
  for (size_t begin = 0, end = 0; begin < sql.size(); begin = end) {
    end = tokenEnd(sql, begin);
    const std::string_view token = sql.substr(begin, end - begin);
    // An aggregate calls its rows `r`.
    const bool namesSchema = token == "." && previous != ")" && (previous != "r" || !isFieldAt(sql, end));
    if (token == "pg_typeof" || (namesSchema && previous != "pg_catalog")) return false;
    previous = token;
  }
  return true;
}

void collectComposites(const kernel::Type& type, std::vector<kernel::Type>& all) {
  if (type.element) return collectComposites(*type.element, all);
  if (type.family != kernel::Family::Composite || std::ranges::count(all, type.name, &kernel::Type::name) > 0)
    return;
  for (const kernel::Field& field : *type.fields) collectComposites(field.type, all);
  all.push_back(type);
}

/// The server refuses to rewrite a table whose row type occurs in a function's body. Built-in functions such
/// as to_jsonb see only the fields, so for those a named type gets a stand-in too.
std::vector<kernel::Type> recordsToStandIn(const Definition& definition) {
  std::vector<kernel::Type> records;
  const kernel::Type& result = definition.result.element ? *definition.result.element : definition.result;
  if (result.fields || !namesOnlyBuiltIns(definition.sql)) return definition.records;
  for (const kernel::Type& record : definition.records) collectComposites(record, records);
  for (const kernel::Type& argument : definition.arguments) collectComposites(argument, records);
  return records;
}

/// The expression over the fields of one argument, since a function takes at most a hundred.
std::string overFields(const Definition& definition, const RecordTypes& records) {
  const std::string_view sql = definition.sql;
  std::string rewritten;
  for (size_t begin = 0, end = 0; begin < sql.size(); begin = end) {
    end = tokenEnd(sql, begin);
    const std::string_view token = sql.substr(begin, end - begin);
    if (token.front() != '$') {
      rewritten += records.standIn(token);
      continue;
    }
    const size_t position = std::stoul(std::string(token.substr(1))) - 1;
    rewritten +=
        fmt::format("(($1).{}::{})", fieldName(position), definition.arguments.at(position).baseName);
  }
  return rewritten;
}

/// Rows that the batch gave before it failed stay in the result, and are given again.
std::string outerBody(const std::string& inner, const Inbound& inbound, size_t arguments) {
  const auto call = [&](const std::string& row) {
    std::vector<std::string> fields;
    for (size_t i = 0; i < arguments; ++i) fields.push_back(inbound.field(row, i));
    return fmt::format("{0}(ROW({1})::{0})", inner, join(fields));
  };
  return fmt::format(R"(
DECLARE
  one {type};
BEGIN
  BEGIN
    RETURN QUERY SELECT r.ordinality::integer, {callEach}, state, message
                 FROM pg_catalog.unnest($1) WITH ORDINALITY r;
  EXCEPTION
    WHEN {notTheRows} THEN RAISE;
    WHEN OTHERS OR assert_failure THEN ordinal := 0;
  END;
  IF ordinal IS NOT NULL THEN
    FOREACH one IN ARRAY $1 LOOP
      ordinal := ordinal OPERATOR(pg_catalog.+) 1;
      BEGIN
        value := {callOne};
        state := NULL;
        message := NULL;
      EXCEPTION
        WHEN {notTheRows} THEN RAISE;
        WHEN OTHERS OR assert_failure THEN
          value := NULL;
          state := SQLSTATE;
          message := SQLERRM;
      END;
      RETURN NEXT;
    END LOOP;
  END IF;
  {finish}
  {restore}
END)",
                     fmt::arg("type", inbound.type()), fmt::arg("callEach", call("r")),
                     fmt::arg("callOne", call("one")), fmt::arg("notTheRows", kNotTheRows),
                     fmt::arg("finish", kFinishWork), fmt::arg("restore", kRestorePath));
}

void createInner(pg::Connection& connection, const std::string& inner, const Definition& definition,
                 const RecordTypes& records) {
  const std::string result = definition.result.textual ? "text" : definition.result.baseName;
  connection.query(createCompositeSql(inner, definition.arguments));
  connection.query(fmt::format("CREATE FUNCTION {0}({0}) RETURNS {1} STABLE RETURN ({2})::{3}::{1}", inner,
                               result, overFields(definition, records), definition.result.baseName));
  connection.query("GRANT EXECUTE ON FUNCTION " + inner + " TO PUBLIC");
}

void create(pg::Connection& connection, StreamId stream, Definition definition) {
  const RecordTypes records(connection, stream, kNamePrefix, recordsToStandIn(definition));
  definition.result = records.standIn(definition.result);
  for (kernel::Type& argument : definition.arguments) argument = records.standIn(argument);

  const std::string inner = sharedName(stream, definition.name);
  const std::string outer = privateName(stream, definition.name);
  if (connection.query("SELECT to_regtype($1)", {inner}).isNull(0, 0)) {
    createInner(connection, inner, definition, records);
  } else {
    connection.execute("DROP FUNCTION IF EXISTS " + outer);
    dropObjects(connection, stream, {definition.name + "_"});
  }
  const std::vector<kernel::Type> arguments = withPresentNames(connection, definition.arguments);
  const Inbound inbound(connection, stream, definition.name + "_", inner, arguments);
  const kernel::Type result = withPresentNames(connection, {definition.result}).front();
  connection.query(fmt::format(
      "CREATE FUNCTION {}({}[]) RETURNS TABLE (ordinal integer, value {}, state text, message text)"
      " LANGUAGE plpgsql SECURITY DEFINER SET jit = off SET plan_cache_mode = force_generic_plan AS {}",
      outer, inbound.type(), result.textual ? "text" : result.baseName,
      pg::quoteLiteral(outerBody(inner, inbound, arguments.size()))));
}

}  // namespace

void installServerFunctions(pg::Connection& connection, StreamId stream, kernel::Oid table,
                            const delta::Plan& plan) {
  const auto definitions = definitionsOf(plan);
  if (definitions.empty()) return;
  Settings settings = plan.settings.values;
  settings.insert({{"TimeZone", "UTC"},
                   {"DateStyle", "ISO, MDY"},
                   {"IntervalStyle", "postgres"},
                   {"extra_float_digits", "1"},
                   {"bytea_output", "hex"},
                   {"search_path", "pg_catalog"}});
  std::string& path = settings["search_path"];
  path += path.empty() ? "pg_temp" : ", pg_temp";

  // The constants in the expressions are read now. The settings of syntax are for users' functions alone.
  Settings forValues = settings;
  std::erase_if(forValues, [](const auto& setting) { return pg::isSyntaxSetting(setting.first); });
  const Settings ours = applySettings(connection, forValues);
  std::vector<std::string> functions;
  for (const auto& [name, definition] : definitions) {
    create(connection, stream, definition);
    functions.push_back(privateName(stream, name));
  }
  applySettings(connection, ours);
  fixSettings(connection, functions, settings);
  takeBackDefaultPrivileges(connection, stream);
  giveToOwner(connection, table, functions);
}

void dropServerFunctions(pg::Connection& connection, StreamId stream) {
  dropObjects(connection, stream, {std::string(kNamePrefix)});
}

ServerFunction::ServerFunction(StreamId stream, const delta::Plan& plan, delta::OperatorId call) {
  Definition definition(plan, std::get<delta::ServerCall>(plan.operators[call].node));
  arguments_ = std::move(definition.arguments);
  result_ = definition.result.rep();
  query_ = "SELECT * FROM " + privateName(stream, definition.name) + "($1)";
}

std::vector<Answer> ServerFunction::call(pg::Connection& connection,
                                         std::span<const kernel::Bytes> arguments) const {
  std::vector<Answer> answers(arguments.size());
  std::vector<size_t> sent;
  ArrayParameter rows;
  const auto ask = [&] {
    // Not prepared, for a rebuild makes the parameter's type anew.
    const pg::Result result = connection.query(query_, {rows.take()}, pg::Format::Binary);
    for (int i = 0; i < result.rows(); ++i) {
      Answer& answer = answers[sent.at(WireReader(result.view(i, 0)).read<int32_t>() - 1)];
      answer = {};
      decodeValue(answer.value, result_,
                  result.isNull(i, 1) ? std::nullopt : std::optional(result.view(i, 1)));
      if (!result.isNull(i, 2)) answer.error = {result.text(i, 2), result.text(i, 3)};
    }
    sent.clear();
  };

  std::unordered_map<std::string_view, size_t> firstOf(arguments.size());
  std::vector<size_t> firsts;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (firsts.emplace_back(firstOf.try_emplace(arguments[i].view(), i).first->second) != i) continue;
    rows.addRow(arguments_, arguments[i].view());
    sent.push_back(i);
    if (rows.bytes() >= kStatementBytes) ask();
  }
  if (!sent.empty()) ask();
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (firsts[i] != i) answers[i] = answers[firsts[i]];
  }
  return answers;
}

}  // namespace domino::sink
