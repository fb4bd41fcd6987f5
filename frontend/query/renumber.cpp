#include "frontend/query/renumber.h"

#include "ir/build.h"
#include "ir/walk.h"

namespace domino::frontend::query {
namespace {

using ir::ColumnId;

/// Visits each definition before its uses, and before the next definition of the same id.
class Renumberer {
 public:
  explicit Renumberer(const std::vector<ir::ColumnInfo>& columns) : old_(columns) {}

  void rewrite(ir::RelationPtr& relation) {
    ir::Relation copy = *relation;
    std::visit([&](auto& node) { visit(node); }, copy.node);
    relation = std::make_shared<const ir::Relation>(std::move(copy));
  }

  void use(ColumnId& id) const { id = latest_.at(id); }
  void use(ir::SortKey& key) const { use(key.column); }
  void use(std::optional<ColumnId>& id) const {
    if (id) use(*id);
  }
  template <typename Item>
  void use(std::vector<Item>& items) const {
    for (Item& item : items) use(item);
  }

  std::vector<ir::ColumnInfo> takeColumns() { return std::move(new_); }

 private:
  void define(ColumnId& id) {
    const ColumnId fresh = ir::addColumn(new_, old_[id].name, old_[id].type);
    latest_[id] = fresh;
    id = fresh;
  }

  ir::ExprPtr rewritten(const ir::ExprPtr& value) {
    if (!value) return value;
    if (const auto* column = std::get_if<ir::ColumnRef>(&value->node)) {
      return ir::reference(latest_.at(column->id), value->type);
    }
    if (const auto* shared = std::get_if<ir::Subquery>(&value->node)) {
      ir::Subquery subquery = *shared;
      rewrite(subquery.query);
      if (subquery.kind == ir::Subquery::Kind::Scalar) use(subquery.value);
      subquery.test = rewritten(subquery.test);
      return ir::makeExpression(value->type, std::move(subquery));
    }
    return ir::mapChildren(value, [&](const ir::ExprPtr& child) { return rewritten(child); });
  }

  // Only rewrites make these, and they come after binding.
  static void visit(ir::Shared&) {}
  static void visit(ir::Stamp&) {}

  void visit(ir::Scan& scan) {
    for (ir::TableColumn& column : scan.columns) define(column.id);
    use(scan.primaryKey);
  }

  void visit(ir::Values& values) {
    for (std::vector<ir::ExprPtr>& row : values.rows) {
      for (ir::ExprPtr& value : row) value = rewritten(value);
    }
    for (ColumnId& id : values.columns) define(id);
  }

  void visit(ir::Filter& filter) {
    rewrite(filter.input);
    filter.predicate = rewritten(filter.predicate);
  }

  void visit(ir::Project& project) {
    rewrite(project.input);
    for (auto& [id, value] : project.columns) {
      const auto* column = std::get_if<ir::ColumnRef>(&value->node);
      column && column->id == id ? use(id) : define(id);
      value = rewritten(value);
    }
  }

  void visit(ir::Join& join) {
    rewrite(join.left);
    rewrite(join.right);
    join.condition = rewritten(join.condition);
  }

  void visit(ir::AggregateCall& call) {
    use(call.arguments);
    use(call.filter);
    use(call.order);
    define(call.result);
  }

  void visit(ir::Aggregate& aggregate) {
    rewrite(aggregate.input);
    use(aggregate.keys);
    for (ir::AggregateCall& call : aggregate.calls) visit(call);
  }

  void visit(ir::SetOperation::Side& side) {
    rewrite(side.input);
    use(side.columns);
  }

  void visit(ir::SetOperation& operation) {
    visit(operation.left);
    visit(operation.right);
    for (ColumnId& id : operation.columns) define(id);
  }

  void visit(ir::Recursion& recursion) {
    visit(recursion.base);
    visit(recursion.step);
    for (ColumnId& id : recursion.columns) define(id);
  }

  void visit(ir::WorkingTable& working) {
    for (ColumnId& id : working.columns) define(id);
  }

  void visit(ir::TopN& top) {
    rewrite(top.input);
    use(top.partition);
    use(top.order);
  }

  void visit(ir::Window& window) {
    rewrite(window.input);
    use(window.partition);
    use(window.order);
    for (ir::WindowCall& call : window.calls) {
      use(call.frame.start.limit);
      use(call.frame.end.limit);
      visit(call.call);
    }
  }

  void visit(ir::Unnest& unnest) {
    unnest.value = rewritten(unnest.value);
    define(unnest.element);
    if (unnest.ordinality) define(*unnest.ordinality);
  }

  const std::vector<ir::ColumnInfo>& old_;
  std::vector<ir::ColumnInfo> new_;
  std::map<ColumnId, ColumnId> latest_;
};

}  // namespace

void renumber(ir::Query& query) {
  Renumberer renumberer(query.columns);
  renumberer.rewrite(query.root);
  renumberer.use(query.output);
  query.columns = renumberer.takeColumns();
}

}  // namespace domino::frontend::query
