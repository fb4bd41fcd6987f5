#include "frontend/query/block.h"

namespace domino::frontend::query {
namespace {

constexpr Clause kFunctionInFrom{"functions in FROM"};

ir::Unnest::Kind kindOf(const ir::FunctionInfo& function, Span span) {
  if (function.schema == "pg_catalog") {
    if (function.name == "unnest" && function.arguments.at(0) == kernel::oid::AnyArray)
      return ir::Unnest::Kind::Array;
    if (function.name == "jsonb_array_elements") return ir::Unnest::Kind::JsonbElements;
    if (function.name == "jsonb_array_elements_text") return ir::Unnest::Kind::JsonbElementsText;
  }
  refuse(span, fmt::format("a stream cannot use the set-returning function {}", function.name),
         "FROM takes unnest of an array, jsonb_array_elements and jsonb_array_elements_text; "
         "put other rows in a table or in VALUES");
}

/// Nothing if the expression gives one value, and not a set.
std::optional<ResolvedCall> resolveSet(Block& block, const ast::Expr& expression) {
  const auto* call = std::get_if<ast::FunctionCall>(&expression.node);
  if (!call || call->over || call->star || call->distinct || call->filter || !call->orderBy.empty())
    return {};
  bool mayBeSet = false;
  for (const ir::FunctionInfo* function :
       block.context.catalog.functions(call->name.schema, call->name.name)) {
    mayBeSet |= function->returnsSet;
  }
  if (!mayBeSet) return {};
  if (call->name.name == "unnest" && call->arguments.size() > 1) {
    refuse(expression.span, "a stream cannot unnest several arrays side by side",
           "unnest one WITH ORDINALITY, and subscript the others with that number");
  }
  std::vector<ExprPtr> arguments;
  for (const ast::ExprPtr& argument : call->arguments)
    arguments.push_back(block.bind(*argument, kFunctionInFrom));
  ResolvedCall resolved = block.context.expressions.resolve(call->name, arguments);
  return resolved.function->returnsSet ? std::optional(std::move(resolved)) : std::nullopt;
}

/// A composite value is shown as its fields.
void showValue(Context& context, ColumnId id, Span span, Range& range) {
  const ExprPtr value = context.reference(id);
  if (value->type.base == kernel::oid::Record) {
    refuse(span, "a stream cannot read anonymous records in FROM", "cast them to a composite type");
  }
  const ir::TypeInfo& type = context.catalog.typeInfo(value->type.base);
  range.scalar = type.kind != ir::TypeInfo::Kind::Composite;
  if (range.scalar) range.columns.push_back({context.columns[id].name, value});
  for (const ir::Attribute& field : type.fields) {
    range.columns.push_back({field.name, context.expressions.selectField(value, {field.name, span})});
  }
}

}  // namespace

RelationPtr bindFunctionTable(Block& block, const ast::FromItem& item, Range& range) {
  Context& context = block.context;
  const auto& function = std::get<ast::FunctionTable>(item.node);
  const ast::Expr& call = *function.call;
  const std::optional<ResolvedCall> set = resolveSet(block, call);
  RelationPtr relation;
  ColumnId value = 0;
  std::optional<ColumnId> ordinality;
  const auto columnName = [&] {
    range.name = defaultName(context, call);
    return item.alias ? item.alias->name.text : range.name;
  };
  if (set) {
    const ir::Unnest::Kind kind = kindOf(*set->function, call.span);
    const std::string name = columnName();
    value = context.addColumn(kind == ir::Unnest::Kind::Array ? name : "value", set->result);
    if (function.ordinality)
      ordinality = context.addColumn("ordinality", kernel::builtinType(kernel::oid::Int8));
    relation = ir::makeRelation(ir::Unnest{kind, set->arguments.front(), value, ordinality});
  } else {
    Projection row(context, oneRow());
    const ExprPtr result = context.expressions.resolveUnknown(block.bind(call, kFunctionInFrom));
    value = row.add(result, columnName());
    if (function.ordinality) ordinality = row.add(ir::int8Constant(1), "ordinality");
    relation = row.alone();
  }
  showValue(context, value, call.span, range);
  if (ordinality) {
    range.columns.push_back({"ordinality", context.reference(*ordinality)});
    range.scalar = false;
  }
  return relation;
}

}  // namespace domino::frontend::query
