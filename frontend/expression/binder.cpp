#include "frontend/expression/binder.h"

#include "frontend/expression/casts.h"
#include "frontend/expression/collations.h"
#include "frontend/expression/functions.h"
#include "frontend/expression/literals.h"
#include "frontend/expression/mutability.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/operators.h"
#include "frontend/expression/syntax.h"
#include "frontend/expression/types/type_names.h"
#include "frontend/expression/types/type_rules.h"
#include "ir/build.h"
#include "ir/walk.h"

namespace domino::frontend {

using expression::At;
using expression::Values;

struct ExpressionBinder::Parts : expression::Context {
  using Context::Context;
};

ExpressionBinder::ExpressionBinder(ir::Catalog& catalog, const kernel::Settings& settings)
    : parts_(std::make_unique<Parts>(catalog, settings)) {}

ExpressionBinder::~ExpressionBinder() = default;

void ExpressionBinder::setInliner(Inliner inliner) {
  parts_->inliner = std::move(inliner);
}

void ExpressionBinder::admitClock(ClockObserver observer) {
  parts_->clockObserver = std::move(observer);
}

std::vector<Diagnostic>& ExpressionBinder::obstacles() {
  return parts_->obstacles;
}

size_t ExpressionBinder::volatileCalls() const {
  return parts_->volatileCalls;
}

size_t ExpressionBinder::usersCalls() const {
  return parts_->usersCalls;
}

void ExpressionBinder::admit(const ResolvedCall& call, Span span) {
  const At at(*parts_, span);
  expression::admitFunction(*parts_, *call.function, expression::typesOf(call.arguments));
}

ir::ExprPtr ExpressionBinder::bind(const ast::Expr& expression, Scope& scope) {
  return expression::SyntaxBinder(*parts_, scope).bind(expression);
}

ir::Type ExpressionBinder::bindType(const ast::TypeName& name) {
  return expression::bindType(*parts_, name);
}

bool ExpressionBinder::isAggregate(const ast::Expr& expression) {
  const auto* call = std::get_if<ast::FunctionCall>(&expression.node);
  return call && expression::isAggregate(*parts_, *call);
}

ir::ExprPtr ExpressionBinder::resolveUnknown(const ir::ExprPtr& value) {
  return expression::resolveUnknown(*parts_, value);
}

ir::ExprPtr ExpressionBinder::coerce(const ir::ExprPtr& value, const ir::Type& target,
                                     ir::CastInfo::Context context, std::string_view construct, Span span) {
  const At at(*parts_, span);
  return expression::coerce(*parts_, value, target.oid, target.typmod, context, construct);
}

ir::ExprPtr ExpressionBinder::toBoolean(const ir::ExprPtr& value, std::string_view construct, Span span) {
  const At at(*parts_, span);
  return expression::toBoolean(*parts_, value, construct);
}

ir::Type ExpressionBinder::unify(Values& values, std::string_view construct, Span span) {
  const At at(*parts_, span);
  const ir::Oid type = expression::commonType(*parts_, values, construct);
  values = expression::castAll(*parts_, values, type, construct);
  const int32_t typmod = expression::commonModifier(values);
  const expression::Derivation derivation = expression::combinedDerivation(*parts_, values);
  for (ir::ExprPtr& value : values) {
    value =
        expression::underCollation(*parts_, expression::relabel(*parts_, value, type, typmod), derivation);
  }
  return expression::withShapeOf(values.front()->type, values);
}

void ExpressionBinder::requireCollation(const ir::ExprPtr& value, Span span) {
  const At at(*parts_, span);
  expression::requireCollation(*parts_, value);
}

ir::ExprPtr ExpressionBinder::applyOperator(const QualifiedName& name, const ir::ExprPtr& left,
                                            const ir::ExprPtr& right) {
  const At at(*parts_, name.span);
  return expression::applyOperator(*parts_, name, left ? Values{left, right} : Values{right});
}

ir::ExprPtr ExpressionBinder::compareRows(const QualifiedName& name, const Values& left,
                                          const Values& right) {
  return expression::compareRows(*parts_, name, left, right);
}

ir::ExprPtr ExpressionBinder::applyFunction(const QualifiedName& name, const Values& arguments) {
  return expression::applyFunction(*parts_, name, {arguments});
}

ResolvedCall ExpressionBinder::resolve(const QualifiedName& name, const Values& arguments) {
  return expression::resolveFunction(*parts_, name, arguments);
}

ir::ExprPtr ExpressionBinder::selectField(const ir::ExprPtr& composite, const Identifier& field) {
  const At at(*parts_, field.span);
  return expression::selectField(*parts_, composite, field.text);
}

std::vector<kernel::Field> ExpressionBinder::describeFields(const ir::ExprPtr& composite) {
  return expression::describeFields(*parts_, composite);
}

std::vector<kernel::Field> ExpressionBinder::outputsOf(const ir::ExprPtr& value) {
  return parts_->notes[value].outputs;
}

Values ExpressionBinder::allFields(const ir::ExprPtr& composite) {
  return expression::allFields(*parts_, composite);
}

ir::ExprPtr ExpressionBinder::makeRow(const Values& fields, ir::Oid rowType,
                                      const std::vector<std::string>& names) {
  Values typed;
  for (const ir::ExprPtr& field : fields) typed.push_back(resolveUnknown(field));
  return expression::makeRow(*parts_, typed, rowType, names);
}

ir::ExprPtr ExpressionBinder::makeArray(const Values& elements) {
  return expression::makeArray(*parts_, elements, expression::arrayOf(*parts_, elements.front()->type.oid));
}

ir::ExprPtr ExpressionBinder::literal(const std::optional<std::string>& text, const ir::Type& type,
                                      Span span) {
  if (!text) return ir::nullConstant(type);
  const At at(*parts_, span);
  return expression::explicitCast(*parts_, expression::untypedLiteral(*parts_, text), type.oid, type.typmod);
}

std::optional<int64_t> ExpressionBinder::constantInteger(const ir::ExprPtr& value, std::string_view construct,
                                                         Span span) {
  const At at(*parts_, span);
  const ir::ExprPtr integer =
      expression::coerce(*parts_, value, kernel::oid::Int8, -1, ir::CastInfo::Context::Assignment, construct);
  if (expression::isConstant(integer)) return ir::integerValue(*integer);
  const std::string argument = "argument of " + std::string(construct);
  if (!ir::usedColumns(*integer).empty()) parts_->refuse("42P10", argument + " must not contain variables");
  parts_->refuse("0A000", argument + " must be a constant", "write the number itself");
}

}  // namespace domino::frontend
