#include <algorithm>

#include "frontend/query/block.h"
#include "frontend/query/expansion/expansion.h"

namespace domino::frontend::query {
namespace {

const ir::Table& findTable(ir::Catalog& catalog, const QualifiedName& name) {
  if (const ir::Table* table = catalog.findTable(name.schema, name.name)) return *table;
  fail(state::UndefinedTable, name.span,
       fmt::format("relation \"{}{}{}\" does not exist", name.schema, name.schema.empty() ? "" : ".",
                   name.name),
       suggestion("table", name.name, catalog.tableNames(name.schema)));
}

/// `stored` has the table's other columns under their own names.
ExprPtr bindGeneration(Context& context, const ir::Attribute& column, const Range& stored, Span use) {
  try {
    Block block(context, {});
    block.names.visible = {{&stored}};
    const ir::Type type = context.catalog.type(column);
    const ExprPtr value = context.expressions.coerce(
        block.bind(*parseExpression(column.generation), {"column generation expressions"}), type,
        ir::CastInfo::Context::Assignment, "a generated column", use);
    const bool exact = value->type.collation.oid == type.collation.oid && value->type.typmod == type.typmod;
    return exact ? value : ir::makeExpression(type, ir::Relabel{value});
  } catch (const Refusal& refusal) {
    refuse(
        use,
        fmt::format("a stream cannot compute the generated column \"{}\": {}", column.name, refusal.what()),
        "the changes of a table may lack its generated columns; leave this one out");
  }
}

/// Computes generated columns directly above the scan, so that an outer join makes them NULL. Each is added
/// at its first use: one that a stream cannot compute is no obstacle to reading the others.
RelationPtr withGenerated(Context& context, const RelationPtr& scan, Range& range) {
  const std::vector<ir::Attribute>& attributes = range.table->columns;
  const auto stored = std::make_shared<Range>(Range{.name = range.name, .table = range.table});
  ir::Project passing{scan, {}};
  for (size_t i = 0; i < attributes.size(); ++i) {
    if (!attributes[i].generation.empty()) continue;
    stored->columns.push_back(range.columns[i]);
    passing.columns.push_back({*columnOf(range.columns[i].value), range.columns[i].value});
  }
  if (stored->columns.size() == attributes.size()) return scan;

  const auto relation = std::make_shared<ir::Relation>(ir::Relation{std::move(passing)});
  for (size_t i = 0; i < attributes.size(); ++i) {
    if (attributes[i].generation.empty()) continue;
    range.columns[i].prepare = [&context, attribute = &attributes[i], id = *columnOf(range.columns[i].value),
                                stored, relation](Span use) {
      std::vector<ir::Assignment>& computed = std::get<ir::Project>(relation->node).columns;
      if (std::ranges::count(computed, id, &ir::Assignment::column) > 0) return;
      computed.push_back({id, bindGeneration(context, *attribute, *stored, use)});
    };
  }
  return relation;
}

}  // namespace

RelationPtr bindTable(Context& context, const ast::FromItem& item, Range& range) {
  const auto& reference = std::get<ast::TableRef>(item.node);
  const Span span = item.span;
  const ir::Table& table = findTable(context.catalog, reference.name);
  const Mention written{&table, reference.mode.value_or(ir::Mode::Dimension)};
  const std::optional<ir::Mode> inherited = context.within.mode;
  const ir::Mode mode =
      inherited ? *inherited : context.mentions.try_emplace(span.begin, written).first->second.mode;
  context.noteReading(table.oid);
  if (context.isExtended && table.isView() && table.oid >= ir::kFirstUserOid)
    return bindView(context, table, mode, item, range);
  if (inherited) context.uses.tables[table.oid].push_back(mode);
  context.outline.sources.push_back({&table, mode, span});
  if (reference.only && table.kind == ir::Table::Kind::Partitioned) {
    refuse(span, fmt::format("a stream cannot read ONLY the partitioned table \"{}\"", table.name),
           "it has no rows of its own; leave out ONLY, or name a partition");
  }

  ir::Scan scan{.table = table.oid, .name = table.name, .mode = mode, .estimatedRows = table.estimatedRows};
  range.name = table.name;
  range.table = &table;
  range.rowType = table.rowType;
  std::map<int16_t, ColumnId> ids;
  for (const ir::Attribute& column : table.columns) {
    const ColumnId id = ids[column.number] = context.addColumn(column.name, context.catalog.type(column));
    range.columns.push_back({column.name, context.reference(id)});
    if (column.generation.empty()) scan.columns.push_back({column.number, id});
  }
  if (!table.primaryKeyIsDeferrable) {
    for (const int16_t number : table.primaryKey) range.primaryKey.push_back(ids.at(number));
  }
  const auto isRead = [&](ColumnId id) {
    return std::ranges::count(scan.columns, id, &ir::TableColumn::id) > 0;
  };
  if (std::ranges::all_of(range.primaryKey, isRead)) scan.primaryKey = range.primaryKey;
  return withGenerated(context, ir::makeRelation(std::move(scan)), range);
}

}  // namespace domino::frontend::query
