#include "ir/plan/meanings.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "ir/one_of.h"
#include "ir/plan/fields.h"
#include "ir/succession.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

template <typename... Parts>
Meaning hashOf(Parts&&... parts) {
  const std::string text = (fmt::format("{}\n", std::forward<Parts>(parts)) + ...);
  return XXH3_64bits(text.data(), text.size());
}

const Meaning kNull = hashOf("null");

/// Without the parentheses around an AND in an AND, or an OR in an OR.
std::vector<ir::ExprPtr> operandsOf(const ir::Expression& expression) {
  const auto* outer = std::get_if<ir::Logical>(&expression.node);
  std::vector<ir::ExprPtr> operands;
  for (const ir::ExprPtr& child : ir::children(expression)) {
    const auto* inner = std::get_if<ir::Logical>(&child->node);
    const bool isNested =
        outer && inner && inner->kind == outer->kind && inner->kind != ir::Logical::Kind::Not;
    for (ir::ExprPtr& operand : isNested ? operandsOf(*child) : std::vector{child})
      operands.push_back(std::move(operand));
  }
  return operands;
}

}  // namespace

Meanings::Meanings(const Plan& plan, Likeness likeness) : plan_(plan), likeness_(likeness) {
  for (const Operator& op : plan.operators) {
    Flow flow = derive(op);
    for (const OperatorId input : inputs(op))
      flow.tables.insert(flows_[input].tables.begin(), flows_[input].tables.end());
    flows_.push_back(std::move(flow));
  }
}

Meaning Meanings::ofType(const ir::Type& type) const {
  if (likeness_ == Likeness::OfShape) return 0;
  if (likeness_ == Likeness::Strict) return hashOf(type.oid, type.typmod, type.collation.oid, type.textual);
  if (type.element) return hashOf("array", ofType(*type.element));
  if (widens(type.base, kernel::oid::Int8)) return kernel::oid::Int8;
  return widens(type.base, kernel::oid::Text) ? kernel::oid::Text : type.base;
}

Meaning Meanings::ofExpression(const ir::Expression& expression, const Flow& flow) const {
  if (const auto* column = std::get_if<ir::ColumnRef>(&expression.node)) return flow.columns.at(column->id);
  if (const auto* constant = std::get_if<ir::Constant>(&expression.node))
    return constant->wire                  ? hashOf(constant->text, ofType(expression.type))
           : likeness_ == Likeness::Strict ? hashOf(kNull, ofType(expression.type))
                                           : kNull;
  const std::vector<ir::ExprPtr> children = operandsOf(expression);
  std::vector<Meaning> parts;
  for (const ir::ExprPtr& child : children) parts.push_back(ofExpression(*child, flow));
  if (std::holds_alternative<ir::Relabel>(expression.node) && likeness_ != Likeness::Strict)
    return parts.front();

  std::string what;
  if (const auto* call = std::get_if<ir::Call>(&expression.node)) {
    if (call->spelling == "::" && parts.size() == 1 && ofType(children[0]->type) == ofType(expression.type))
      return parts.front();
    what = fmt::format("{} {}", call->spelling, call->collation.oid);
    if (likeness_ == Likeness::Strict) what += call->name;
  } else if (const auto* logical = std::get_if<ir::Logical>(&expression.node)) {
    what = nameOf(logical->kind);
  }
  return hashOf(expression.node.index(), what, ofType(expression.type), fmt::join(parts, " "));
}

// A column that only one branch fills means what it meant there.
Meanings::Flow Meanings::ofUnion(const Union& all, const std::vector<ColumnId>& columns) const {
  Flow flow;
  for (const Union::Branch& branch : all.branches) flow.rows += hashOf(ofRows(branch.input), branch.negate);
  std::vector<Union::Branch> branches = all.branches;
  std::ranges::stable_sort(branches, {}, [&](const Union::Branch& branch) { return ofRows(branch.input); });
  for (size_t i = 0; i < columns.size(); ++i) {
    std::vector<Meaning> values;
    for (const Union::Branch& branch : branches) {
      const Meaning value = ofColumn(branch.input, branch.columns[i]);
      if (value != kNull) values.push_back(hashOf(value, ofRows(branch.input)));
    }
    flow.columns[columns[i]] = hashOf(fmt::join(values, " "));
  }
  return flow;
}

Meanings::Flow Meanings::ofAggregate(const Aggregate& aggregate) const {
  const Flow& input = flows_[aggregate.input];
  Flow flow;
  std::set<Meaning> keys;
  for (const ColumnId key : aggregate.keys) keys.insert(flow.columns[key] = input.columns.at(key));
  flow.rows = hashOf("groups", input.rows, keys.size());
  if (likeness_ != Likeness::OfShape) flow.rows = hashOf(flow.rows, fmt::join(keys, " "));
  if (likeness_ == Likeness::Strict) flow.rows = hashOf(flow.rows, aggregate.byIdentity);
  for (const ir::AggregateCall& call : aggregate.calls) {
    std::string used;
    for (const ColumnId column : call.arguments) {
      const ir::Type& type = plan_.columns[column].type;
      used += fmt::format("{} {} {},", input.columns.at(column), ofType(type), type.collation.oid);
    }
    for (const ir::SortKey& key : call.order)
      used += fmt::format("{} {} {};", input.columns.at(key.column), key.descending, key.nullsFirst);
    flow.columns[call.result] =
        hashOf(flow.rows, call.name, call.fraction, used, call.filter ? input.columns.at(*call.filter) : 0);
  }
  return flow;
}

Meanings::Flow Meanings::ofJoin(OperatorId left, OperatorId right, const std::vector<JoinKey>& keys,
                                const Lookup* lookup) {
  Flow flow = flows_[left];
  Meaning condition = 0;
  Meaning leftRole = ofRows(left);
  Meaning rightRole = ofRows(right);
  for (const JoinKey& key : keys) {
    if (likeness_ != Likeness::OfShape)
      condition += hashOf(ofColumn(left, key.left) + ofColumn(right, key.right), nameOf(key.match));
    leftRole += ofColumn(left, key.left);
    rightRole += ofColumn(right, key.right);
  }
  if (lookup == nullptr) {
    flow.rows += ofRows(right) + condition;
    flow.columns.insert(flows_[right].columns.begin(), flows_[right].columns.end());
    if (std::ranges::find_first_of(flow.tables, flows_[right].tables) == flow.tables.end()) return flow;
    // Two mentions of a table are told apart by their parts in the join.
    for (const ColumnId column : plan_.operators[left].columns)
      flow.columns[column] = hashOf(ofColumn(left, column), leftRole);
    for (const ColumnId column : plan_.operators[right].columns)
      flow.columns[column] = hashOf(ofColumn(right, column), rightRole + (rightRole == leftRole));
    return flow;
  }
  Meaning meeting = hashOf(ofRows(right), condition, lookup->outer);
  meeting = hashOf(meeting, repeats_[meeting]++);
  flow.rows += meeting;
  for (const auto& [column, meaning] : flows_[right].columns) flow.columns[column] = hashOf(meeting, meaning);
  if (lookup->marks) {
    flow.columns[lookup->marks->ordinal] = hashOf(meeting, "ordinal");
    flow.columns[lookup->marks->padded] = hashOf(meeting, "padded");
  }
  return flow;
}

Meanings::Flow Meanings::ofOther(const Operator& op) const {
  Flow flow;
  for (const OperatorId input : inputs(op)) {
    flow.rows += ofRows(input);
    flow.columns.insert(flows_[input].columns.begin(), flows_[input].columns.end());
  }
  Node anonymous = op.node;
  std::vector<Meaning> used;
  eachId(anonymous, [&](Role role, uint32_t& id) {
    if (role == Role::Use) used.push_back(flow.columns[id]);
    id = 0;
  });
  const Meaning own = hashOf(op.node.index(), fmt::join(used, " "),
                             likeness_ != Likeness::OfShape ? fingerprint(anonymous) : "");
  flow.rows += own;
  for (size_t place = 0; const ColumnId column : idsOf(op.node, Role::Define))
    flow.columns[column] = hashOf(own, place++);
  return flow;
}

Meanings::Flow Meanings::derive(const Operator& op) {
  return std::visit(
      ir::Overloaded{
          [&](const Source& source) {
            Flow flow{.rows = hashOf(source.table, nameOf(source.mode)), .tables = {source.table}};
            for (const ir::TableColumn& column : source.columns)
              flow.columns[column.id] = hashOf(flow.rows, column.number);
            return flow;
          },
          [&](const Filter& filter) {
            Flow flow = flows_[filter.input];
            if (likeness_ == Likeness::OfShape) return flow;
            for (const ir::ExprPtr& part : ir::conjuncts(filter.predicate))
              flow.rows += hashOf("filter", ofExpression(*part, flow));
            return flow;
          },
          [&](const ir::OneOf<Map, ClockMap> auto& map) {
            Flow flow = flows_[map.input];
            for (const ir::Assignment& each : map.assignments)
              flow.columns[each.column] = ofExpression(*each.value, flow);
            return flow;
          },
          [&](const ServerCall& call) {
            Flow flow = flows_[call.input];
            Meaning value = likeness_ != Likeness::OfShape ? hashOf(call.sql) : 0;
            for (const ColumnId argument : call.arguments) value = hashOf(value, flow.columns.at(argument));
            flow.columns[call.result] =
                likeness_ != Likeness::OfShape ? value : hashOf(value, repeats_[value]++);
            return flow;
          },
          [&](const Take& take) {
            Flow flow = flows_[take.input];
            flow.columns[take.ticket] = hashOf("ticket", flow.rows);
            return flow;
          },
          [&](const ir::OneOf<Ledger, Pad> auto& node) { return flows_[node.input]; },
          [&](const Union& all) { return ofUnion(all, op.columns); },
          [&](const Aggregate& aggregate) { return ofAggregate(aggregate); },
          [&](const Join& join) {
            Flow flow = ofJoin(join.left, join.right, join.keys, nullptr);
            if (!join.band || likeness_ == Likeness::OfShape) return flow;
            const auto ofBound = [&](const std::optional<Band::Bound>& bound) {
              return bound ? hashOf(flow.columns.at(bound->column), bound->isStrict) : 0;
            };
            flow.rows +=
                hashOf(flow.columns.at(join.band->point), ofBound(join.band->low), ofBound(join.band->high));
            return flow;
          },
          [&](const Lookup& lookup) { return ofJoin(lookup.input, lookup.dimension, lookup.keys, &lookup); },
          [&](const ir::OneOf<Seed, TopN, Window, Unnest, Numbering, WorkingTable, Recursion,
                              Crossing> auto&) { return ofOther(op); }},
      op.node);
}

}  // namespace domino::delta
