#include "ir/shape.h"

#include "ir/one_of.h"
#include "ir/walk.h"

namespace domino::ir {
namespace {

class Describer {
 public:
  Shape finish() { return std::move(shape_); }

  void describe(const Relation& relation) {
    add(relation.node.index(), children(relation), expressions(relation));
    std::visit([&](const auto& node) { addOwn(node); }, relation.node);
    addColumns(outputColumns(relation));
  }

  void describe(const Expression& expression) {
    const Type& type = expression.type;
    add(expression.node.index(), type.oid, type.baseName, type.typmod, type.collation.oid,
        children(expression));
    std::visit([&](const auto& node) { addOwn(node); }, expression.node);
  }

 private:
  template <typename... Values>
  void add(const Values&... values) {
    (addOne(values), ...);
  }

  template <typename Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void addOne(Number number) {
    shape_.text += std::to_string(static_cast<int64_t>(number)) + ' ';
  }
  void addOne(const std::string& text) {
    add(text.size());
    shape_.text += text;
  }
  template <typename Item>
  void addOne(const std::vector<Item>& items) {
    add(items.size());
    for (const Item& item : items) add(item);
  }
  template <typename Item>
  void addOne(const std::optional<Item>& item) {
    add(item.has_value());
    if (item) add(*item);
  }
  void addOne(const RelationPtr& relation) { describe(*relation); }
  void addOne(const ExprPtr& expression) { describe(*expression); }
  void addOne(const SortKey& key) {
    addColumn(key.column);
    add(key.descending, key.nullsFirst);
  }
  void addOne(const AggregateCall& call) {
    add(call.name, call.signature, call.distinct, call.order, call.fraction);
    addColumns(call.arguments);
    addColumn(call.filter);
  }
  void addOne(const Frame::Bound& bound) {
    add(bound.kind, bound.offset);
    addColumn(bound.limit);
  }
  void addOne(const WindowCall& each) {
    add(each.call, each.frame.unit, each.frame.start, each.frame.end, each.frame.exclusion);
  }

  void addColumn(std::optional<ColumnId> id) {
    if (id && positions_.try_emplace(*id, positions_.size()).second) shape_.columns.push_back(*id);
    add(id ? positions_.at(*id) + 1 : 0);
  }
  void addColumns(const std::vector<ColumnId>& ids) {
    add(ids.size());
    for (const ColumnId id : ids) addColumn(id);
  }

  // What a node has besides its inputs, its expressions and its output columns.
  void addOwn(const OneOf<Relabel, IsNull, Case, Coalesce, Filter, Project, Stamp, WorkingTable> auto&) {}
  void addOwn(const ColumnRef& column) { addColumn(column.id); }
  void addOwn(const Constant& constant) { add(constant.wire); }
  void addOwn(const Call& call) { add(call.name, call.signature, call.sql, call.collation.oid); }
  void addOwn(const Logical& logical) { add(logical.kind); }
  void addOwn(const Raise& raise) { add(raise.sqlState, raise.message); }
  void addOwn(const Subquery& subquery) {
    add(subquery.kind, subquery.query);
    if (subquery.kind == Subquery::Kind::Scalar) addColumn(subquery.value);
  }
  void addOwn(const Scan& scan) {
    add(scan.table, scan.mode, scan.columns.size());
    for (const TableColumn& column : scan.columns) add(column.number);
  }
  void addOwn(const Values& values) { add(values.rows.size()); }
  void addOwn(const Join& join) { add(join.kind); }
  void addOwn(const Aggregate& groups) { add(groups.calls, groups.byIdentity); }
  void addOwn(const SetOperation& operation) {
    add(operation.kind, operation.all);
    addColumns(operation.left.columns);
    addColumns(operation.right.columns);
  }
  void addOwn(const TopN& top) {
    addColumns(top.partition);
    add(top.order, top.offset, top.limit, top.withTies, top.byIdentity);
  }
  void addOwn(const Window& window) {
    addColumns(window.partition);
    add(window.order, window.calls, window.byIdentity);
  }
  void addOwn(const Unnest& unnest) { add(unnest.kind); }
  void addOwn(const Recursion& recursion) {
    add(recursion.compared);
    addColumns(recursion.base.columns);
    addColumns(recursion.step.columns);
  }
  void addOwn(const Shared& shared) { add(shared.body); }

  Shape shape_;
  std::map<ColumnId, size_t> positions_;
};

}  // namespace

Shape shapeOf(const Relation& relation) {
  Describer describer;
  describer.describe(relation);
  return describer.finish();
}

Shape shapeOf(const Expression& expression) {
  Describer describer;
  describer.describe(expression);
  return describer.finish();
}

}  // namespace domino::ir
