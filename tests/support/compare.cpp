#include "tests/support/compare.h"

#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "kernel/type.h"

namespace domino::testing {

namespace {

using Row = std::vector<std::optional<std::string>>;

constexpr int kRowsShown = 5;
constexpr size_t kBytesShown = 300;

std::string canonical(std::string value, uint32_t type) {
  if (type == kernel::oid::Float4 || type == kernel::oid::Float8) {
    // Adding zero makes -0 into 0.
    return fmt::format("{:.{}g}", std::strtod(value.c_str(), nullptr) + 0.0,
                       type == kernel::oid::Float4 ? 5 : 11);
  }
  if (type == kernel::oid::Numeric && value.find('.') != std::string::npos) {
    value.erase(value.find_last_not_of('0') + 1);
    if (value.ends_with('.')) value.pop_back();
  }
  return value;
}

std::string describe(const Row& row) {
  std::string text;
  for (const auto& value : row) text += (&value == row.data() ? "" : ", ") + value.value_or("NULL");
  return "(" + (text.size() > kBytesShown ? text.substr(0, kBytesShown) + "..." : text) + ")";
}

std::string columnsOf(const pg::Result& result) {
  std::string text;
  for (int i = 0; i < result.columns(); ++i) text += fmt::format(" {}:{}", result.name(i), result.type(i));
  return text;
}

}  // namespace

std::string rowDifference(const pg::Result& actual, const pg::Result& expected) {
  if (actual.columns() != expected.columns()) {
    return fmt::format("{} columns, expected {}", actual.columns(), expected.columns());
  }
  std::map<Row, int64_t> surplus;
  const auto add = [&](const pg::Result& result, int64_t weight) {
    for (int i = 0; i < result.rows(); ++i) {
      Row row(result.columns());
      for (int column = 0; column < result.columns(); ++column) {
        if (!result.isNull(i, column)) row[column] = canonical(result.text(i, column), actual.type(column));
      }
      surplus[std::move(row)] += weight;
    }
  };
  add(actual, 1);
  add(expected, -1);

  std::string text;
  for (const bool extra : {false, true}) {
    int64_t rows = 0;
    std::string examples;
    int shown = 0;
    for (const auto& [row, copies] : surplus) {
      if (copies == 0 || (copies > 0) != extra) continue;
      rows += std::abs(copies);
      if (shown++ < kRowsShown) examples += fmt::format("\n  {} x {}", std::abs(copies), describe(row));
    }
    if (rows > 0) text += fmt::format("\n{} rows {}:{}", rows, extra ? "extra" : "missing", examples);
  }
  return text;
}

std::string columnDifference(const pg::Result& actual, const pg::Result& expected) {
  if (columnsOf(actual) == columnsOf(expected)) return {};
  return "has columns" + columnsOf(actual) + ", expected" + columnsOf(expected);
}

std::string streamDifference(pg::Connection& connection, const std::string& stream,
                             const std::string& query) {
  connection.execute("CALL domino.sync()");
  return rowDifference(connection.execute("SELECT * FROM " + stream), connection.execute(query));
}

}  // namespace domino::testing
