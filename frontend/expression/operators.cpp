#include "frontend/expression/operators.h"

#include <algorithm>

#include "frontend/expression/casts.h"
#include "frontend/expression/collations.h"
#include "frontend/expression/functions.h"
#include "frontend/expression/literals.h"
#include "frontend/expression/mutability.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/types/overloads.h"
#include "frontend/expression/types/polymorphism.h"
#include "frontend/expression/types/type_names.h"
#include "frontend/expression/types/type_rules.h"

namespace domino::frontend::expression {
namespace {

/// A longer list of constants is left to the server, rather than compiled as one comparison for each.
constexpr size_t kLongestUnrolled = 64;

struct Choice {
  const ir::OperatorInfo* op;
  Instance instance;
};

Choice choose(Context& context, const QualifiedName& name, const std::vector<Oid>& given) {
  const At at(context, name.span);
  const std::vector<const ir::OperatorInfo*> best = bestOperators(context.catalog, name, given);
  if (best.size() != 1) {
    const std::string call = (given.size() == 2 ? context.catalog.displayName(given.front()) + " " : "") +
                             written(name) + " " + context.catalog.displayName(given.back());
    if (best.empty())
      context.refuse("42883", "operator does not exist: " + call, "cast an operand to a type that it takes");
    context.refuse("42725", "operator is not unique: " + call,
                   "cast the operands to the types that you mean");
  }
  const ir::FunctionInfo& function = context.catalog.function(best.front()->function);
  if (function.returnsSet) context.refuse("0A000", "a stream cannot use an operator that returns a set");
  if (!function.isSql) admitFunction(context, function, given);
  return {best.front(), instantiate(context, operandTypes(*best.front()), function.result, given)};
}

std::string operatorSql(const ir::OperatorInfo& op) {
  const std::string qualified = ir::qualifiedName(op.schema, "x");
  return "OPERATOR(" + qualified.substr(0, qualified.size() - 1) + op.name + ") ";
}

/// The server defines these as `$2 + $1`, and so evaluates the right operand first.
bool isCommutedSum(const ir::FunctionInfo& function) {
  const std::string& name = function.name;
  return function.oid < ir::kFirstUserOid &&
         (name.starts_with("interval_pl_") || name == "integer_pl_date" || name == "timedate_pl");
}

ExprPtr callOperator(Context& context, const Operation& operation) {
  const ir::OperatorInfo& op = *operation.op;
  const ir::FunctionInfo& function = context.catalog.function(op.function);
  if (function.isSql) {
    ResolvedCall resolved{&function, operation.operands, {0, 1}, context.catalog.type(operation.result)};
    if (ExprPtr body = context.inlined(withCollation(context, std::move(resolved)))) return body;
    admitFunction(context, function, {});
  }
  if (isCommutedSum(function)) {
    const Values& operands = operation.operands;
    return callOperator(
        context, chooseOperator(context, {"pg_catalog", "+", context.span}, {operands[1], operands[0]}));
  }
  ir::Call call{.name = callName(function),
                .signature = function.arguments,
                .arguments = operation.operands,
                .sql = {operatorSql(op), ""},
                .spelling = op.name,
                .isOperator = true,
                .strict = function.strict,
                .isEquality = op.isEquality};
  if (op.left) call.sql = {"", " " + operatorSql(op), ""};
  return makeCall(context, std::move(call), operation.result, -1, function.oid < ir::kFirstUserOid);
}

ExprPtr builtinOperator(Context& context, const std::string& name, const ExprPtr& left,
                        const ExprPtr& right) {
  return callOperator(context, chooseOperator(context, {"pg_catalog", name, context.span}, {left, right}));
}

/// Of two built-in types that one equality compares, the one that the server converts the other to. Else 0.
Oid widerType(Oid a, Oid b) {
  constexpr Oid kLadders[][3] = {{oid::Int2, oid::Int4, oid::Int8},
                                 {oid::Float4, oid::Float8},
                                 {oid::Name, oid::Text},
                                 {oid::Date, oid::Timestamp, oid::Timestamptz}};
  for (const auto& ladder : kLadders) {
    const Oid* first = std::ranges::find(ladder, a);
    const Oid* second = std::ranges::find(ladder, b);
    if (a != b && first != std::end(ladder) && second != std::end(ladder)) return *std::max(first, second);
  }
  return 0;
}

bool isTimestamp(Oid type) {
  return type == oid::Timestamp || type == oid::Timestamptz;
}

/// The same for equal points in time. A cast alone could overflow, so all far ones share a key.
ExprPtr timeKey(Context& context, const ExprPtr& value, Oid type) {
  const std::string zone = type == oid::Timestamptz ? "+00" : "";
  const auto constant = [&](const std::string& text) {
    return readLiteral(context, untypedLiteral(context, text), type);
  };
  const ExprPtr isFar = anyOf({builtinOperator(context, "<", value, constant("0001-01-01 00:00:00" + zone)),
                               builtinOperator(context, ">", value, constant("9999-01-01 00:00:00" + zone))});
  return makeCase(context, {isFar}, {constant("infinity")}, implicitCast(context, value, type));
}

/// Whether the operator is its type's `=`, or with `negated`, the opposite of that.
bool isDefaultEquality(Context& context, const ir::OperatorInfo& op, bool negated) {
  if (!negated) return op.isEquality;
  const ir::FunctionInfo& function = context.catalog.function(op.function);
  if (op.name != "<>" || (function.oid >= ir::kFirstUserOid && function.extension != "citext")) return false;
  return std::ranges::any_of(context.catalog.operators(op.schema, "="), [&](const ir::OperatorInfo* other) {
    return other->isEquality && other->left == op.left && other->right == op.right;
  });
}

/// `= ANY` in the form that is compiled, if the operands can be given one type.
ExprPtr searchArray(Context& context, const Choice& choice, const ExprPtr& left, const ExprPtr& array) {
  const std::vector<Oid>& types = choice.instance.arguments;
  const Oid type = types[0] == types[1] ? types[0] : widerType(types[0], types[1]);
  if (!type || type == oid::Record || (types[0] != types[1] && isTimestamp(type))) return nullptr;
  const bool isAlike =
      type == oid::Text && array->type.element && array->type.oid == arrayOf(context, oid::Varchar);
  const ExprPtr elements = isAlike ? array : implicitCast(context, array, arrayOf(context, types[1]));
  ir::OperatorInfo equality = *choice.op;
  equality.name = "=";
  return makeCall(
      context,
      {.name = "= any",
       .arguments = {implicitCast(context, implicitCast(context, left, types[0]), type),
                     isAlike ? elements : implicitCast(context, elements, arrayOf(context, type))},
       .sql = {"", " " + operatorSql(equality) + "ANY (", ")"},
       .spelling = "= ANY",
       .isOperator = true,
       .strict = false},
      oid::Bool, -1, choice.op->function < ir::kFirstUserOid);
}

}  // namespace

Operation chooseOperator(Context& context, const QualifiedName& name, const Values& operands) {
  const Choice choice = choose(context, name, typesOf(operands));
  Operation operation{choice.op, {}, choice.instance.result};
  for (size_t i = 0; i < operands.size(); ++i) {
    operation.operands.push_back(implicitCast(context, operands[i], choice.instance.arguments[i]));
  }
  return operation;
}

ExprPtr apply(Context& context, const Operation& operation) {
  const ir::OperatorInfo& op = *operation.op;
  const bool mayBeKey = op.isEquality && op.function < ir::kFirstUserOid &&
                        std::ranges::none_of(operation.operands, isConstant);
  const Oid type = mayBeKey ? widerType(op.left, op.right) : 0;
  if (!type) return callOperator(context, operation);
  // The keys of a join need one type.
  const ExprPtr& left = operation.operands[0];
  const ExprPtr& right = operation.operands[1];
  if (!isTimestamp(type)) {
    return builtinOperator(context, "=", implicitCast(context, left, type),
                           implicitCast(context, right, type));
  }
  return allOf({builtinOperator(context, "=", timeKey(context, left, type), timeKey(context, right, type)),
                callOperator(context, operation)});
}

ExprPtr applyOperator(Context& context, const QualifiedName& name, const Values& operands) {
  const Values* left = operands.size() == 2 ? fieldsOf(context, operands[0]) : nullptr;
  const Values* right = left ? fieldsOf(context, operands[1]) : nullptr;
  if (right) return compareRows(context, name, *left, *right);
  return apply(context, chooseOperator(context, name, operands));
}

ExprPtr compareRows(Context& context, const QualifiedName& name, const Values& left, const Values& right) {
  const At at(context, name.span);
  if (left.size() != right.size()) context.refuse("42601", "unequal number of entries in row expressions");
  if (left.empty()) context.refuse("0A000", "cannot compare rows of zero length");
  std::vector<Operation> operations;
  Values comparisons;
  for (size_t i = 0; i < left.size(); ++i) {
    operations.push_back(chooseOperator(context, name, {left[i], right[i]}));
    if (operations.back().result != oid::Bool) {
      context.refuse("42804", "row comparison operator must yield type boolean, not type " +
                                  context.catalog.displayName(operations.back().result));
    }
    comparisons.push_back(apply(context, operations.back()));
  }
  if (name.name == "=" || left.size() == 1) return allOf(comparisons);
  if (name.name == "<>") return anyOf(comparisons);
  if (name.name != "<" && name.name != "<=" && name.name != ">" && name.name != ">=") {
    context.refuse("0A000", "could not determine interpretation of row comparison operator " + name.name);
  }
  // The first pair that is not known to be equal decides.
  Values differences;
  for (size_t i = 0; i + 1 < left.size(); ++i) {
    const Operation equality =
        chooseOperator(context, {operations[i].op->schema, "=", name.span}, operations[i].operands);
    differences.push_back(negation(isTrue(callOperator(context, equality))));
  }
  return makeCase(context, differences, {comparisons.begin(), comparisons.end() - 1}, comparisons.back());
}

ExprPtr compareWithArray(Context& context, const QualifiedName& name, bool all, const ExprPtr& left,
                         const ExprPtr& array) {
  const At at(context, name.span);
  const Oid element = isUntyped(array) ? oid::Unknown : elementOf(context.catalog, array->type.oid);
  if (!element) context.refuse("42809", "op ANY/ALL (array) requires array on right side");
  const Choice choice = choose(context, name, {left->type.oid, element});
  if (choice.instance.result != oid::Bool) {
    context.refuse("42809", "op ANY/ALL (array) requires operator to yield boolean");
  }
  if (const ir::FunctionInfo& function = context.catalog.function(choice.op->function); function.isSql)
    admitFunction(context, function, {});
  if (isDefaultEquality(context, *choice.op, all)) {
    if (ExprPtr found = searchArray(context, choice, left, array)) return all ? negation(found) : found;
  }
  const ExprPtr value = implicitCast(context, left, choice.instance.arguments[0]);
  const ExprPtr elements = implicitCast(context, array, arrayOf(context, choice.instance.arguments[1]));
  const Values* parts = isConstant(elements) ? partsOf(context, elements) : nullptr;
  if (parts && !parts->empty() && parts->size() <= kLongestUnrolled) {
    const Derivation derivation = combinedDerivation(context, {value, elements});
    Values comparisons;
    for (const ExprPtr& part : *parts) {
      const ExprPtr operand = relabel(context, part, part->type.oid, -1, derivation);
      comparisons.push_back(callOperator(context, {choice.op, {value, operand}, oid::Bool}));
    }
    return all ? allOf(comparisons) : anyOf(comparisons);
  }
  const std::string quantifier = all ? "ALL" : "ANY";
  return makeCall(context,
                  {.arguments = {value, elements},
                   .sql = {"", " " + operatorSql(*choice.op) + quantifier + " (", ")"},
                   .spelling = choice.op->name + " " + quantifier,
                   .isOperator = true,
                   .strict = false},
                  oid::Bool, -1, choice.op->function < ir::kFirstUserOid);
}

}  // namespace domino::frontend::expression
