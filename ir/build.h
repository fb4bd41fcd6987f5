// Makes expressions and relations.
#pragma once

#include <span>
#include <string_view>

#include "ir/relation.h"

namespace domino::ir {

template <typename Node>
ExprPtr makeExpression(Type type, Node node) {
  return std::make_shared<const Expression>(Expression{std::move(type), std::move(node)});
}

/// The object itself is not const, so that the binder may complete it in its place.
template <typename Node>
RelationPtr makeRelation(Node node) {
  return std::make_shared<Relation>(Relation{std::move(node)});
}

ColumnId addColumn(std::vector<ColumnInfo>& columns, std::string name, Type type);

ExprPtr reference(ColumnId id, Type type);
ExprPtr reference(std::span<const ColumnInfo> columns, ColumnId id);

ExprPtr booleanConstant(bool value);
ExprPtr int4Constant(int32_t value);
ExprPtr int8Constant(int64_t value);
ExprPtr nullConstant(Type type);

/// The value of a boolean or integer constant that is not NULL.
std::optional<bool> booleanValue(const Expression& expression);
std::optional<int64_t> integerValue(const Expression& expression);
bool isNullConstant(const Expression& expression);

/// These flatten nested operators of their kind, and leave out null pointers and neutral constants.
ExprPtr makeAnd(const std::vector<ExprPtr>& operands);
ExprPtr makeOr(const std::vector<ExprPtr>& operands);

ExprPtr makeNot(ExprPtr operand);
ExprPtr makeIsNull(ExprPtr operand);
ExprPtr makeIsNotNull(ExprPtr operand);
ExprPtr makeIsTrue(ExprPtr operand);
/// These have the type of their first result.
ExprPtr makeCase(std::vector<Case::Branch> branches, ExprPtr otherwise);
ExprPtr makeCoalesce(std::vector<ExprPtr> operands);

/// A strict function of pg_catalog, such as `int8gt`, whose signature is its arguments' base types.
/// With `operatorSpelling` it prints as that operator.
ExprPtr builtinCall(std::string_view name, std::vector<ExprPtr> arguments, Oid result,
                    std::string_view operatorSpelling = {});

}  // namespace domino::ir
