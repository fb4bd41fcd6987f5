// The values that cross a connection: errors, parameters, results and quoted text.
#include <libpq-fe.h>

#include <charconv>

#include "ir/catalog.h"
#include "runtime/postgres/connection.h"

namespace domino::pg {

namespace {

int64_t parseInteger(std::string_view text) {
  int64_t number = 0;
  if (text.empty()) return number;
  const char* end = text.data() + text.size();
  auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) {
    throw Error("the server sent \"" + std::string(text) + "\" where an integer was expected", "22P02");
  }
  return number;
}

}  // namespace

bool Error::isTransient() const {
  // Connection, transaction rollback, insufficient resources, operator intervention.
  for (std::string_view errorClass : {"08", "40", "53", "57"}) {
    if (sqlState.starts_with(errorClass)) return true;
  }
  // Lock not available, object in use, read-only server, two session timeouts, I/O error.
  for (std::string_view state : {"55P03", "55006", "25006", "25P03", "25P04", "58030"}) {
    if (sqlState == state) return true;
  }
  // Citus gives no state of its own when it has lost a worker in mid-transaction.
  return sqlState == "XX000" &&
         std::string_view(what()).starts_with("failure on connection marked as essential");
}

std::string Error::full() const {
  std::string text = what();
  if (!detail.empty()) text += "\nDETAIL: " + detail;
  if (!hint.empty()) text += "\nHINT: " + hint;
  return text;
}

Parameter Parameter::binary(std::string bytes) {
  Parameter parameter(std::move(bytes));
  parameter.isBinary = true;
  return parameter;
}

Result::Result(pg_result* result) : result_(result, PQclear) {}

int Result::rows() const {
  return PQntuples(result_.get());
}

int Result::columns() const {
  return PQnfields(result_.get());
}

std::string_view Result::name(int column) const {
  const char* name = PQfname(result_.get(), column);
  if (!name) throw std::out_of_range("the result has no such column");
  return name;
}

uint32_t Result::type(int column) const {
  return PQftype(result_.get(), column);
}

bool Result::isNull(int row, int column) const {
  return PQgetisnull(result_.get(), row, column) != 0;
}

std::string_view Result::view(int row, int column) const {
  const char* value = PQgetvalue(result_.get(), row, column);
  if (!value) throw std::out_of_range("the result has no such row or column");
  return {value, static_cast<size_t>(PQgetlength(result_.get(), row, column))};
}

int64_t Result::integer(int row, int column) const {
  return parseInteger(view(row, column));
}

bool Result::boolean(int row, int column) const {
  return view(row, column) == "t";
}

int64_t Result::affectedRows() const {
  return parseInteger(PQcmdTuples(result_.get()));
}

std::string_view Result::commandTag() const {
  const char* tag = PQcmdStatus(result_.get());
  return tag ? tag : "";
}

std::string quoteIdentifier(std::string_view name) {
  return ir::quoteAlways(std::string(name));
}

std::string quoteLiteral(std::string_view text) {
  std::string quoted = text.find('\\') == std::string_view::npos ? "'" : "E'";
  for (char c : text) quoted.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return quoted + '\'';
}

}  // namespace domino::pg
