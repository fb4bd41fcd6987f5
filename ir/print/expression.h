// Expressions and the parts of operators, as text for people.
#pragma once

#include <span>

#include "ir/relation.h"

namespace domino::ir {

/// A name for the column that will hold this value.
std::string suggestName(const Expression& value, std::span<const ColumnInfo> columns);

class Printer {
 public:
  explicit Printer(std::span<const ColumnInfo> columns) : columns_(columns), labels_(columns.size()) {}
  virtual ~Printer() = default;

  /// Gives the columns distinct labels: their names, else with their tables' names, else with numbers. Each
  /// entry is a column and its table, if it has one.
  void label(const std::vector<std::pair<ColumnId, std::string>>& shown);

  std::string column(ColumnId id) const;
  /// In parentheses.
  std::string columns(const std::vector<ColumnId>& ids) const;
  std::string expression(const Expression& expression);
  std::string assignment(const Assignment& assignment);

  /// These give an operator's line, for the relational IR's and the plan's alike.
  std::string aggregate(const std::vector<ColumnId>& keys, const std::vector<AggregateCall>& calls,
                        bool byIdentity) const;
  std::string topN(const TopN& top) const;
  std::string window(const Window& window) const;
  std::string partition(const std::vector<ColumnId>& keys, const std::vector<SortKey>& sort,
                        bool byIdentity) const;
  std::string recursion(const std::vector<ColumnId>& all, const std::vector<ColumnId>& base,
                        const std::vector<ColumnId>& step, bool isDistinct) const;
  std::string unnest(Unnest::Kind kind, const std::string& value, ColumnId element,
                     std::optional<ColumnId> ordinality) const;

 protected:
  virtual std::string subquery(const Subquery&) { return "subquery"; }
  /// In parentheses, if it needs them beside an operator.
  std::string operand(const ExprPtr& expression);

 private:
  std::string function(const Call& call, const Type& type);
  std::string call(const AggregateCall& call) const;
  std::string order(const std::vector<SortKey>& keys) const;
  std::string frame(const Frame& frame) const;

  std::span<const ColumnInfo> columns_;
  std::vector<std::string> labels_;
};

/// What `text` gives for each item, with a separator between.
template <typename Items, typename Text>
std::string joined(const Items& items, const Text& text, std::string_view separator = ", ") {
  std::string result;
  bool first = true;
  for (const auto& item : items) {
    if (!first) result += separator;
    first = false;
    result += text(item);
  }
  return result;
}

/// With control characters escaped, so that it stays on its line.
std::string oneLine(std::string_view text);

}  // namespace domino::ir
