// A Join of the plan is inner. An outer join adds the rows without a partner, which an Aggregate finds by
// counting the partners of each key.
#include <algorithm>

#include "ir/build.h"
#include "ir/plan/passes.h"
#include "ir/plan/rules.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"
#include "kernel/comparer.h"

namespace domino::delta {
namespace {

using ir::ColumnSet;
using ir::ExprPtr;
using Match = JoinKey::Match;

ColumnSet queryIds(const Flow& flow) {
  ColumnSet ids;
  for (const auto& [id, planId] : flow.columns) ids.insert(id);
  return ids;
}

struct Condition {
  std::vector<JoinKey> keys;
  std::vector<ExprPtr> rest;  ///< Over the query's columns.
};

/// An equality that only the server can decide would make a cross product.
void refuseOpaqueKeys(Builder& builder, const std::vector<ExprPtr>& conjuncts, const Flow& left,
                      const Flow& right) {
  for (const ExprPtr& conjunct : conjuncts) {
    const auto* call = std::get_if<ir::Call>(&conjunct->node);
    if (!call || !call->isEquality) continue;
    const ColumnSet used = ir::usedColumns(*conjunct);
    if (ir::isSubset(used, queryIds(left)) || ir::isSubset(used, queryIds(right))) continue;
    const ColumnId id = *used.begin();
    ir::Type type = call->arguments.front()->type;
    if (type.collation.oid != 0) type.collation = call->collation;
    requireEquality({builder.column((left.columns.contains(id) ? left : right).columns.at(id)).name, type});
  }
}

/// Adds the keys' columns to both sides. A key is computed for all of a side's rows, so one that can fail is
/// guarded by the side's earlier conjuncts, and is no key if an earlier key would have spared it rows.
Condition splitCondition(Builder& builder, const ExprPtr& predicate, Flow& left, Flow& right) {
  struct Side {
    ColumnSet ids;
    std::vector<ExprPtr> guards;
    std::vector<ExprPtr> values;
  };
  Side sides[] = {{queryIds(left)}, {queryIds(right)}};
  Condition condition;
  for (const ExprPtr& conjunct : ir::conjuncts(predicate)) {
    const std::optional<ir::Equation> key = ir::asEquation(*conjunct, sides[0].ids, sides[1].ids);
    if (!key || (!condition.keys.empty() && key->isFallible(builder.settings()))) {
      condition.rest.push_back(conjunct);
      for (Side& side : sides) {
        if (ir::isSubset(ir::usedColumns(*conjunct), side.ids)) side.guards.push_back(conjunct);
      }
      continue;
    }
    const auto add = [&](Side& side, const Flow& flow, const ExprPtr& value) {
      const bool needsGuard = !side.guards.empty() && ir::isFallible(*value, builder.settings());
      side.values.push_back(
          flow.translate(needsGuard ? ir::guarded(ir::makeAnd(side.guards), value) : value));
    };
    add(sides[0], left, key->left);
    add(sides[1], right, key->right);
    condition.keys.push_back({.match = key->identical ? Match::Identical : Match::Equal});
  }
  if (condition.keys.empty()) refuseOpaqueKeys(builder, condition.rest, left, right);
  const std::vector<ColumnId> leftIds = builder.compute(left, sides[0].values);
  const std::vector<ColumnId> rightIds = builder.compute(right, sides[1].values);
  for (size_t i = 0; i < leftIds.size(); ++i) {
    condition.keys[i].left = leftIds[i];
    condition.keys[i].right = rightIds[i];
  }
  return condition;
}

Flow innerJoin(Builder& builder, Flow left, Flow right, std::vector<JoinKey> keys) {
  builder.separate(left, right, keys);
  builder.append(left, Join{left.op, right.op, std::move(keys)});
  left.columns.merge(right.columns);
  left.stamps.insert(left.stamps.end(), right.stamps.begin(), right.stamps.end());
  left.appendOnly &= right.appendOnly;
  left.reads.add(right.reads);
  return left;
}

/// Distinct values of some columns.
struct KeySet {
  Flow flow;
  std::vector<ColumnId> keys;
};

/// The keys of `rows` that are not among those of `partners`.
KeySet unmatched(Builder& builder, const KeySet& rows, const KeySet& partners, bool byIdentity) {
  Builder::Branch own{rows.flow, builder.references(rows.keys)};
  Builder::Branch others{partners.flow, builder.references(partners.keys)};
  own.values.push_back(ir::booleanConstant(false));
  others.values.push_back(ir::booleanConstant(true));
  std::vector<std::string> names;
  for (const ColumnId id : rows.keys) names.push_back(builder.column(id).name);
  names.emplace_back("is_partner");

  KeySet result;
  result.keys = builder.unite(result.flow, {std::move(own), std::move(others)}, names);
  const ir::AggregateCall any{
      .name = "bool_or", .signature = {kernel::oid::Bool}, .arguments = {result.keys.back()}};
  result.keys.pop_back();
  const ir::ColumnInfo matched{"matched", kernel::builtinType(kernel::oid::Bool)};
  const ColumnId found = group(builder, result.flow, result.keys, byIdentity, {any}, {matched}).front();
  builder.filter(result.flow, ir::makeNot(builder.reference(found)));
  return result;
}

/// Makes `flow` the union of the branches, each of which has values of its own, followed by the query's
/// columns of `all`: those that its flow lacks are NULL. Gives the columns of the former.
std::vector<ColumnId> unitePadded(Builder& builder, Flow& flow, const Flow& all,
                                  std::vector<Builder::Branch> branches) {
  const size_t own = branches.front().values.size();
  for (Builder::Branch& branch : branches) {
    for (const auto& [id, planId] : all.columns) {
      const auto found = branch.flow.columns.find(id);
      branch.values.push_back(found == branch.flow.columns.end()
                                  ? ir::nullConstant(builder.column(planId).type)
                                  : builder.reference(found->second));
    }
  }
  std::vector<ColumnId> columns = builder.unite(flow, std::move(branches));
  size_t next = own;
  for (const auto& [id, planId] : all.columns) flow.columns[id] = columns[next++];
  columns.resize(own);
  return columns;
}

/// With keys alone, a key without a partner gets one of NULLs, and each side is kept once.
Flow leftJoinByKeys(Builder& builder, const Flow& left, const Flow& right, std::vector<JoinKey> keys,
                    bool byIdentity) {
  KeySet rows{left};
  KeySet partners{right};
  std::vector<ExprPtr> canMatch;
  for (JoinKey& key : keys) {
    rows.keys.push_back(key.left);
    partners.keys.push_back(key.right);
    if (key.match != Match::Equal) continue;
    canMatch.push_back(ir::makeIsNotNull(builder.reference(key.right)));
    key.match = Match::NotDistinct;
  }
  builder.filter(partners.flow, ir::makeAnd(canMatch));
  const KeySet alone = unmatched(builder, rows, partners, byIdentity);

  Flow padded;
  const std::vector<ColumnId> ids = unitePadded(
      builder, padded, right,
      {{partners.flow, builder.references(partners.keys)}, {alone.flow, builder.references(alone.keys)}});
  for (size_t i = 0; i < keys.size(); ++i) keys[i].right = ids[i];
  return innerJoin(builder, left, std::move(padded), std::move(keys));
}

/// The rows of one side that have no part in `matches`. Rows that agree in the columns of the condition fare
/// alike.
Flow withoutPartner(Builder& builder, const Flow& side, const Flow& matches, const ColumnSet& deciding) {
  std::vector<ColumnId> ids;
  for (const ColumnId id : deciding) {
    if (side.columns.contains(id)) ids.push_back(id);
  }
  const KeySet rows{side, side.translate(ids)};
  const KeySet alone = unmatched(builder, rows, {matches, matches.translate(ids)}, true);
  std::vector<JoinKey> keys;
  for (size_t i = 0; i < ids.size(); ++i) keys.push_back({rows.keys[i], alone.keys[i], Match::Identical});
  return innerJoin(builder, side, alone.flow, std::move(keys));
}

}  // namespace

Flow lowerJoin(Builder& builder, const ir::Join& join, Flow left, Flow right) {
  builder.closeLedger(left);
  builder.closeLedger(right);
  const Condition condition = splitCondition(builder, join.condition, left, right);

  if (join.kind == ir::Join::Kind::Left && condition.rest.empty()) {
    bool byIdentity = false;
    bool byEquality = false;
    for (const JoinKey& key : condition.keys) {
      if (!kernel::isItsOwnKey(builder.column(key.left).type))
        (key.match == Match::Identical ? byIdentity : byEquality) = true;
    }
    if (!byIdentity || !byEquality) return leftJoinByKeys(builder, left, right, condition.keys, byIdentity);
  }

  Flow matches = innerJoin(builder, left, right, condition.keys);
  builder.filter(matches, matches.translate(ir::makeAnd(condition.rest)));
  if (join.kind == ir::Join::Kind::Inner) return matches;

  const ColumnSet deciding = join.condition ? ir::usedColumns(*join.condition) : ColumnSet{};
  std::vector<Builder::Branch> branches{{matches}, {withoutPartner(builder, left, matches, deciding)}};
  if (join.kind == ir::Join::Kind::Full)
    branches.push_back({withoutPartner(builder, right, matches, deciding)});
  Flow result;
  unitePadded(builder, result, matches, std::move(branches));
  return result;
}

Flow lowerLookup(Builder& builder, const ir::Join& join, Flow input, Flow dimension) {
  if (!input.take && !input.appendOnly) builder.openLedger(input, input.stamps);
  Condition condition = splitCondition(builder, join.condition, input, dimension);
  builder.closeLedger(dimension);
  builder.separate(input, dimension, condition.keys);

  Lookup lookup{input.op, dimension.op, std::move(condition.keys), join.kind == ir::Join::Kind::Left};
  std::vector<ir::ColumnInfo> marks;
  if (lookup.outer && !condition.rest.empty()) {
    lookup.marks.emplace();
    marks = {{"ordinal", kernel::builtinType(kernel::oid::Int8)},
             {"padded", kernel::builtinType(kernel::oid::Bool)}};
  }
  const std::vector<ColumnId> marked = builder.append(input, std::move(lookup), std::move(marks));
  input.columns.merge(dimension.columns);
  input.reads.add(dimension.reads);

  for (ExprPtr& conjunct : condition.rest) {
    conjunct = input.translate(conjunct);
    if (!marked.empty()) conjunct = ir::makeOr({builder.reference(marked[1]), conjunct});
  }
  builder.filter(input, ir::makeAnd(condition.rest));
  if (!marked.empty()) builder.append(input, Pad{input.op, {marked[0], marked[1]}});
  return input;
}

}  // namespace domino::delta
