// WITH RECURSIVE, with SEARCH and CYCLE.

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "frontend/query/block.h"
#include "frontend/query/keys.h"
#include "ir/one_of.h"
#include "ir/records.h"

namespace domino::frontend::query {
namespace {

/// Adds the columns, which the WorkingTable has, to each relation on the way up from there. Whatever groups
/// rows then keeps those of different levels apart, as PostgreSQL does by running the step once for each.
RelationPtr carry(Context& context, const RelationPtr& relation, const std::vector<ColumnId>& ids,
                  Span span) {
  if (!ir::readsWorkingTable(*relation)) return relation;
  ir::Relation copy =
      *ir::mapChildren(relation, [&](const RelationPtr& input) { return carry(context, input, ids, span); });
  const auto refuseIn = [&](const char* place) {
    refuse(span, fmt::format("a stream cannot use a recursive reference {}", place),
           "join to it in the FROM of the recursive term");
  };
  const auto add = [&](std::vector<ColumnId>& columns, std::span<const ColumnId> more) {
    std::ranges::copy_if(more, std::back_inserter(columns),
                         [&](ColumnId id) { return std::ranges::count(columns, id) == 0; });
  };
  std::visit(ir::Overloaded{[&](ir::Project& project) {
                              for (const ColumnId id : ids) {
                                if (std::ranges::count(project.columns, id, &ir::Assignment::column) == 0)
                                  project.columns.push_back({id, context.reference(id)});
                              }
                            },
                            [&](ir::Join& join) {
                              if (join.kind == ir::Join::Kind::Full ||
                                  (join.kind == ir::Join::Kind::Left && ir::readsWorkingTable(*join.right)))
                                refuseIn("on the nullable side of an outer join");
                            },
                            [&](ir::Aggregate& groups) {
                              if (groups.keys.empty()) refuseIn("under an aggregate");
                              add(groups.keys, ids);
                            },
                            [&](ir::OneOf<ir::TopN, ir::Window> auto& node) {
                              add(node.partition, std::span(ids).first(1));
                            },
                            [&](ir::OneOf<ir::SetOperation, ir::Recursion> auto&) {
                              refuseIn("in a further set operation or recursion");
                            },
                            [](ir::OneOf<ir::Scan, ir::Values, ir::Filter, ir::Unnest, ir::Shared, ir::Stamp,
                                         ir::WorkingTable> auto&) {}},
             copy.node);
  return ir::makeRelation(std::move(copy.node));
}

/// Each term gives the level, the columns that were written, and then those that SEARCH and CYCLE add.
class RecursionBinder {
 public:
  RecursionBinder(Context& context, const ast::CommonTable& definition, const Rows& base)
      : context_(context),
        expressions_(context.expressions),
        definition_(definition),
        span_(definition.alias.name.span) {
    Range range = rangeOf(context, base);
    renameColumns(range.columns, definition.alias, "WITH query");
    baseValues_ = {ir::int4Constant(0)};
    names_ = {"level"};
    for (const Column& column : range.columns) addColumn(column.name, column.value);
    firstAdded_ = names_.size();
    if (const auto& search = definition.search) {
      const ExprPtr start = search->breadthFirst
                                ? rowOf(search->columns, baseValues_, ir::int8Constant(0))
                                : expressions_.makeArray({rowOf(search->columns, baseValues_)});
      addColumn(search->sequence.text, start);
    }
    if (const auto& cycle = definition.cycle) {
      Block constants(context, {});
      marks_ = {constants.bind(*cycle->marked, {"CYCLE"}), constants.bind(*cycle->unmarked, {"CYCLE"})};
      expressions_.unify(marks_, "CYCLE", cycle->mark.span);
      addColumn(cycle->mark.text, marks_[1]);
      addColumn(cycle->path.text, expressions_.makeArray({rowOf(cycle->columns, baseValues_)}));
    }
    workingIds_ = defineColumns();
    table_ = ir::makeRelation(ir::WorkingTable{workingIds_});
  }

  /// What the recursive term reads. A row that closes a cycle leads no further.
  Rows working() const {
    // The table itself is never given out, for a whole row is computed in its relation's place.
    if (!definition_.cycle)
      return rowsOf(ir::makeRelation(ir::Filter{table_, ir::booleanConstant(true)}), workingIds_);
    const ExprPtr mark = context_.reference(workingIds_[workingIds_.size() - 2]);
    return rowsOf(
        ir::makeRelation(ir::Filter{table_, expressions_.applyOperator({"", "<>", span_}, mark, marks_[0])}),
        workingIds_);
  }

  Rows finish(const Rows& base, const Rows& step, bool isDistinct, const ir::Reads& reads) {
    std::get<ir::WorkingTable>(std::const_pointer_cast<ir::Relation>(table_)->node).reads = reads;
    if (!ir::readsWorkingTable(*step.relation)) {
      fail(state::InvalidRecursion, span_,
           fmt::format("recursive reference to query \"{}\" must not appear within a subquery",
                       definition_.alias.name.text));
    }
    std::vector<ColumnId> carried{workingIds_.front()};
    carried.insert(carried.end(), workingIds_.begin() + static_cast<ptrdiff_t>(firstAdded_),
                   workingIds_.end());
    ir::Recursion recursion{side(base.relation, baseValues_),
                            side(carry(context_, step.relation, carried, span_), stepValues(base, step)),
                            defineColumns()};
    if (isDistinct) recursion.compared = names_.size() - 1;
    for (const ColumnId id : isDistinct ? recursion.columns : std::vector<ColumnId>{})
      requireEquality(context_, context_.reference(id), span_);
    const std::vector<ColumnId> ids = recursion.columns;
    Rows rows = rowsOf(ir::makeRelation(std::move(recursion)), ids);
    rows.order.keys = {{ids.front()}};
    return rows;
  }

 private:
  void addColumn(const std::string& name, const ExprPtr& inBase) {
    names_.push_back(name);
    baseValues_.push_back(inBase);
  }

  std::vector<ColumnId> defineColumns() const {
    std::vector<ColumnId> ids;
    for (size_t i = 0; i < names_.size(); ++i)
      ids.push_back(context_.addColumn(names_[i], baseValues_[i]->type));
    return ids;
  }

  Rows rowsOf(const RelationPtr& relation, const std::vector<ColumnId>& ids) const {
    Rows rows{relation};
    for (size_t i = 1; i < ids.size(); ++i)
      rows.columns.push_back({names_[i], ids[i], context_.reference(ids[i]), span_, i >= firstAdded_});
    return rows;
  }

  ir::SetOperation::Side side(const RelationPtr& relation, const std::vector<ExprPtr>& values) const {
    Projection columns(context_, relation);
    ir::SetOperation::Side made;
    for (size_t i = 0; i < values.size(); ++i) made.columns.push_back(columns.add(values[i], names_[i]));
    made.input = columns.alone();
    return made;
  }

  /// Of the named ones among a term's values, after the depth if there is one.
  ExprPtr rowOf(const std::vector<Identifier>& columns, const std::vector<ExprPtr>& values,
                const ExprPtr& depth = nullptr) const {
    std::vector<ExprPtr> fields;
    std::vector<std::string> names;
    if (depth) {
      fields = {depth};
      names = {"*DEPTH*"};
    }
    for (const Identifier& column : columns) {
      const size_t position = std::find(names_.begin() + 1, names_.end(), column.text) - names_.begin();
      if (position >= firstAdded_)
        fail(state::Syntax, column.span,
             fmt::format("column \"{}\" not in WITH query column list", column.text));
      fields.push_back(values[position]);
      names.push_back(column.text);
    }
    return expressions_.makeRow(fields, kernel::oid::Record, names);
  }

  ExprPtr stepValue(const Output& first, const Output& column, size_t position) const {
    const ir::Type& type = baseValues_[position]->type;
    std::vector<ExprPtr> unified{context_.reference(first.id), column.written};
    const ir::Type overall = expressions_.unify(unified, "UNION", column.span);
    if (overall.oid != type.oid || (ir::isAnonymous(type) && overall.name != type.name)) {
      fail(state::DatatypeMismatch, first.span,
           fmt::format(
               "recursive query \"{}\" column {} has type {} in non-recursive term but type {} overall",
               definition_.alias.name.text, position, context_.catalog.displayName(type.oid),
               context_.catalog.displayName(overall.oid)),
           "cast the output of both terms to one type");
    }
    return convert(context_, column, unified[1], type, "UNION");
  }

  std::vector<ExprPtr> stepValues(const Rows& base, const Rows& step) const {
    if (base.columns.size() != step.columns.size())
      fail(state::Syntax, span_, "each UNION query must have the same number of columns");
    const auto before = [&](size_t position) { return context_.reference(workingIds_[position]); };
    const auto next = [&](const ExprPtr& number) {
      return expressions_.applyOperator({"pg_catalog", "+", span_}, number, ir::int4Constant(1));
    };
    std::vector<ExprPtr> values{next(before(0))};
    const auto append = [&](const ExprPtr& row) {
      values.push_back(
          expressions_.applyFunction({"pg_catalog", "array_append", span_}, {before(values.size()), row}));
    };
    for (size_t i = 0; i < step.columns.size(); ++i)
      values.push_back(stepValue(base.columns[i], step.columns[i], i + 1));
    if (const auto& search = definition_.search; search && search->breadthFirst) {
      values.push_back(
          rowOf(search->columns, values, next(expressions_.allFields(before(values.size())).front())));
    } else if (search) {
      append(rowOf(search->columns, values));
    }
    if (const auto& cycle = definition_.cycle) {
      const ExprPtr row = rowOf(cycle->columns, values);
      const ExprPtr place = expressions_.applyFunction({"pg_catalog", "array_position", span_},
                                                       {before(values.size() + 1), row});
      values.push_back(ir::makeCase({{ir::makeIsNull(place), marks_[1]}}, marks_[0]));
      append(row);
    }
    return values;
  }

  Context& context_;
  ExpressionBinder& expressions_;
  const ast::CommonTable& definition_;
  const Span span_;
  std::vector<std::string> names_;
  std::vector<ExprPtr> baseValues_;
  size_t firstAdded_ = 0;
  std::vector<ExprPtr> marks_;  ///< Of CYCLE: that of a row that closes one, and that of the others.
  std::vector<ColumnId> workingIds_;
  RelationPtr table_;
};

}  // namespace

Rows bindRecursion(Context& context, CommonTable& table, Surroundings surroundings) {
  const ast::CommonTable& definition = *table.definition;
  const auto& operation = std::get<ast::SetOperation>(definition.query->body);
  const size_t sourcesBefore = context.outline.sources.size();
  const Rows base = bindQuery(context, *operation.left, surroundings);
  RecursionBinder binder(context, definition, base);
  const Rows working = binder.working();
  table.working = &working;
  table.workingUses = 0;
  const Rows step = bindQuery(context, *operation.right, surroundings);
  table.working = nullptr;

  const Identifier& name = definition.alias.name;
  if (table.workingUses == 0) {
    if (definition.search || definition.cycle) fail(state::Syntax, name.span, "WITH query is not recursive");
    return combine(context, operation, base, step);
  }
  if (table.workingUses > 1) {
    refuse(name.span, "a stream cannot use a recursive reference more than once",
           "join it once, to a UNION ALL of all that it is to be joined to");
  }
  if (!definition.query->orderBy.empty() || definition.query->limit)
    fail(state::Unsupported, name.span, "ORDER BY and LIMIT in a recursive query are not implemented");
  ir::Reads reads;
  for (const Outline::Source& source : std::span(context.outline.sources).subspan(sourcesBefore))
    (source.mode == ir::Mode::Dimension ? reads.dimensions : reads.streams) = true;
  reads.dimensions &= !reads.streams;
  return binder.finish(base, step, !operation.all, reads);
}

}  // namespace domino::frontend::query
