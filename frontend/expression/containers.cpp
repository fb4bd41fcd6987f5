// ARRAY[...], ROW(...), subscripts and fields.
#include <fmt/core.h>

#include <algorithm>

#include "frontend/expression/casts.h"
#include "frontend/expression/collations.h"
#include "frontend/expression/functions.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/syntax.h"
#include "frontend/expression/types/type_rules.h"
#include "ir/build.h"
#include "ir/walk.h"

namespace domino::frontend::expression {
namespace {

constexpr size_t kMostDimensions = 6;

/// What a subscript gives of the built-in types that take one without being arrays, or 0.
Oid componentOf(Oid type) {
  constexpr Oid kPoint = 600, kSegment = 601, kBox = 603, kLine = 628;
  if (type == kPoint || type == kLine) return oid::Float8;
  if (type == kSegment || type == kBox) return kPoint;
  return type == oid::Name ? oid::Char : 0;
}

/// The subscripts of a NULL are not evaluated, so their errors must not show.
ExprPtr makeSubscript(Context& context, ir::Call call, Oid type, int32_t typmod) {
  const ExprPtr container = call.arguments.front();
  const bool mayFail =
      std::any_of(call.arguments.begin() + 1, call.arguments.end(), [](const ExprPtr& index) {
        return ir::contains(
            *index, [](const ir::Expression& part) { return std::holds_alternative<ir::Call>(part.node); });
      });
  ExprPtr value = makeCall(context, std::move(call), type, typmod);
  if (!mayFail) return value;
  const ExprPtr null = derive(context, ir::Constant{}, type, typmod, derivationOf(context, value));
  return makeCase(context, {isNull(container)}, {null}, value);
}

}  // namespace

ExprPtr SyntaxBinder::bindArray(const ast::Array& array, Oid type, int32_t typmod) {
  Values elements;
  bool isNested = false;
  for (const ast::ExprPtr& element : array.elements) {
    const auto* inner = std::get_if<ast::Array>(&element->node);
    elements.push_back(inner ? bindArray(*inner, type, typmod) : bind(*element));
    isNested = isNested || context_.catalog.typeInfo(elements.back()->type.oid).element;
  }
  if (type) {
    const Oid target = isNested ? type : elementOf(context_.catalog, type);
    for (ExprPtr& element : elements) element = explicitCast(context_, element, target, typmod);
    return makeArray(context_, elements, type);
  }
  if (elements.empty()) {
    context_.refuse("42P18", "cannot determine type of empty array", "cast it, as in ARRAY[]::integer[]");
  }
  const Oid common = commonType(context_, elements, "ARRAY");
  type = isNested ? common : arrayOf(context_, common);
  return makeArray(context_, castAll(context_, elements, common, "ARRAY"), type);
}

ExprPtr SyntaxBinder::bindNode(const ast::Row& row, const ast::Expr&) {
  Values fields;
  for (const ast::ExprPtr& field : row.fields) {
    const auto* column = std::get_if<ast::ColumnRef>(&field->node);
    const auto* select = std::get_if<ast::FieldSelect>(&field->node);
    Values more;
    if (column && column->star) {
      more = scope_.star(*field);
    } else if (select && select->field.empty()) {
      more = allFields(context_, bind(*select->input));
    } else {
      more = {bind(*field)};
    }
    fields.insert(fields.end(), more.begin(), more.end());
  }
  Values typed;
  for (const ExprPtr& field : fields) typed.push_back(resolveUnknown(context_, field));
  ExprPtr value = makeRow(context_, typed, oid::Record);
  // A comparison or a cast may still give the untyped ones their types.
  context_.notes[value].parts = fields;
  return value;
}

ExprPtr SyntaxBinder::bindNode(const ast::FieldSelect& select, const ast::Expr&) {
  const ExprPtr input = bind(*select.input);
  if (select.field.empty()) context_.refuse("0A000", "row expansion via \"*\" is not supported here");
  return selectField(context_, input, select.field);
}

ExprPtr SyntaxBinder::bindNode(const ast::Subscript& subscript, const ast::Expr&) {
  const ExprPtr input = bind(*subscript.input);
  const auto [type, typmod] = withoutDomains(context_.catalog, input->type.oid, input->type.typmod);
  const ExprPtr container = relabel(context_, input, type, typmod);
  const ir::TypeInfo& info = context_.catalog.typeInfo(type);
  if (const Oid element = info.element ? info.element : componentOf(type)) {
    return subscriptArray(container, element, subscript);
  }
  if (type == oid::Jsonb) return subscriptJsonb(container, subscript);
  const ast::Subscript::Index& index = subscript.indexes.front();
  if (info.extension == "hstore" && subscript.indexes.size() == 1 && !index.slice) {
    const ExprPtr key =
        coerce(context_, bind(*index.upper), oid::Text, -1, CastContext::Assignment, "a subscript");
    return makeSubscript(context_, {.arguments = {container, key}, .sql = {"", "[", "]"}, .spelling = "[]"},
                         oid::Text, -1);
  }
  context_.refuse("42804", fmt::format("cannot subscript type {} because it does not support subscripting",
                                       context_.typeName(container)));
}

ExprPtr SyntaxBinder::subscriptArray(const ExprPtr& array, Oid element, const ast::Subscript& subscript) {
  ir::Call call{.arguments = {array}, .sql = {"", ""}, .spelling = "[]"};
  const auto addBound = [&](const ast::ExprPtr& bound) {
    if (!bound) return;
    const At at(context_, bound->span);
    call.arguments.push_back(tryCast(context_, bind(*bound), oid::Int4, -1, CastContext::Assignment));
    if (!call.arguments.back()) context_.refuse("42804", "array subscript must have type integer");
    call.sql.emplace_back();
  };
  bool isSlice = false;
  for (const ast::Subscript::Index& index : subscript.indexes) {
    isSlice = isSlice || index.slice;
    call.sql.back() += '[';
    addBound(index.lower);
    if (index.slice) call.sql.back() += ':';
    addBound(index.upper);
    call.sql.back() += ']';
  }
  if (subscript.indexes.size() > kMostDimensions) {
    context_.refuse("54000", fmt::format("number of array dimensions ({}) exceeds the maximum allowed ({})",
                                         subscript.indexes.size(), kMostDimensions));
  }
  if (!isSlice) call.name = "subscript";
  return makeSubscript(context_, std::move(call), isSlice ? array->type.oid : element, array->type.typmod);
}

ExprPtr SyntaxBinder::subscriptJsonb(ExprPtr value, const ast::Subscript& subscript) {
  for (const ast::Subscript::Index& index : subscript.indexes) {
    if (index.slice) context_.refuse("42804", "jsonb subscript does not support slices");
    const At at(context_, index.upper->span);
    ExprPtr step = resolveUnknown(context_, bind(*index.upper));
    const bool isPosition = canCast(context_.catalog, step->type.oid, oid::Int4);
    if (isPosition == canCast(context_.catalog, step->type.oid, oid::Text)) {
      context_.refuse("42804", fmt::format("subscript type {} is not supported", context_.typeName(step)),
                      "cast it to integer or text");
    }
    // A position means the same as its digits.
    step = explicitCast(context_, isPosition ? implicitCast(context_, step, oid::Int4) : step, oid::Text);
    value = makeSubscript(
        context_,
        {.name = "jsonb subscript", .arguments = {value, step}, .sql = {"", "[", "]"}, .spelling = "[]"},
        oid::Jsonb, -1);
  }
  return value;
}

}  // namespace domino::frontend::expression
