// Each call has three objects of one name: the composite type of its arguments; an inner function, whose
// standard body follows renames and makes the server refuse to drop what it uses; and an outer one that runs
// as the owner.
#include "runtime/sink/server_function.h"

#include <fmt/core.h>

#include <cctype>
#include <map>
#include <unordered_map>

#include "runtime/sink/objects.h"
#include "runtime/sink/transport.h"

namespace domino::sink {
namespace {

using Settings = std::map<std::string, std::string>;

constexpr std::string_view kNamePrefix = "call";

/// Errors that the same row need not raise again, and that therefore cannot be the row's.
constexpr std::string_view kNotTheRows =
    "connection_exception OR transaction_rollback OR insufficient_resources OR operator_intervention OR "
    "system_error"
    " OR lock_not_available OR insufficient_privilege OR undefined_function OR data_corrupted OR "
    "index_corrupted";

struct Definition {
  Definition(const delta::Plan& plan, const delta::ServerCall& call)
      : sql(call.sql), result(plan.columns[call.result].type) {
    std::string identity = sql + '\n' + result.baseName;
    for (const ir::ColumnId column : call.arguments) {
      identity += '\n' + arguments.emplace_back(plan.columns[column].type).baseName;
    }
    for (const auto& [setting, value] : plan.settings.values) identity += '\n' + setting + '=' + value;
    // By content, so that a plan that is being rebuilt does not disturb the one that runs.
    name = std::string(kNamePrefix) + fingerprint(identity);
  }

  std::string sql;
  kernel::Type result;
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

/// The expression over the fields of one argument, since a function takes at most a hundred.
std::string overFields(const Definition& definition) {
  const std::string_view sql = definition.sql;
  std::string rewritten;
  for (size_t begin = 0, end = 0; begin < sql.size(); begin = end) {
    end = tokenEnd(sql, begin);
    const std::string_view token = sql.substr(begin, end - begin);
    if (token.front() != '$') {
      rewritten += token;
      continue;
    }
    const size_t position = std::stoul(std::string(token.substr(1))) - 1;
    rewritten +=
        fmt::format("(($1).{}::{})", fieldName(position), definition.arguments.at(position).baseName);
  }
  return rewritten;
}

/// Rows that the batch gave before it failed stay in the result, and are given again.
std::string outerBody(const std::string& inner, size_t arguments) {
  std::vector<std::string> fields;
  for (size_t i = 0; i < arguments; ++i) fields.push_back("r." + fieldName(i));
  return fmt::format(R"(
DECLARE
  arguments {inner};
BEGIN
  BEGIN
    RETURN QUERY SELECT r.ordinality::integer, {inner}(ROW({fields})::{inner}), state, message
                 FROM pg_catalog.unnest($1) WITH ORDINALITY r;
    RETURN;
  EXCEPTION
    WHEN {notTheRows} THEN RAISE;
    WHEN OTHERS OR assert_failure THEN ordinal := 0;
  END;
  FOREACH arguments IN ARRAY $1 LOOP
    ordinal := ordinal + 1;
    BEGIN
      value := {inner}(arguments);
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
END)",
                     fmt::arg("inner", inner), fmt::arg("fields", join(fields)),
                     fmt::arg("notTheRows", kNotTheRows));
}

/// Sets them for the transaction, and gives what they were.
Settings applySettings(pg::Connection& connection, const Settings& settings) {
  Settings previous;
  for (const auto& [name, value] : settings) {
    const pg::Result old = connection.query(
        "SELECT pg_catalog.current_setting($1), pg_catalog.set_config($1, $2, true)", {name, value});
    previous[name] = old.text(0, 0);
  }
  return previous;
}

void create(pg::Connection& connection, StreamId stream, const Definition& definition) {
  const std::string inner = sharedName(stream, definition.name);
  const std::string result = definition.result.textual ? "text" : definition.result.baseName;
  dropObjects(connection, objectName(stream, definition.name));
  connection.query(createCompositeSql(inner, definition.arguments));
  connection.query(fmt::format("CREATE FUNCTION {0}({0}) RETURNS {1} STABLE RETURN ({2})::{3}::{1}", inner,
                               result, overFields(definition), definition.result.baseName));
  connection.query("GRANT EXECUTE ON FUNCTION " + inner + " TO PUBLIC");
  connection.query(
      fmt::format("CREATE FUNCTION {}({}[]) RETURNS TABLE (ordinal integer, value {}, state text, message "
                  "text) LANGUAGE plpgsql"
                  " SECURITY DEFINER SET jit = off SET plan_cache_mode = force_generic_plan AS {}",
                  privateName(stream, definition.name), inner, result,
                  pg::quoteLiteral(outerBody(inner, definition.arguments.size()))));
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
  // The owner's path is for the bodies of users' functions. Nothing that we run may be looked up in it.
  const std::string path = settings.extract("search_path").mapped();

  const Settings ours = applySettings(connection, settings);
  std::vector<std::string> functions;
  for (const auto& [name, definition] : definitions) {
    create(connection, stream, definition);
    functions.push_back(privateName(stream, name));
  }
  std::string clauses = "SET search_path FROM CURRENT";
  for (const auto& [name, value] : settings) clauses += " SET " + pg::quoteIdentifier(name) + " FROM CURRENT";
  const Settings ourPath =
      applySettings(connection, {{"search_path", path.empty() ? "pg_temp" : path + ", pg_temp"}});
  for (const std::string& function : functions)
    connection.query(fmt::format("ALTER FUNCTION {} {}", function, clauses));
  applySettings(connection, ourPath);
  applySettings(connection, ours);
  giveToOwner(connection, table, functions);
}

void dropOtherServerFunctions(pg::Connection& connection, StreamId stream, const delta::Plan& plan) {
  std::vector<std::string> kept;
  for (const auto& [name, definition] : definitionsOf(plan)) kept.push_back(objectName(stream, name));
  dropObjects(connection, objectName(stream, kNamePrefix), kept);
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
