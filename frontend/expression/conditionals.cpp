// CASE, COALESCE, NULLIF, GREATEST and LEAST.
#include "frontend/expression/casts.h"
#include "frontend/expression/collations.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/operators.h"
#include "frontend/expression/syntax.h"
#include "frontend/expression/types/overloads.h"
#include "ir/build.h"

namespace domino::frontend::expression {
namespace {

Values unified(Context& context, const Values& values, std::string_view construct) {
  return castAll(context, values, commonType(context, values, construct), construct);
}

/// The result has the type that the operator takes on its left.
ExprPtr nullIf(Context& context, const Values& arguments) {
  const Operation equality = chooseOperator(context, {"", "=", context.span}, arguments);
  if (equality.result != oid::Bool) context.refuse("42804", "NULLIF requires = operator to yield boolean");
  const ExprPtr& value = equality.operands.front();
  const ExprPtr null = derive(context, ir::Constant{}, value->type.oid, value->type.typmod,
                              combinedDerivation(context, equality.operands));
  return makeCase(context, {apply(context, equality)}, {null}, value);
}

void requireOrder(Context& context, const ir::Type& type) {
  if (type.element) return requireOrder(context, *type.element);
  if (type.family != kernel::Family::Opaque) return;
  const auto equalities = bestOperators(context.catalog, {"", "="}, {type.base, type.base});
  if (type.base >= ir::kFirstUserOid || (equalities.size() == 1 && equalities.front()->isEquality)) return;
  context.refuse(
      "42883", "could not identify a comparison function for type " + context.catalog.displayName(type.oid));
}

ExprPtr extreme(Context& context, const Values& arguments, const std::string& name,
                const std::string& keyword) {
  const Values values = unified(context, arguments, keyword);
  const ir::Type& type = values.front()->type;
  requireOrder(context, type);
  return makeCall(context,
                  {.name = name,
                   .arguments = values,
                   .sql = listSql(keyword + "(", values.size(), ")"),
                   .spelling = name,
                   .strict = false},
                  type.oid, commonModifier(values));
}

}  // namespace

ExprPtr SyntaxBinder::bindNode(const ast::Case& choice, const ast::Expr&) {
  const ExprPtr input = choice.input ? resolveUnknown(context_, bind(*choice.input)) : nullptr;
  Values conditions;
  Values results;
  for (const ast::Case::Branch& branch : choice.branches) {
    const At at(context_, branch.when->span);
    const ExprPtr when = bind(*branch.when);
    conditions.push_back(toBoolean(context_, input ? compare("=", input, when) : when, "CASE/WHEN"));
    results.push_back(bind(*branch.then));
  }
  ExprPtr otherwise =
      choice.otherwise ? bind(*choice.otherwise) : ir::nullConstant(context_.catalog.type(oid::Unknown));
  // ELSE has the first say in the type.
  Values all = results;
  all.insert(all.begin(), otherwise);
  const Oid type = commonType(context_, all, "CASE");
  otherwise = castAll(context_, {otherwise}, type, "CASE/ELSE").front();
  return makeCase(context_, conditions, castAll(context_, results, type, "CASE/WHEN"), otherwise);
}

ExprPtr SyntaxBinder::bindNode(const ast::SpecialCall& call, const ast::Expr& whole) {
  using enum ast::SpecialCall::Kind;
  if (call.kind == Grouping) return scope_.grouping(whole);
  const Values arguments = bindAll(call.arguments);
  if (call.kind == Coalesce) return makeCoalesce(context_, unified(context_, arguments, "COALESCE"));
  if (call.kind == NullIf) return nullIf(context_, arguments);
  return call.kind == Greatest ? extreme(context_, arguments, "greatest", "GREATEST")
                               : extreme(context_, arguments, "least", "LEAST");
}

}  // namespace domino::frontend::expression
