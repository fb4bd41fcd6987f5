#include "frontend/expression/nodes.h"

#include <algorithm>

#include "frontend/expression/collations.h"
#include "frontend/expression/folding.h"
#include "ir/build.h"
#include "ir/records.h"

namespace domino::frontend::expression {
namespace {

/// One operand that is `decisive` decides the result.
ExprPtr connect(const Values& conditions, bool decisive) {
  for (const ExprPtr& condition : conditions) {
    if (ir::booleanValue(*condition) == decisive) return ir::booleanConstant(decisive);
  }
  ExprPtr connected = decisive ? ir::makeOr(conditions) : ir::makeAnd(conditions);
  if (isConstant(connected) || !std::ranges::all_of(conditions, isConstant)) return connected;
  return ir::nullConstant(connected->type);
}

/// `kept` stands for a choice among `all`.
ExprPtr standIn(Context& context, const ExprPtr& kept, const Values& all) {
  const Derivation derivation = combinedDerivation(context, all);
  if (derivation.strength == Derivation::Strength::None) {
    return relabel(context, kept, kept->type.oid, commonModifier(all));
  }
  return relabel(context, kept, kept->type.oid, commonModifier(all), derivation);
}

ExprPtr choiceAmong(Context& context, Node node, const Values& all) {
  return derive(context, std::move(node), all.front()->type.oid, commonModifier(all),
                combinedDerivation(context, all));
}

}  // namespace

ExprPtr makeCall(Context& context, ir::Call call, Oid type, int32_t typmod, bool builtin) {
  const Derivation derivation = combinedDerivation(context, call.arguments);
  requireCollation(context, call, derivation);
  if (derivation.collation) {
    const bool conflicts = derivation.strength == Derivation::Strength::Conflict;
    call.collation = context.catalog.collation(conflicts ? ir::kDefaultCollation : derivation.collation);
  }
  // As keys of a join, the operands are compared under their own collation.
  if (call.isEquality) {
    for (ExprPtr& argument : call.arguments) argument = underCollation(context, argument, derivation);
  }
  ExprPtr value = derive(context, std::move(call), type, typmod, derivation);
  std::optional<ir::Constant> constant = foldCall(context, *value, builtin);
  return constant ? derive(context, std::move(*constant), type, typmod, derivation) : value;
}

std::string callName(const ir::FunctionInfo& function) {
  if (function.oid < ir::kFirstUserOid && function.schema == "pg_catalog") return function.name;
  return function.extension.empty() ? "" : function.extension + "." + function.name;
}

std::vector<std::string> listSql(const std::string& open, size_t count, const std::string& close) {
  std::vector<std::string> pieces{open};
  for (size_t i = 1; i <= count; ++i) pieces.emplace_back(i < count ? ", " : "");
  pieces.back() += close;
  return pieces;
}

ExprPtr allOf(const Values& conditions) {
  return connect(conditions, false);
}

ExprPtr anyOf(const Values& conditions) {
  return connect(conditions, true);
}

ExprPtr negation(const ExprPtr& condition) {
  if (const std::optional<bool> value = ir::booleanValue(*condition)) return ir::booleanConstant(!*value);
  return isConstant(condition) ? condition : ir::makeNot(condition);
}

ExprPtr isNull(const ExprPtr& value) {
  return isConstant(value) ? ir::booleanConstant(ir::isNullConstant(*value)) : ir::makeIsNull(value);
}

ExprPtr isTrue(const ExprPtr& condition) {
  if (!isConstant(condition)) return ir::makeIsTrue(condition);
  return ir::booleanConstant(ir::booleanValue(*condition).value_or(false));
}

ExprPtr makeCase(Context& context, const Values& conditions, const Values& results,
                 const ExprPtr& otherwise) {
  Values all = results;
  all.push_back(otherwise);
  ir::Case choice{.otherwise = otherwise};
  for (size_t i = 0; i < conditions.size(); ++i) {
    if (!isConstant(conditions[i])) {
      choice.branches.push_back({conditions[i], results[i]});
    } else if (ir::booleanValue(*conditions[i]).value_or(false)) {
      choice.otherwise = results[i];
      break;
    }
  }
  if (choice.branches.empty()) return standIn(context, choice.otherwise, all);
  return choiceAmong(context, std::move(choice), all);
}

ExprPtr makeCoalesce(Context& context, const Values& operands) {
  Values kept;
  for (const ExprPtr& operand : operands) {
    if (ir::isNullConstant(*operand)) continue;
    kept.push_back(operand);
    if (isConstant(operand)) break;
  }
  if (kept.size() <= 1) return standIn(context, kept.empty() ? operands.front() : kept.front(), operands);
  return choiceAmong(context, ir::Coalesce{std::move(kept)}, operands);
}

int32_t commonModifier(const Values& values) {
  for (const ExprPtr& value : values) {
    if (value->type.typmod != values.front()->type.typmod) return -1;
  }
  return values.empty() ? -1 : values.front()->type.typmod;
}

ExprPtr makeArray(Context& context, const Values& elements, Oid array) {
  const Oid element = context.catalog.typeInfo(array).element;
  const int32_t typmod = commonModifier(elements);
  const bool isFlat = elements.empty() || elements.front()->type.oid == element;
  ExprPtr value;
  if (std::optional<ir::Constant> constant = isFlat ? foldArray(context, elements, element) : std::nullopt) {
    value = derive(context, std::move(*constant), array, typmod, combinedDerivation(context, elements));
  } else {
    const std::string close = elements.empty() ? "]::" + context.catalog.type(array).name : "]";
    value = makeCall(context,
                     {.name = isFlat ? "array" : "",
                      .arguments = elements,
                      .sql = listSql("ARRAY[", elements.size(), close),
                      .spelling = "ARRAY",
                      .strict = false},
                     array, typmod);
  }
  if (isFlat) context.notes[value].parts = elements;
  return value;
}

ExprPtr makeRow(Context& context, const Values& fields, Oid type, const std::vector<std::string>& names) {
  ir::Call call{.name = "row",
                .arguments = fields,
                .sql = listSql("ROW(", fields.size(), ")"),
                .spelling = "ROW",
                .strict = false};
  std::vector<kernel::Field> shape;
  // Each field keeps its own collation.
  for (size_t i = 0; i < fields.size(); ++i) {
    const ir::Collation& collation = fields[i]->type.collation;
    if (collation.oid) call.sql[i + 1].insert(0, " COLLATE " + collation.name);
    shape.push_back({names.empty() ? "f" + std::to_string(i + 1) : names[i], fields[i]->type});
  }
  ExprPtr row = ir::makeExpression(
      type == oid::Record ? ir::recordOf(std::move(shape)) : context.catalog.type(type), std::move(call));
  context.notes[row].parts = fields;
  return row;
}

const Values* partsOf(Context& context, const ExprPtr& value) {
  const auto noted = context.notes.find(value);
  return noted != context.notes.end() && noted->second.parts ? &*noted->second.parts : nullptr;
}

const Values* fieldsOf(Context& context, const ExprPtr& value) {
  return value->type.oid == oid::Record ? partsOf(context, value) : nullptr;
}

}  // namespace domino::frontend::expression
