// Functions in FROM.

#include <fmt/core.h>

#include <utility>

#include "frontend/query/block.h"
#include "frontend/query/keys.h"
#include "frontend/query/sets.h"
#include "ir/records.h"

namespace domino::frontend::query {
namespace {

constexpr Clause kFunctionInFrom{.name = "functions in FROM", .allowsSets = true};

/// One of the functions, which returns a set or else a value.
struct Function {
  const ast::FunctionTable::Function& written;
  ExprPtr value;
  std::optional<SetCall> set;
  std::string name;  ///< Of its column, if it has just one.
};

Function bindFunction(Block& block, const ast::FunctionTable::Function& written, const ast::FromItem& item) {
  Function function{written,
                    block.context.expressions.resolveUnknown(block.bind(*written.call, kFunctionInFrom))};
  std::vector<SelectedSet> sets = std::exchange(block.sets, {});
  if (!sets.empty() && (sets.size() > 1 || columnOf(function.value) != sets.front().result))
    fail(state::Unsupported, sets.front().call.span,
         "set-returning functions must appear at top level of FROM");
  if (!sets.empty()) function.set = std::move(sets.front().call);
  const bool isAlone = std::get<ast::FunctionTable>(item.node).functions.size() == 1;
  function.name = item.alias && isAlone ? item.alias->name.text : defaultName(block.context, *written.call);
  const std::vector<kernel::Field> outputs = block.context.expressions.outputsOf(function.value);
  const std::vector<kernel::Field>& declared = function.set ? function.set->resolved.outputs : outputs;
  if (declared.size() == 1 && !declared.front().name.empty()) function.name = declared.front().name;
  return function;
}

std::vector<kernel::Field> definedColumns(Context& context, const ast::FunctionTable::Function& written) {
  std::vector<kernel::Field> columns;
  for (const ast::FunctionTable::Column& column : written.columns) {
    const ir::Type type = context.expressions.bindType(column.type);
    const ir::Oid collation =
        column.collation ? context.catalog.findCollation(column.collation->schema, column.collation->name)
                         : 0;
    columns.push_back({column.name.text, context.catalog.type(type.oid, type.typmod, collation)});
  }
  return columns;
}

bool isComposite(Context& context, const ExprPtr& value) {
  return value->type.base == kernel::oid::Record ||
         context.catalog.typeInfo(value->type.base).kind == ir::TypeInfo::Kind::Composite;
}

/// Adds the function to the list of ROWS FROM, and gives its columns.
std::vector<kernel::Field> addToServer(Context& context, const Function& function, ServerRows& server) {
  const Span span = function.written.call->span;
  if (function.set) {
    admitSet(context, *function.set);
    server.addCall(function.set->sql, function.set->resolved.arguments);
  } else if (const auto* call = std::get_if<ir::Call>(&function.value->node);
             call && ir::isShapeless(function.value->type)) {
    context.outline.setFunctions.push_back(span);
    server.addCall(call->sql, call->arguments);
  } else {
    server.addCall({"COALESCE(", ")"}, {function.value});
  }
  std::vector<kernel::Field> columns = definedColumns(context, function.written);
  for (const kernel::Field& column : columns) {
    const ir::Collation& collation = column.type.collation;
    server.addText(fmt::format("{}{} {}{}{}", &column == columns.data() ? " AS (" : ", ",
                               ir::quoteAlways(column.name), column.type.name,
                               collation.oid != 0 ? " COLLATE " + collation.name : "",
                               &column == &columns.back() ? ")" : ""));
  }
  if (!columns.empty()) return columns;
  if (!isComposite(context, function.value)) return {{function.name, function.value->type}};
  columns = context.expressions.describeFields(function.value);
  if (columns.empty())
    fail(state::Syntax, span, "a column definition list is required for functions returning \"record\"");
  return columns;
}

SetRows onServer(Context& context, const std::vector<Function>& functions, Span span, Range& range) {
  ServerRows server(context);
  std::vector<kernel::Field> fields;
  for (const Function& function : functions) {
    if (&function != functions.data()) server.addText(", ");
    for (const kernel::Field& column : addToServer(context, function, server)) {
      range.columns.push_back({column.name});
      fields.push_back({fmt::format("f{}", fields.size() + 1), column.type});
    }
  }
  SetRows rows = server.finish(fields, /*isFrom=*/true, span);
  const std::vector<ExprPtr> values = context.expressions.allFields(rows.values.front());
  for (size_t i = 0; i < values.size(); ++i) range.columns[i].value = values[i];
  return rows;
}

/// A composite value is shown as its fields, which are NULL if it is. The range's name stands for any other
/// value itself.
SetRows alone(Context& context, const Function& function, bool isNumbered, Range& range) {
  SetRows rows;
  if (function.set) {
    rows = rowsOfSet(context, *function.set);
  } else {
    Projection row(context, oneRow());
    rows.values = {context.reference(row.add(function.value, function.name))};
    if (isNumbered) rows.ordinality = row.add(ir::int8Constant(1), "ordinality");
    rows.relation = row.alone();
  }
  const ExprPtr& value = rows.values.front();
  if (const auto id = columnOf(value); id && !isComposite(context, value))
    context.columns[*id].name = function.name;
  range.columns = isComposite(context, value) ? fieldColumns(context, value)
                                              : std::vector<Column>{{function.name, value}};
  if (isNumbered || ir::isAnonymous(value->type)) return rows;
  if (isComposite(context, value)) {
    range.rowType = value->type.base;
  } else {
    range.wholeRow = {function.name, value};
  }
  return rows;
}

/// For the body of a function in SQL.
void number(Context& context, SetRows& rows, Span span) {
  rows.ordinality = context.addColumn("ordinality", kernel::builtinType(kernel::oid::Int8));
  rows.relation = ir::makeRelation(ir::Window{rows.relation,
                                              {},
                                              usableKeys(context, rows.order, true, span),
                                              {{{.result = *rows.ordinality, .name = "row_number"}}}});
}

}  // namespace

RelationPtr bindFunctionTable(Block& block, const ast::FromItem& item, Range& range) {
  Context& context = block.context;
  const auto& table = std::get<ast::FunctionTable>(item.node);
  std::vector<Function> functions;
  for (const ast::FunctionTable::Function& written : table.functions)
    functions.push_back(bindFunction(block, written, item));
  const Function& first = functions.front();
  range.name = defaultName(context, *first.written.call);
  const bool isPlain =
      functions.size() == 1 && first.written.columns.empty() && !ir::isShapeless(first.value->type);
  SetRows rows = isPlain ? alone(context, first, table.ordinality, range)
                         : onServer(context, functions, item.span, range);
  if (table.ordinality) {
    if (!rows.ordinality) number(context, rows, item.span);
    range.columns.push_back({"ordinality", context.reference(*rows.ordinality)});
  }
  range.order = rows.order;
  return rows.relation;
}

}  // namespace domino::frontend::query
