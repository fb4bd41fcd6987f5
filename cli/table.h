// Rows as text for a terminal, laid out as psql does. No value can send the terminal a control character.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::cli {

struct Table {
  struct Column {
    std::string name;
    bool alignsRight = false;
  };

  /// NULL is empty, and numbers align right.
  static Table of(const pg::Result& result);

  /// A line for each row, under a heading.
  std::string aligned() const;
  /// A line for each value.
  std::string expanded() const;

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

/// The text on one line, with control characters and stray bytes spelled out.
std::string printable(std::string_view text);

}  // namespace domino::cli
