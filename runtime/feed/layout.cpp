#include "runtime/feed/layout.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include "ir/succession.h"

namespace domino::feed {

namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  if (text.empty()) return {};
  return absl::StrSplit(absl::string_view(text.data(), text.size()), separator);
}

kernel::Oid parseOid(const std::string& text) {
  return static_cast<kernel::Oid>(std::stoul(text));
}

}  // namespace

Columns parseColumns(std::string_view text) {
  Columns columns;
  for (const std::string& column : split(text, ',')) {
    const std::vector<std::string> fields = split(column, ':');
    columns[static_cast<int16_t>(std::stoi(fields.at(0)))] = {parseOid(fields.at(1)),
                                                              absl::HexStringToBytes(fields.at(2))};
  }
  return columns;
}

// Each is "source/leaves/columns", perhaps with "/citus", and with semicolons between.
std::string formatLayouts(const Layouts& layouts, const delta::StateIds& stateIds) {
  std::vector<std::string> parts;
  for (const auto& [source, layout] : layouts) {
    std::vector<std::string> columns;
    for (const auto& [number, column] : layout.columns) {
      columns.push_back(fmt::format("{}:{}:{}", number, column.type, absl::BytesToHexString(column.name)));
    }
    parts.push_back(fmt::format("{}/{}/{}{}", stateIds.at(source), fmt::join(layout.leaves, ","),
                                fmt::join(columns, ","), layout.isOnCitus ? "/citus" : ""));
  }
  return fmt::format("{}", fmt::join(parts, ";"));
}

Layouts parseLayouts(std::string_view text, const delta::StateIds& stateIds) {
  Layouts layouts;
  for (const std::string& part : split(text, ';')) {
    const std::vector<std::string> fields = split(part, '/');
    const auto source = std::ranges::find(stateIds, std::stoul(fields.at(0)));
    if (source == stateIds.end()) continue;
    Layout& layout = layouts[static_cast<delta::OperatorId>(source - stateIds.begin())];
    for (const std::string& leaf : split(fields.at(1), ',')) layout.leaves.insert(parseOid(leaf));
    layout.columns = parseColumns(fields.at(2));
    layout.isOnCitus = fields.size() > 3;
  }
  return layouts;
}

const ColumnLayout* findColumn(const Columns& columns, const delta::Plan& plan,
                               const ir::TableColumn& column) {
  const auto found = columns.find(column.number);
  return found != columns.end() && found->second.type == plan.columns[column.id].type.oid ? &found->second
                                                                                          : nullptr;
}

void widenColumns(Columns& columns, const delta::Plan& plan, const delta::Source& source) {
  for (const ir::TableColumn& column : source.columns) {
    const auto found = columns.find(column.number);
    const kernel::Oid type = plan.columns[column.id].type.oid;
    if (found != columns.end() && delta::widens(found->second.type, type)) found->second.type = type;
  }
}

std::set<kernel::Oid> tablesOf(const delta::Plan& plan, const Layouts& layouts) {
  std::set<kernel::Oid> tables;
  for (const auto& [source, layout] : layouts) {
    tables.insert(std::get<delta::Source>(plan.operators.at(source).node).table);
    tables.insert(layout.leaves.begin(), layout.leaves.end());
  }
  return tables;
}

}  // namespace domino::feed
