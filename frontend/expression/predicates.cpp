// AND, OR and NOT; the IS tests; BETWEEN; IN, ANY and ALL.
#include "frontend/expression/casts.h"
#include "frontend/expression/functions.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/operators.h"
#include "frontend/expression/syntax.h"
#include "frontend/expression/types/type_rules.h"
#include "ir/build.h"
#include "ir/walk.h"

namespace domino::frontend::expression {
namespace {

/// A row is NULL if all its fields are, and NOT NULL if none is.
ExprPtr testNull(Context& context, const ExprPtr& value, bool negated) {
  const auto test = [&](const ExprPtr& field) { return negated ? negation(isNull(field)) : isNull(field); };
  if (value->type.oid != oid::Record && !isComposite(context.catalog, value->type.oid)) return test(value);
  if (const Values* parts = partsOf(context, value);
      parts || (value->type.fields && !value->type.fields->empty())) {
    Values tests;
    for (const ExprPtr& field : parts ? *parts : allFields(context, value)) tests.push_back(test(field));
    return allOf(tests);
  }
  const std::string syntax = negated ? "IS NOT NULL" : "IS NULL";
  return makeCall(context,
                  {.arguments = {value}, .sql = {"", " " + syntax}, .spelling = syntax, .strict = false},
                  oid::Bool);
}

ExprPtr isSame(Context& context, const ExprPtr& left, const ExprPtr& right) {
  const Operation equality = chooseOperator(context, {"", "=", context.span}, {left, right});
  if (equality.result != oid::Bool)
    context.refuse("42804", "IS DISTINCT FROM requires = operator to yield boolean");
  return makeCoalesce(context, {apply(context, equality),
                                allOf({isNull(equality.operands[0]), isNull(equality.operands[1])})});
}

ExprPtr areSame(Context& context, const Values& left, const Values& right) {
  if (left.size() != right.size()) context.refuse("42601", "unequal number of entries in row expressions");
  Values tests;
  for (size_t i = 0; i < left.size(); ++i) tests.push_back(isSame(context, left[i], right[i]));
  return allOf(tests);
}

bool isBareNull(const ExprPtr& value) {
  return isUntyped(value) && ir::isNullConstant(*value);
}

/// The items as one array, if they have a type in common with the value.
ExprPtr asArray(Context& context, const ExprPtr& value, const Values& items) {
  std::vector<Oid> types = typesOf(items);
  types.insert(types.begin(), value->type.oid);
  const Oid type = usableCommonType(context.catalog, types);
  const Oid array = type && type != oid::Record ? context.catalog.typeInfo(type).array : 0;
  return array ? makeArray(context, castAll(context, items, type, "IN"), array) : nullptr;
}

}  // namespace

ExprPtr SyntaxBinder::bindNode(const ast::Logical& logical, const ast::Expr&) {
  using enum ir::Logical::Kind;
  if (logical.kind == Not) return negation(bindCondition(*logical.operands.front(), "NOT"));
  Values operands;
  for (const ast::ExprPtr& operand : logical.operands) {
    operands.push_back(bindCondition(*operand, logical.kind == And ? "AND" : "OR"));
  }
  return logical.kind == And ? allOf(operands) : anyOf(operands);
}

ExprPtr SyntaxBinder::bindNode(const ast::Is& test, const ast::Expr&) {
  using enum ast::Is::Kind;
  if (test.kind == Null) return testNull(context_, bind(*test.input), test.negated);
  const char* truth = test.kind == True ? "TRUE" : (test.kind == False ? "FALSE" : "UNKNOWN");
  const ExprPtr input = bindCondition(*test.input, std::string(test.negated ? "IS NOT " : "IS ") + truth);
  const ExprPtr holds =
      test.kind == Unknown ? isNull(input) : isTrue(test.kind == True ? input : negation(input));
  return test.negated ? negation(holds) : holds;
}

ExprPtr SyntaxBinder::bindNode(const ast::IsDistinct& test, const ast::Expr&) {
  const ExprPtr left = bind(*test.left);
  const ExprPtr right = bind(*test.right);
  ExprPtr same;
  if (isBareNull(left) || isBareNull(right)) {
    same = isNull(isBareNull(right) ? left : right);
  } else if (fieldsOf(context_, left) && fieldsOf(context_, right)) {
    same = areSame(context_, *fieldsOf(context_, left), *fieldsOf(context_, right));
  } else {
    same = isSame(context_, left, right);
  }
  return test.negated ? same : negation(same);
}

ExprPtr SyntaxBinder::bindNode(const ast::Between& between, const ast::Expr&) {
  const ExprPtr input = bind(*between.input);
  const ExprPtr low = bind(*between.low);
  const ExprPtr high = bind(*between.high);
  const auto bound = [&](const char* op, const ExprPtr& limit) {
    return toBoolean(context_, compare(op, input, limit), between.negated ? "OR" : "AND");
  };
  const auto test = [&](const ExprPtr& from, const ExprPtr& to) {
    return between.negated ? anyOf({bound("<", from), bound(">", to)})
                           : allOf({bound(">=", from), bound("<=", to)});
  };
  if (!between.symmetric) return test(low, high);
  const Values orders{test(low, high), test(high, low)};
  return between.negated ? allOf(orders) : anyOf(orders);
}

/// Items without columns are cast to one type together. Each of the others chooses its own operator.
ExprPtr SyntaxBinder::bindNode(const ast::InList& list, const ast::Expr&) {
  const std::string op = list.negated ? "<>" : "=";
  const ExprPtr input = bind(*list.input);
  Values items = bindAll(list.items);
  Values fixed;
  Values varying;
  for (const ExprPtr& item : items) (ir::usedColumns(*item).empty() ? fixed : varying).push_back(item);
  Values tests;
  if (const ExprPtr array = fixed.size() > 1 ? asArray(context_, input, fixed) : nullptr) {
    tests.push_back(compareWithArray(context_, {"", op, context_.span}, list.negated, input, array));
    items = varying;
  }
  for (const ExprPtr& item : items) tests.push_back(toBoolean(context_, compare(op, input, item), "IN"));
  return list.negated ? allOf(tests) : anyOf(tests);
}

ExprPtr SyntaxBinder::bindNode(const ast::ArrayComparison& comparison, const ast::Expr&) {
  const ast::OperatorName& op = comparison.name;
  const ExprPtr left = bind(*comparison.left);
  return compareWithArray(context_, {op.schema, op.name, op.span}, comparison.all, left,
                          bind(*comparison.array));
}

}  // namespace domino::frontend::expression
