// A view, or a materialized one, in FROM.

#include <fmt/core.h>

#include "frontend/query/block.h"
#include "frontend/query/expansion/expansion.h"

namespace domino::frontend::query {
namespace {

/// The server has the last word on a column's name, modifier and collation.
RelationPtr asDeclared(Context& context, const ir::Table& view, Rows& rows, bool isBarrier, Span span) {
  Projection columns(context, rows.relation);
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    Output& column = rows.columns[i];
    ExprPtr value = context.reference(column.id);
    if (i < view.columns.size()) column.name = view.columns[i].name;
    // Without a server, only the names are known.
    if (i < view.columns.size() && view.columns[i].type != 0) {
      const ir::Type type = context.catalog.type(view.columns[i]);
      if (type.oid != value->type.oid) {
        refuse(span,
               fmt::format("column \"{}\" of view \"{}\" has type {}, where Domino would compute {}",
                           column.name, view.name, type.name, value->type.name),
               "cast the column's arguments to the types that you mean");
      }
      if (type.typmod != value->type.typmod || type.collation.oid != value->type.collation.oid)
        value = ir::makeExpression(type, ir::Relabel{value});
    }
    column.id = columns.add(value, column.name);
  }
  if (!isBarrier) return columns.withInput();
  for (const ir::SortKey& key : rows.order.keys) columns.add(context.reference(key.column));
  ir::Project barrier = std::get<ir::Project>(columns.alone()->node);
  barrier.isBarrier = true;
  return ir::makeRelation(std::move(barrier));
}

}  // namespace

RelationPtr bindView(Context& context, const ir::Table& view, ir::Mode mode, const ast::FromItem& item,
                     Range& range) {
  const ir::Definition definition = context.catalog.definitionOf(view);
  const bool isMaterialized = view.kind == ir::Table::Kind::MaterializedView;
  Within within{.mode = mode, .rights = context.within.rights, .functionPath = context.within.functionPath};
  within.rights.view = view.oid;
  within.rights.isInText = false;
  if (isMaterialized) {
    within.rights.actingView = view.oid;
    within.rights.actingFunction = 0;
    context.notice(fmt::format(
        "the stream follows the query of materialized view \"{}\", not its stored rows", view.name));
  }

  Rows rows;
  const std::optional<std::string> replaced =
      expand(context, {view.oid, fmt::format("view \"{}\"", view.name), item.span, within}, definition,
             [&](const ast::Select& query) { rows = bindQuery(context, query, {}); });
  if (replaced || isMaterialized) {
    const Span name = std::get<ast::TableRef>(item.node).name.span;
    const std::string alias = item.alias ? "" : " AS " + ir::quoteAlways(view.name);
    context.within.replacements[item.span.begin] = {name.end,
                                                    "(" + replaced.value_or(definition.sql) + ")" + alias};
  }

  const RelationPtr relation = asDeclared(context, view, rows, definition.isBarrier, item.span);
  range = rangeOf(context, rows);
  range.name = view.name;
  range.table = &view;
  if (!view.columns.empty() && view.columns.front().type != 0) range.rowType = view.rowType;
  return relation;
}

}  // namespace domino::frontend::query
