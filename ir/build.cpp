#include "ir/build.h"

#include "kernel/endian.h"

namespace domino::ir {
namespace {

Type boolean() {
  return kernel::builtinType(kernel::oid::Bool);
}

template <typename Integer>
ExprPtr integerConstant(Oid type, Integer value) {
  std::string wire;
  kernel::appendBigEndian(wire, value);
  return makeExpression(kernel::builtinType(type), Constant{wire, std::to_string(value)});
}

ExprPtr connect(Logical::Kind kind, const std::vector<ExprPtr>& operands) {
  const bool neutral = kind == Logical::Kind::And;
  std::vector<ExprPtr> flat;
  for (const ExprPtr& operand : operands) {
    if (!operand || booleanValue(*operand) == neutral) continue;
    const auto* nested = std::get_if<Logical>(&operand->node);
    if (nested && nested->kind == kind) {
      flat.insert(flat.end(), nested->operands.begin(), nested->operands.end());
    } else {
      flat.push_back(operand);
    }
  }
  if (flat.empty()) return booleanConstant(neutral);
  if (flat.size() == 1) return flat.front();
  return makeExpression(boolean(), Logical{kind, std::move(flat)});
}

}  // namespace

ColumnId addColumn(std::vector<ColumnInfo>& columns, std::string name, Type type) {
  columns.push_back({std::move(name), std::move(type)});
  return static_cast<ColumnId>(columns.size() - 1);
}

ExprPtr reference(ColumnId id, Type type) {
  return makeExpression(std::move(type), ColumnRef{id});
}

ExprPtr reference(std::span<const ColumnInfo> columns, ColumnId id) {
  return reference(id, columns[id].type);
}

ExprPtr booleanConstant(bool value) {
  return makeExpression(boolean(), Constant{std::string(1, value ? '\1' : '\0'), value ? "true" : "false"});
}

ExprPtr int4Constant(int32_t value) {
  return integerConstant(kernel::oid::Int4, value);
}

ExprPtr int8Constant(int64_t value) {
  return integerConstant(kernel::oid::Int8, value);
}

ExprPtr nullConstant(Type type) {
  return makeExpression(std::move(type), Constant{});
}

std::optional<bool> booleanValue(const Expression& expression) {
  const auto* constant = std::get_if<Constant>(&expression.node);
  if (!constant || !constant->wire || expression.type.base != kernel::oid::Bool) return std::nullopt;
  return constant->wire->at(0) != '\0';
}

std::optional<int64_t> integerValue(const Expression& expression) {
  const auto* constant = std::get_if<Constant>(&expression.node);
  const Oid type = expression.type.base;
  if (!constant || !constant->wire) return std::nullopt;
  if (type != kernel::oid::Int2 && type != kernel::oid::Int4 && type != kernel::oid::Int8)
    return std::nullopt;
  uint64_t bits = static_cast<int8_t>(constant->wire->at(0)) < 0 ? ~uint64_t{0} : 0;
  for (const char byte : *constant->wire) bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(bits);
}

bool isNullConstant(const Expression& expression) {
  const auto* constant = std::get_if<Constant>(&expression.node);
  return constant && !constant->wire;
}

ExprPtr makeAnd(const std::vector<ExprPtr>& operands) {
  return connect(Logical::Kind::And, operands);
}

ExprPtr makeOr(const std::vector<ExprPtr>& operands) {
  return connect(Logical::Kind::Or, operands);
}

ExprPtr makeNot(ExprPtr operand) {
  return makeExpression(boolean(), Logical{Logical::Kind::Not, {std::move(operand)}});
}

ExprPtr makeIsNull(ExprPtr operand) {
  return makeExpression(boolean(), IsNull{std::move(operand)});
}

ExprPtr makeIsNotNull(ExprPtr operand) {
  return makeNot(makeIsNull(std::move(operand)));
}

ExprPtr makeIsTrue(ExprPtr operand) {
  return makeExpression(boolean(), Coalesce{{std::move(operand), booleanConstant(false)}});
}

ExprPtr makeCase(std::vector<Case::Branch> branches, ExprPtr otherwise) {
  Type type = branches.front().result->type;
  return makeExpression(std::move(type), Case{std::move(branches), std::move(otherwise)});
}

ExprPtr makeCoalesce(std::vector<ExprPtr> operands) {
  Type type = operands.front()->type;
  return makeExpression(std::move(type), Coalesce{std::move(operands)});
}

ExprPtr builtinCall(std::string_view name, std::vector<ExprPtr> arguments, Oid result,
                    std::string_view operatorSpelling) {
  Call call;
  call.name = name;
  call.isOperator = !operatorSpelling.empty();
  call.spelling = call.isOperator ? operatorSpelling : name;
  call.sql.push_back("pg_catalog.\"" + call.name + "\"(");
  for (const ExprPtr& argument : arguments) {
    call.signature.push_back(argument->type.base);
    if (call.collation.oid == 0) call.collation = argument->type.collation;
    call.sql.emplace_back(call.signature.size() < arguments.size() ? ", " : "");
  }
  call.sql.back() += ')';
  call.arguments = std::move(arguments);
  return makeExpression(kernel::builtinType(result), std::move(call));
}

}  // namespace domino::ir
