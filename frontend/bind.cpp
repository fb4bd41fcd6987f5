#include "frontend/bind.h"

#include <algorithm>
#include <set>

#include "frontend/query/names.h"
#include "frontend/query/query.h"
#include "frontend/query/renumber.h"

namespace domino::frontend {
namespace {

using query::Context;
using query::fail;
using query::refuse;
namespace state = query::state;

/// PostgreSQL's limit for a table.
constexpr size_t kMaxOutputColumns = 1600;

Dialect chooseDialect(const CreateStream& statement, Dialect dialect) {
  for (const Option& option : statement.options) {
    if (option.name == "dialect")
      dialect = option.value == "extended" ? Dialect::Extended : Dialect::Standard;
  }
  return dialect;
}

void checkStorable(Context& context, const Identifier& name, const ir::ExprPtr& value) {
  if (query::isSystemColumn(name.text)) {
    fail(state::DuplicateColumn, name.span,
         fmt::format("column name \"{}\" conflicts with a system column name", name.text),
         "rename it with AS");
  }
  if (context.catalog.typeInfo(value->type.base).kind == ir::TypeInfo::Kind::Pseudo) {
    fail(state::InvalidTableDefinition, name.span,
         fmt::format("column \"{}\" has pseudo-type {}", name.text,
                     context.catalog.displayName(value->type.base)),
         "cast it to a type that a table can store");
  }
  context.expressions.requireCollation(value, name.span);
}

void nameOutput(Context& context, const CreateStream& statement, const query::Rows& rows, ir::Query& result) {
  if (statement.columns.size() > rows.columns.size()) {
    fail(state::Syntax, statement.columns[rows.columns.size()].span, "too many column names were specified");
  }
  if (rows.columns.empty()) refuse(statement.query->span, "a stream needs at least one column", "select one");
  if (rows.columns.size() > kMaxOutputColumns) {
    fail(state::TooManyColumns, rows.columns[kMaxOutputColumns].span,
         fmt::format("tables can have at most {} columns", kMaxOutputColumns));
  }
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    const query::Output& column = rows.columns[i];
    const Identifier name =
        i < statement.columns.size() ? statement.columns[i] : Identifier{column.name, column.span};
    checkStorable(context, name, context.expressions.resolveUnknown(column.written));
    result.output.push_back(column.id);
    result.outputNames.push_back(name.text);
    context.outline.output.push_back({name, column.id});
  }
}

std::vector<size_t> keyPositions(const std::vector<Identifier>& key, const std::vector<std::string>& names,
                                 std::string_view keyName, std::string_view clauseName) {
  std::vector<size_t> positions;
  for (const Identifier& column : key) {
    const size_t position = std::ranges::find(names, column.text) - names.begin();
    if (position == names.size()) {
      fail(state::UndefinedColumn, column.span,
           fmt::format("column \"{}\" named in {} does not exist", column.text, keyName),
           query::suggestion("column", column.text, names));
    }
    if (std::ranges::count(positions, position) > 0) {
      fail(state::DuplicateColumn, column.span,
           fmt::format("column \"{}\" appears twice in {}", column.text, clauseName));
    }
    positions.push_back(position);
  }
  return positions;
}

ir::Query bindDefinition(Context& context, const CreateStream& statement) {
  const query::Rows rows = query::bindQuery(context, *statement.query, {});
  ir::Query result{.name = statement.name.name, .root = rows.relation, .withData = statement.withData};
  result.keepsPurged = std::ranges::any_of(statement.options, [](const Option& option) {
    return option.name == "on_purge" && option.value == "keep";
  });
  nameOutput(context, statement, rows, result);
  context.outline.complete = true;
  context.outline.span = statement.query->span;
  result.primaryKey = keyPositions(statement.primaryKey, result.outputNames, "key", "primary key constraint");
  result.distributedBy =
      keyPositions(statement.distributedBy, result.outputNames, "DISTRIBUTED BY", "DISTRIBUTED BY");
  for (size_t i = 0; i < result.distributedBy.size(); ++i) {
    context.outline.distributedBy.push_back(
        {statement.distributedBy[i], result.output[result.distributedBy[i]]});
  }
  return result;
}

bool isDistinctOn(const ast::Select& query) {
  const auto* core = std::get_if<ast::SelectCore>(&query.body);
  return core && !core->distinctOn.empty();
}

/// The rules that were broken, and then what no dialect takes.
std::vector<Diagnostic> objections(Context& context, Dialect dialect) {
  std::vector<Diagnostic> all = brokenRules(context.outline, dialect);
  std::set<std::pair<size_t, std::string>> reported;
  for (const Diagnostic& obstacle : context.expressions.obstacles()) {
    if (reported.emplace(obstacle.span.begin, obstacle.message).second) all.push_back(obstacle);
  }
  return all;
}

void noteMentions(Context& context, const CreateStream& statement) {
  ir::Uses& uses = context.uses;
  const ir::Modes inherited = std::exchange(uses.tables, {});
  for (const auto& [place, mention] : context.mentions) {
    const ir::Table& table = *mention.table;
    uses.mentions[table.oid].push_back(mention.mode);
    if (!table.isView()) uses.tables[table.oid].push_back(mention.mode);
    if (mention.mode != ir::Mode::Dimension) continue;
    context.notice(
        fmt::format("\"{0}\" is a dimension: its later changes rewrite no row of \"{1}\"; "
                    "to follow them, write STREAMING {2}",
                    table.name, statement.name.name, ir::quoteName(table.name)));
  }
  for (const auto& [table, modes] : inherited)
    uses.tables[table].insert(uses.tables[table].end(), modes.begin(), modes.end());
}

BoundStream bindAndCheck(Context& context, const CreateStream& statement, const BindOptions& options) {
  BoundStream bound{.dialect = chooseDialect(statement, options.dialect)};
  const Dialect rules = options.modes ? Dialect::Extended : bound.dialect;
  try {
    bound.query = bindDefinition(context, statement);
  } catch (const Refusal& refusal) {
    // Valid SQL that a stream cannot run is reported with all that stood in the way before it.
    if (refusal.diagnostics.front().sqlState != state::Unsupported) throw;
    std::vector<Diagnostic> all = objections(context, rules);
    all.insert(all.end(), refusal.diagnostics.begin(), refusal.diagnostics.end());
    throw Refusal(std::move(all));
  }
  if (std::vector<Diagnostic> all = objections(context, rules); !all.empty()) throw Refusal(std::move(all));

  bound.query.columns = context.columns;
  bound.query.settings = options.settings;
  query::renumber(bound.query);
  if (const ast::Select& query = *statement.query;
      !query.orderBy.empty() && !query.limit && !isDistinctOn(query))
    context.notice("ORDER BY without LIMIT is dropped: the rows of a stream have no order");
  noteMentions(context, statement);
  bound.uses = context.uses;
  bound.aggregates = !context.outline.groupings.empty();
  bound.notices = context.notices;
  bound.replacements = context.within.replacements;
  bound.copies = context.copies;
  bound.lacksReplacements = context.lacksReplacements;
  return bound;
}

/// Binding does not meet tables in the order of the text, so a first pass finds where they are mentioned.
std::map<size_t, query::Mention> placeModes(const CreateStream& statement, ir::Catalog& catalog,
                                            const BindOptions& options) {
  Context context(catalog, options.settings, chooseDialect(statement, options.dialect) == Dialect::Extended);
  query::bindQuery(context, *statement.query, {});
  std::map<ir::Oid, size_t> seen;
  for (auto& [place, mention] : context.mentions) {
    const auto modes = options.modes->find(mention.table->oid);
    if (modes == options.modes->end() || modes->second.empty()) continue;
    mention.mode = modes->second[std::min(seen[mention.table->oid]++, modes->second.size() - 1)];
  }
  for (const auto& [table, count] : seen) {
    const std::vector<ir::Mode>& modes = options.modes->at(table);
    if (count == modes.size() || std::ranges::adjacent_find(modes, std::not_equal_to()) == modes.end())
      continue;
    refuse(statement.query->span,
           "cannot tell which mentions of a table in the stream's query were STREAMING",
           "drop the stream and create it again");
  }
  return context.mentions;
}

}  // namespace

BoundStream bind(const CreateStream& statement, ir::Catalog& catalog, const BindOptions& options) {
  Context context(catalog, options.settings, chooseDialect(statement, options.dialect) == Dialect::Extended);
  if (options.modes) context.mentions = placeModes(statement, catalog, options);
  return bindAndCheck(context, statement, options);
}

}  // namespace domino::frontend
