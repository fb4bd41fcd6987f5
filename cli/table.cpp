#include "cli/table.h"

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "kernel/type.h"

namespace domino::cli {

namespace {

constexpr size_t kTabStop = 8;

struct Line {
  std::string text;
  size_t width = 0;
};
using Cell = std::vector<Line>;

size_t widthOf(UChar32 code) {
  if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  const int kind = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
  return kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
}

Cell layOut(std::string_view text) {
  Cell lines(1);
  const auto append = [&](std::string_view part, size_t width) {
    lines.back().text += part;
    lines.back().width += width;
  };
  for (size_t next = 0; next < text.size();) {
    const size_t at = next;
    UChar32 code = 0;
    U8_NEXT(text.data(), next, text.size(), code);
    if (code == '\n') {
      lines.emplace_back();
    } else if (code == '\t') {
      const size_t spaces = kTabStop - lines.back().width % kTabStop;
      append(std::string(spaces, ' '), spaces);
    } else if (code < 0 || u_charType(code) == U_CONTROL_CHAR) {
      for (size_t i = at; i < next; ++i) append(fmt::format("\\x{:02X}", static_cast<uint8_t>(text[i])), 4);
    } else {
      append(text.substr(at, next - at), widthOf(code));
    }
  }
  return lines;
}

size_t widthOf(std::string_view text) {
  return std::ranges::max(layOut(text), {}, &Line::width).width;
}

/// Adds the line, without the spaces that would end it.
void appendLine(std::string& out, std::string_view line) {
  out.append(line.substr(0, line.find_last_not_of(' ') + 1)) += '\n';
}

/// `indent(column, room)` says how much of a value's spare room goes before it. A + marks a line break.
template <typename Indent>
void appendRow(std::string& out, const std::vector<std::string>& values, const std::vector<size_t>& widths,
               Indent indent) {
  std::vector<Cell> cells;
  size_t height = 0;
  for (const std::string& value : values) height = std::max(height, cells.emplace_back(layOut(value)).size());
  for (size_t i = 0; i < height; ++i) {
    std::string line;
    for (size_t column = 0; column < cells.size(); ++column) {
      const Line part = i < cells[column].size() ? cells[column][i] : Line();
      const size_t room = widths[column] - part.width;
      const size_t before = indent(column, room);
      line += fmt::format("{} {:{}}{}{:{}}{}", column == 0 ? "" : "|", "", before, part.text, "",
                          room - before, i + 1 < cells[column].size() ? '+' : ' ');
    }
    appendLine(out, line);
  }
}

bool isNumber(uint32_t type) {
  using namespace kernel::oid;
  return type == Int2 || type == Int4 || type == Int8 || type == Float4 || type == Float8 ||
         type == Numeric || type == ObjectId;
}

}  // namespace

Table Table::of(const pg::Result& result) {
  Table table;
  for (int i = 0; i < result.columns(); ++i) {
    table.columns.push_back({std::string(result.name(i)), isNumber(result.type(i))});
  }
  table.rows.resize(result.rows());
  for (int row = 0; row < result.rows(); ++row) {
    for (int i = 0; i < result.columns(); ++i) table.rows[row].push_back(result.text(row, i));
  }
  return table;
}

std::string Table::aligned() const {
  std::vector<std::string> names;
  std::vector<size_t> widths;
  std::string rule;
  for (size_t i = 0; i < columns.size(); ++i) {
    size_t& width = widths.emplace_back(widthOf(names.emplace_back(columns[i].name)));
    for (const auto& row : rows) width = std::max(width, widthOf(row[i]));
    rule += (i == 0 ? "" : "+") + std::string(width + 2, '-');
  }
  std::string out;
  appendRow(out, names, widths, [](size_t, size_t room) { return room / 2; });
  appendLine(out, rule);
  for (const auto& row : rows) {
    appendRow(out, row, widths, [&](size_t i, size_t room) { return columns[i].alignsRight ? room : 0; });
  }
  return out;
}

std::string Table::expanded() const {
  std::vector<size_t> widths(2);
  for (size_t i = 0; i < columns.size(); ++i) {
    widths[0] = std::max(widths[0], widthOf(columns[i].name));
    for (const auto& row : rows) widths[1] = std::max(widths[1], widthOf(row[i]));
  }
  std::string out;
  for (size_t row = 0; row < rows.size(); ++row) {
    out += fmt::format("-[ RECORD {} ]-\n", row + 1);
    for (size_t i = 0; i < columns.size(); ++i) {
      appendRow(out, {columns[i].name, rows[row][i]}, widths, [](size_t, size_t) { return size_t{0}; });
    }
  }
  return out;
}

std::string printable(std::string_view text) {
  const Cell lines = layOut(text);
  std::string out;
  for (const Line& line : lines) out += (&line == lines.data() ? "" : " ") + line.text;
  return out;
}

}  // namespace domino::cli
