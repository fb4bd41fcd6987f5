#include "frontend/query/names.h"

#include <set>
#include <span>

namespace domino::frontend::query {
namespace {

void checkAllowed(const Visible& item, Span span) {
  if (!item.forbidden) return;
  fail(state::InvalidColumnReference, span,
       fmt::format("invalid reference to FROM-clause entry for table \"{}\"", item.range->name),
       "a LATERAL reference needs an inner or a left join");
}

[[noreturn]] void failAmbiguous(const std::string& name, Span span) {
  fail(state::AmbiguousColumn, span, fmt::format("column reference \"{}\" is ambiguous", name),
       "qualify it with its table, or give the columns different names");
}

const Column* findIn(const Range& range, const std::string& name, Span span) {
  const Column* found = nullptr;
  for (const Column& column : range.columns) {
    if (column.name != name) continue;
    if (found) failAmbiguous(name, span);
    found = &column;
  }
  if (!found && range.table && isSystemColumn(name)) {
    refuse(span, fmt::format("a stream cannot read the system column \"{}\"", name),
           "the changes of a table do not carry it; store what you need in an ordinary column");
  }
  return found;
}

/// `schema` is empty unless it was written.
const Range* findRange(const Names& names, const std::string& schema, const std::string& name, Span span) {
  for (const Names* level = &names; level; level = level->outer) {
    const Range* found = nullptr;
    for (const Visible& item : level->visible) {
      const Range& range = *item.range;
      if (range.name != name) continue;
      if (!schema.empty() && (!range.table || range.aliased || range.table->schema != schema)) continue;
      if (found) fail(state::AmbiguousAlias, span, fmt::format("table reference \"{}\" is ambiguous", name));
      checkAllowed(item, span);
      found = &range;
    }
    if (found) return found;
  }
  return nullptr;
}

[[noreturn]] void failMissingRange(const Names& names, const std::string& name, Span span) {
  std::vector<std::string> candidates;
  for (const Names* level = &names; level; level = level->outer) {
    for (const Range& range : level->ranges) {
      if (range.name != name && !(range.table && range.table->name == name)) continue;
      fail(state::UndefinedTable, span,
           fmt::format("invalid reference to FROM-clause entry for table \"{}\"", name),
           range.name != name ? fmt::format("perhaps you meant the table alias \"{}\"", range.name)
                              : "this part of the query cannot see it; a subquery in FROM needs LATERAL");
    }
    for (const Visible& item : level->visible) {
      if (!item.range->name.empty()) candidates.push_back(item.range->name);
    }
  }
  fail(state::UndefinedTable, span, fmt::format("missing FROM-clause entry for table \"{}\"", name),
       suggestion("table", name, candidates));
}

const Range& requireRange(const Names& names, std::span<const std::string> parts, Span span) {
  if (parts.size() > 2) {
    refuse(span, "a stream cannot qualify a column with the name of a database", "write schema.table.column");
  }
  const Range* range = findRange(names, parts.size() == 2 ? parts.front() : "", parts.back(), span);
  if (!range) failMissingRange(names, parts.back(), span);
  return *range;
}

const Column& wholeRow(const Range& range, Span span) {
  if (!range.wholeRow && !range.makeWholeRow)
    refuse(span, fmt::format("a stream cannot use the whole row of \"{}\" here", range.name),
           "name its columns");
  if (!range.wholeRow) range.wholeRow = range.makeWholeRow(range, span);
  return *range.wholeRow;
}

void listColumns(const Range& range, std::vector<std::string>& names) {
  for (const Column& column : range.columns) names.push_back(column.name);
}

const Column& findUnqualified(const Names& names, const std::string& name, Span span) {
  for (const Names* level = &names; level; level = level->outer) {
    if (const Column* column = level->findHere(name, span)) return *column;
  }
  if (const Range* range = findRange(names, "", name, span)) return wholeRow(*range, span);
  if (name.starts_with('$') && name.find_first_not_of("0123456789", 1) == std::string::npos)
    fail("42P02", span, "there is no parameter " + name);
  std::vector<std::string> candidates;
  for (const Names* level = &names; level; level = level->outer) {
    for (const Visible& item : level->visible) listColumns(*item.range, candidates);
  }
  fail(state::UndefinedColumn, span, fmt::format("column \"{}\" does not exist", name),
       suggestion("column", name, candidates));
}

}  // namespace

ExprPtr Column::use(Span span) const {
  if (prepare) prepare(span);
  const std::optional<ColumnId> id = columnOf(value);
  return id ? ir::reference(*id, value->type) : value;
}

const Column* Names::findHere(const std::string& name, Span span) const {
  const Column* found = nullptr;
  for (const Visible& item : visible) {
    const Column* column = item.byColumn ? findIn(*item.range, name, span) : nullptr;
    if (!column) continue;
    if (found) failAmbiguous(name, span);
    checkAllowed(item, span);
    found = column;
  }
  return found;
}

const Column& Names::find(const ast::ColumnRef& reference, Span span) const {
  const std::span<const std::string> parts = reference.names;
  if (reference.star) {
    if (parts.empty()) fail(state::Syntax, span, "syntax error at or near \"*\"");
    return wholeRow(requireRange(*this, parts, span), span);
  }
  const std::string& name = parts.back();
  if (parts.size() == 1) return findUnqualified(*this, name, span);
  const Range& range = requireRange(*this, parts.first(parts.size() - 1), span);
  if (const Column* column = findIn(range, name, span)) return *column;
  std::vector<std::string> candidates;
  listColumns(range, candidates);
  fail(state::UndefinedColumn, span, fmt::format("column {}.{} does not exist", range.name, name),
       suggestion("column", name, candidates));
}

std::vector<const Column*> Names::expand(const ast::ColumnRef& star, Span span) const {
  const Namespace items = star.names.empty() ? visible : Namespace{{&requireRange(*this, star.names, span)}};
  if (items.empty()) fail(state::Syntax, span, "SELECT * with no tables specified is not valid");
  std::vector<const Column*> columns;
  for (const Visible& item : items) {
    if (!item.byColumn) continue;
    for (const Column& column : item.range->columns) {
      if (!column.isHidden) columns.push_back(&column);
    }
  }
  return columns;
}

Namespace combine(Namespace left, const Namespace& right, Span span) {
  for (const Visible& first : left) {
    for (const Visible& second : right) {
      const Range& a = *first.range;
      const Range& b = *second.range;
      if (a.name.empty() || a.name != b.name) continue;
      // Their schemas tell such tables apart.
      if (a.table && b.table && !a.aliased && !b.aliased && a.table->oid != b.table->oid) continue;
      fail(state::DuplicateAlias, span, fmt::format("table name \"{}\" specified more than once", a.name),
           "give one of them an alias");
    }
  }
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

void renameColumns(std::vector<Column>& columns, const ast::Alias& alias, std::string_view kind) {
  if (alias.columns.size() > columns.size()) {
    fail(state::InvalidColumnReference, alias.columns[columns.size()].span,
         fmt::format("{} \"{}\" has {} columns available but {} columns specified", kind, alias.name.text,
                     columns.size(), alias.columns.size()));
  }
  std::set<std::string> earlier;
  for (size_t i = 0; i < alias.columns.size(); ++i) {
    const std::string& name = alias.columns[i].text;
    const size_t suffix = name.find_last_not_of("0123456789");
    const bool isNumbered = suffix != std::string::npos && name[suffix] == '_' &&
                            columns[i].name.starts_with(name.substr(0, suffix));
    columns[i].mayBeDuplicate = !earlier.insert(columns[i].name).second && isNumbered;
    columns[i].name = name;
  }
}

std::vector<Column> fieldColumns(Context& context, const ExprPtr& composite) {
  const std::vector<ExprPtr> values = context.expressions.allFields(composite);
  const std::vector<kernel::Field> fields = context.expressions.describeFields(composite);
  std::vector<Column> columns;
  for (size_t i = 0; i < values.size(); ++i)
    columns.push_back({fields.empty() ? fmt::format("f{}", i + 1) : fields[i].name, values[i]});
  return columns;
}

bool isSystemColumn(std::string_view name) {
  return name == "ctid" || name == "tableoid" || name == "xmin" || name == "xmax" || name == "cmin" ||
         name == "cmax";
}

}  // namespace domino::frontend::query
