#include "ir/walk.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/one_of.h"
#include "ir/shape.h"

namespace domino::ir {
namespace {

/// Gives `visit` each child of an expression's node. The node may be const or not.
template <typename Node, typename Visit>
void eachOperand(Node& node, const Visit& visit) {
  using Plain = std::remove_const_t<Node>;
  if constexpr (std::is_same_v<Plain, Call>) {
    for (auto& argument : node.arguments) visit(argument);
  } else if constexpr (std::is_same_v<Plain, Relabel> || std::is_same_v<Plain, IsNull>) {
    visit(node.input);
  } else if constexpr (std::is_same_v<Plain, Logical> || std::is_same_v<Plain, Coalesce>) {
    for (auto& operand : node.operands) visit(operand);
  } else if constexpr (std::is_same_v<Plain, Case>) {
    for (auto& branch : node.branches) {
      visit(branch.condition);
      visit(branch.result);
    }
    visit(node.otherwise);
  } else if constexpr (std::is_same_v<Plain, Subquery>) {
    if (node.test) visit(node.test);
  } else {
    static_assert(OneOf<Node, ColumnRef, Constant, Raise>);
  }
}

template <typename Node, typename Visit>
void eachInput(Node& node, const Visit& visit) {
  using Plain = std::remove_const_t<Node>;
  if constexpr (std::is_same_v<Plain, Join>) {
    visit(node.left);
    visit(node.right);
  } else if constexpr (std::is_same_v<Plain, SetOperation>) {
    visit(node.left.input);
    visit(node.right.input);
  } else if constexpr (std::is_same_v<Plain, Recursion>) {
    visit(node.base.input);
    visit(node.step.input);
  } else if constexpr (OneOf<Node, Filter, Project, Aggregate, TopN, Window, Stamp>) {
    visit(node.input);
  } else {
    static_assert(OneOf<Node, Scan, Values, Unnest, Shared, WorkingTable>);
  }
}

template <typename Node, typename Visit>
void eachExpression(Node& node, const Visit& visit) {
  using Plain = std::remove_const_t<Node>;
  if constexpr (std::is_same_v<Plain, Values>) {
    for (auto& row : node.rows) {
      for (auto& value : row) visit(value);
    }
  } else if constexpr (std::is_same_v<Plain, Filter>) {
    visit(node.predicate);
  } else if constexpr (std::is_same_v<Plain, Project>) {
    for (auto& assignment : node.columns) visit(assignment.value);
  } else if constexpr (std::is_same_v<Plain, Join>) {
    if (node.condition) visit(node.condition);
  } else if constexpr (std::is_same_v<Plain, Unnest>) {
    visit(node.value);
  } else {
    static_assert(
        OneOf<Node, Scan, Aggregate, SetOperation, TopN, Window, Shared, Stamp, Recursion, WorkingTable>);
  }
}

/// `owner` with each of its `parts` mapped. `each` visits the same parts in a copy of its node.
template <typename Owner, typename Part, typename Each>
std::shared_ptr<const Owner> rebuild(const std::shared_ptr<const Owner>& owner, std::vector<Part> parts,
                                     const std::function<Part(const Part&)>& mapper, const Each& each) {
  bool changed = false;
  for (Part& part : parts) {
    Part mapped = mapper(part);
    changed |= mapped != part;
    part = std::move(mapped);
  }
  if (!changed) return owner;
  auto copy = std::make_shared<Owner>(*owner);
  size_t next = 0;
  std::visit([&](auto& node) { each(node, [&](Part& part) { part = parts[next++]; }); }, copy->node);
  return copy;
}

void collectColumns(const Expression& expression, ColumnSet& columns) {
  if (const auto* column = std::get_if<ColumnRef>(&expression.node)) {
    columns.insert(column->id);
  } else if (const auto* subquery = std::get_if<Subquery>(&expression.node)) {
    if (subquery->test) {
      ColumnSet tested = usedColumns(*subquery->test);
      for (ColumnId id : outputColumns(*subquery->query)) tested.erase(id);
      columns.merge(tested);
    }
    columns.merge(freeColumns(*subquery->query));
  } else {
    for (const ExprPtr& child : children(expression)) collectColumns(*child, columns);
  }
}

/// Whether two expressions of one kind agree in all but their children.
bool sameNode(const Expression& a, const Expression& b) {
  return std::visit(Overloaded{[](const ColumnRef& x, const ColumnRef& y) { return x.id == y.id; },
                               [](const Constant& x, const Constant& y) { return x.wire == y.wire; },
                               [](const Call& x, const Call& y) {
                                 return x.name == y.name && x.signature == y.signature && x.sql == y.sql &&
                                        x.collation.oid == y.collation.oid;
                               },
                               [](const Logical& x, const Logical& y) { return x.kind == y.kind; },
                               [](const Raise& x, const Raise& y) {
                                 return x.sqlState == y.sqlState && x.message == y.message;
                               },
                               [](const auto&, const auto&) { return true; }},
                    a.node, b.node);
}

/// Each has its own ids for the columns that it defines.
bool sameSubquery(const Expression& a, const Expression& b) {
  const Shape first = shapeOf(a);
  const Shape second = shapeOf(b);
  if (first.text != second.text) return false;
  const ColumnSet outer = usedColumns(a);
  return std::ranges::equal(first.columns, second.columns,
                            [&](ColumnId x, ColumnId y) { return x == y || !outer.contains(x); });
}

}  // namespace

std::vector<ExprPtr> children(const Expression& expression) {
  std::vector<ExprPtr> result;
  std::visit(
      [&](const auto& node) { eachOperand(node, [&](const ExprPtr& part) { result.push_back(part); }); },
      expression.node);
  return result;
}

ExprPtr mapChildren(const ExprPtr& expression, const ExpressionMapper& mapper) {
  return rebuild(expression, children(*expression), mapper,
                 [](auto& node, const auto& visit) { eachOperand(node, visit); });
}

ExprPtr transform(const ExprPtr& expression, const ExpressionMapper& mapper) {
  return mapper(mapChildren(expression, [&](const ExprPtr& child) { return transform(child, mapper); }));
}

bool contains(const Expression& expression, const std::function<bool(const Expression&)>& test) {
  if (test(expression)) return true;
  for (const ExprPtr& child : children(expression)) {
    if (contains(*child, test)) return true;
  }
  return false;
}

bool hasSubquery(const Expression& expression) {
  return contains(expression,
                  [](const Expression& part) { return std::holds_alternative<Subquery>(part.node); });
}

std::optional<ColumnId> renamedColumn(const Expression& expression) {
  if (const auto* relabel = std::get_if<Relabel>(&expression.node)) return renamedColumn(*relabel->input);
  const auto* column = std::get_if<ColumnRef>(&expression.node);
  return column != nullptr ? std::optional(column->id) : std::nullopt;
}

ColumnSet usedColumns(const Expression& expression) {
  ColumnSet columns;
  collectColumns(expression, columns);
  return columns;
}

RelationPtr substitute(const RelationPtr& relation, const Substitution& substitution) {
  return mapExpressions(
      mapChildren(relation, [&](const RelationPtr& in) { return substitute(in, substitution); }),
      [&](const ExprPtr& expression) { return substitute(expression, substitution); });
}

ExprPtr substitute(const ExprPtr& expression, const Substitution& substitution) {
  return transform(expression, [&](const ExprPtr& part) {
    if (const auto* column = std::get_if<ColumnRef>(&part->node)) {
      const auto found = substitution.find(column->id);
      return found == substitution.end() ? part : found->second;
    }
    if (const auto* subquery = std::get_if<Subquery>(&part->node)) {
      Subquery copy = *subquery;
      copy.query = substitute(subquery->query, substitution);
      if (copy.query != subquery->query) return makeExpression(part->type, std::move(copy));
    }
    return part;
  });
}

bool equal(const Expression& a, const Expression& b) {
  if (&a == &b) return true;
  if (a.node.index() != b.node.index() || a.type.oid != b.type.oid || a.type.typmod != b.type.typmod ||
      a.type.baseName != b.type.baseName || a.type.collation.oid != b.type.collation.oid || !sameNode(a, b)) {
    return false;
  }
  if (std::holds_alternative<Subquery>(a.node)) return sameSubquery(a, b);
  const std::vector<ExprPtr> left = children(a);
  const std::vector<ExprPtr> right = children(b);
  return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                    [](const ExprPtr& x, const ExprPtr& y) { return equal(*x, *y); });
}

std::vector<ExprPtr> conjuncts(const ExprPtr& predicate) {
  if (!predicate || booleanValue(*predicate) == true) return {};
  const auto* logical = std::get_if<Logical>(&predicate->node);
  if (!logical || logical->kind != Logical::Kind::And) return {predicate};
  std::vector<ExprPtr> result;
  for (const ExprPtr& operand : logical->operands) {
    for (ExprPtr& part : conjuncts(operand)) result.push_back(std::move(part));
  }
  return result;
}

std::vector<RelationPtr> children(const Relation& relation) {
  std::vector<RelationPtr> result;
  std::visit(
      [&](const auto& node) { eachInput(node, [&](const RelationPtr& part) { result.push_back(part); }); },
      relation.node);
  return result;
}

RelationPtr mapChildren(const RelationPtr& relation, const RelationMapper& mapper) {
  return rebuild(relation, children(*relation), mapper,
                 [](auto& node, const auto& visit) { eachInput(node, visit); });
}

std::vector<ExprPtr> expressions(const Relation& relation) {
  std::vector<ExprPtr> result;
  std::visit(
      [&](const auto& node) { eachExpression(node, [&](const ExprPtr& part) { result.push_back(part); }); },
      relation.node);
  return result;
}

RelationPtr mapExpressions(const RelationPtr& relation, const ExpressionMapper& mapper) {
  return rebuild(relation, expressions(*relation), mapper,
                 [](auto& node, const auto& visit) { eachExpression(node, visit); });
}

std::vector<ColumnId> outputColumns(const Relation& relation) {
  std::vector<ColumnId> columns;
  std::visit(Overloaded{[&](const Scan& scan) {
                          for (const TableColumn& column : scan.columns) columns.push_back(column.id);
                        },
                        [&](const OneOf<Values, SetOperation, Shared, Recursion, WorkingTable> auto& node) {
                          columns = node.columns;
                        },
                        [&](const Filter& filter) { columns = outputColumns(*filter.input); },
                        [&](const Project& project) {
                          for (const Assignment& column : project.columns) columns.push_back(column.column);
                        },
                        [&](const Join& join) {
                          columns = outputColumns(*join.left);
                          for (ColumnId id : outputColumns(*join.right)) columns.push_back(id);
                        },
                        [&](const Aggregate& aggregate) {
                          columns = aggregate.keys;
                          for (const AggregateCall& call : aggregate.calls) columns.push_back(call.result);
                        },

                        [&](const TopN& top) { columns = outputColumns(*top.input); },
                        [&](const Window& window) {
                          columns = outputColumns(*window.input);
                          for (const WindowCall& call : window.calls) columns.push_back(call.call.result);
                        },

                        [&](const Stamp& stamp) {
                          columns = outputColumns(*stamp.input);
                          columns.push_back(stamp.stamp);
                        },
                        [&](const Unnest& unnest) {
                          columns.push_back(unnest.element);
                          if (unnest.ordinality) columns.push_back(*unnest.ordinality);
                        }},
             relation.node);
  return columns;
}

RelationPtr mapNested(const RelationPtr& relation, const RelationMapper& mapper) {
  const auto inSubquery = [&](const ExprPtr& part) {
    const auto* subquery = std::get_if<Subquery>(&part->node);
    if (!subquery) return part;
    Subquery copy = *subquery;
    copy.query = mapper(copy.query);
    return makeExpression(part->type, std::move(copy));
  };
  return mapExpressions(mapChildren(relation, mapper),
                        [&](const ExprPtr& expression) { return transform(expression, inSubquery); });
}

bool readsWorkingTable(const Relation& relation) {
  if (const auto* recursion = std::get_if<Recursion>(&relation.node))
    return readsWorkingTable(*recursion->base.input);
  return std::holds_alternative<WorkingTable>(relation.node) ||
         std::ranges::any_of(children(relation),
                             [](const RelationPtr& input) { return readsWorkingTable(*input); });
}

std::vector<ColumnId> usedColumns(const AggregateCall& call) {
  std::vector<ColumnId> columns = call.arguments;
  if (call.filter) columns.push_back(*call.filter);
  for (const SortKey& key : call.order) columns.push_back(key.column);
  return columns;
}

std::vector<ColumnId> usedColumns(const WindowCall& call) {
  std::vector<ColumnId> columns = usedColumns(call.call);
  if (call.frame.start.limit) columns.push_back(*call.frame.start.limit);
  if (call.frame.end.limit) columns.push_back(*call.frame.end.limit);
  return columns;
}

ColumnSet usedColumns(const Relation& relation) {
  ColumnSet columns;
  const auto add = [&](const std::vector<ColumnId>& ids) { columns.insert(ids.begin(), ids.end()); };
  for (const ExprPtr& expression : expressions(relation)) collectColumns(*expression, columns);
  if (const auto* aggregate = std::get_if<Aggregate>(&relation.node)) {
    add(aggregate->keys);
    for (const AggregateCall& call : aggregate->calls) add(usedColumns(call));
  } else if (const auto* operation = std::get_if<SetOperation>(&relation.node)) {
    add(operation->left.columns);
    add(operation->right.columns);
  } else if (const auto* recursion = std::get_if<Recursion>(&relation.node)) {
    add(recursion->base.columns);
    add(recursion->step.columns);
  } else if (const auto* top = std::get_if<TopN>(&relation.node)) {
    add(top->partition);
    for (const SortKey& key : top->order) columns.insert(key.column);
  } else if (const auto* window = std::get_if<Window>(&relation.node)) {
    add(window->partition);
    for (const SortKey& key : window->order) columns.insert(key.column);
    for (const WindowCall& call : window->calls) add(usedColumns(call));
  }
  return columns;
}

ColumnSet freeColumns(const Relation& relation) {
  ColumnSet free;
  ColumnSet bound;
  const bool lateral = std::holds_alternative<Join>(relation.node);
  for (const RelationPtr& input : children(relation)) {
    for (ColumnId id : freeColumns(*input)) {
      if (!lateral || !bound.contains(id)) free.insert(id);
    }
    for (ColumnId id : outputColumns(*input)) bound.insert(id);
  }
  for (ColumnId id : usedColumns(relation)) {
    if (!bound.contains(id)) free.insert(id);
  }
  return free;
}

}  // namespace domino::ir
