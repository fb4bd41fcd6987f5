// Queries and their clauses.
#include <fmt/format.h>

#include "frontend/parse/builder.h"
#include "frontend/parse/spelling.h"

namespace domino::frontend {
namespace {

using SelectPtr = std::shared_ptr<ast::Select>;
using BoundKind = ir::Frame::Bound::Kind;

[[noreturn]] void refuseSecond(Span span, std::string_view clause) {
  refuseSyntax(span, fmt::format("multiple {} clauses not allowed", clause));
}

SelectPtr combine(const Tree& tree, SelectPtr left, Sql::SetOperatorContext* keyword, SelectPtr right) {
  using enum ir::SetOperation::Kind;
  const Token& word = tree.first(keyword);
  auto made = std::make_shared<ast::Select>(ast::Select{{left->span.begin, right->span.end}});
  made->body =
      ast::SetOperation{word.is("union")    ? Union
                        : word.is("except") ? Except
                                            : Intersect,
                        keyword->all != nullptr, std::move(left), std::move(right), tree.span(keyword)};
  return made;
}

/// `(a, b)` groups by both, and not by a row.
void flatten(const ast::ExprPtr& key, std::vector<ast::ExprPtr>& keys) {
  const auto* row = std::get_if<ast::Row>(&key->node);
  if (row == nullptr || row->keyword) return keys.push_back(key);
  for (const ast::ExprPtr& field : row->fields) flatten(field, keys);
}

ast::GroupItem groupList(const ast::ExprPtr& key) {
  ast::GroupItem list{.kind = ast::GroupItem::Kind::List, .span = key->span};
  flatten(key, list.expressions);
  return list;
}

const char* frameFault(BoundKind start, BoundKind end) {
  if (start == BoundKind::UnboundedFollowing) return "frame start cannot be UNBOUNDED FOLLOWING";
  if (end == BoundKind::UnboundedPreceding) return "frame end cannot be UNBOUNDED PRECEDING";
  if (start <= end) return nullptr;
  return start == BoundKind::CurrentRow ? "frame starting from current row cannot have preceding rows"
                                        : "frame starting from following row cannot have preceding rows";
}

}  // namespace

SelectPtr Builder::query(Sql::QueryContext* node, size_t levels) {
  const auto terms = node->queryTerm();
  const Nesting nesting(*this, node, levels + terms.size() - 1);
  if (const Node* locking = node->lockingClause(0)) {
    refuseFeature(tree_.span(locking), "a stream cannot lock rows", "remove the locking clause");
  }
  std::optional<ast::With> tables;
  if (auto* clause = node->withClause()) tables = with(clause);
  SelectPtr made = setOperations(node);
  made->span = tree_.span(node);
  if (tables) {
    if (made->with) refuseSecond(made->with->keyword, "WITH");
    made->with = std::move(tables);
  }
  if (Sql::OrderByContext* clause = node->orderBy()) {
    const Span keyword{tree_.first(clause).offset, tree_.tokens()[clause->start->getTokenIndex() + 1].end()};
    if (!made->orderBy.empty()) refuseSecond(keyword, "ORDER BY");
    made->orderBy = sortItems(clause);
    made->orderKeyword = keyword;
  }
  addLimit(node, *made);
  return made;
}

/// INTERSECT binds more tightly than UNION and EXCEPT.
SelectPtr Builder::setOperations(Sql::QueryContext* node) {
  const auto terms = node->queryTerm();
  const auto operators = node->setOperator();
  size_t next = 0;
  const auto intersections = [&] {
    SelectPtr made = term(terms[next]);
    while (next < operators.size() && tree_.first(operators[next]).is("intersect")) {
      ++next;
      made = combine(tree_, made, operators[next - 1], term(terms[next]));
    }
    return made;
  };
  SelectPtr made = intersections();
  while (next < operators.size()) {
    Sql::SetOperatorContext* keyword = operators[next++];
    made = combine(tree_, made, keyword, intersections());
  }
  return made;
}

SelectPtr Builder::term(Sql::QueryTermContext* node) {
  if (auto* inner = node->subquery()) {
    // The server prints each link of a chain of set operations in parentheses: they are no subqueries.
    return query(inner->query(), 0);
  }
  auto made = std::make_shared<ast::Select>(ast::Select{tree_.span(node)});
  if (auto* core = node->select()) {
    made->body = select(core);
  } else if (auto* relation = node->relation()) {
    made->body = ast::SelectCore{
        .keyword = tree_.span(node->start),
        .items = {{make(relation, ast::ColumnRef{.star = true})}},
        .from = {std::make_shared<ast::FromItem>(ast::FromItem{tree_.span(relation), table(relation)})}};
  } else {
    ast::Values values;
    for (auto* row : node->valuesRow()) values.rows.push_back(exprs(row->exprList()));
    made->body = std::move(values);
  }
  return made;
}

ast::With Builder::with(Sql::WithClauseContext* clause) {
  ast::With made{.recursive = clause->recursive != nullptr, .keyword = tree_.span(clause->start)};
  const auto tables = clause->commonTable();
  // Each may read the one before it, and so stand inside it.
  const Nesting nesting(*this, clause, tables.size());
  for (Sql::CommonTableContext* table : tables) {
    if (!made.recursive && (table->searchClause() != nullptr || table->cycleClause() != nullptr)) {
      refuseSyntax(tree_.span(table->name()), "WITH query is not recursive");
    }
    made.tables.push_back(commonTable(table));
  }
  return made;
}

ast::CommonTable Builder::commonTable(Sql::CommonTableContext* table) {
  ast::CommonTable made{{tree_.identifier(table->name()), tree_.identifiers(table->nameList())},
                        query(table->subquery()->query())};
  const auto names = [&](const std::vector<Sql::NameContext*>& nodes) {
    std::vector<Identifier> all;
    for (const Node* node : nodes) all.push_back(tree_.identifier(node));
    return all;
  };
  if (Sql::SearchClauseContext* search = table->searchClause()) {
    if (!tree_.first(search->kind).isAny({"depth", "breadth"}))
      refuseSyntax(tree_.span(search->kind), "SEARCH is DEPTH FIRST or BREADTH FIRST");
    made.search = {tree_.first(search->kind).is("breadth"), names(search->columns),
                   tree_.identifier(search->sequence)};
  }
  if (Sql::CycleClauseContext* cycle = table->cycleClause()) {
    const auto mark = [&](Sql::ExprContext* written, const char* usual) {
      return written != nullptr ? expr(written)
                                : make(cycle->mark, ast::Literal{ast::Literal::Kind::Boolean, usual});
    };
    made.cycle = {names(cycle->columns), tree_.identifier(cycle->mark), mark(cycle->marked, "true"),
                  mark(cycle->unmarked, "false"), tree_.identifier(cycle->path)};
  }
  return made;
}

void Builder::addLimit(Sql::QueryContext* node, ast::Select& select) {
  const auto limitAt = [&](const Node* clause) -> ast::Limit& {
    if (!select.limit) select.limit = ast::Limit{.keyword = tree_.span(clause->start)};
    return *select.limit;
  };
  for (Sql::LimitClauseContext* clause : node->limitClause()) {
    ast::Limit& limit = limitAt(clause);
    if (limit.count) refuseSecond(tree_.span(clause->start), "LIMIT");
    limit.withTies = clause->ties != nullptr;
    if (limit.withTies && select.orderBy.empty()) {
      refuseSyntax(tree_.span(clause), "WITH TIES cannot be specified without ORDER BY clause");
    }
    limit.count = clause->fetch == nullptr ? optional(clause->expr())
                  : clause->primary() != nullptr
                      ? primary(clause->primary())
                      : make(clause, ast::Literal{ast::Literal::Kind::Integer, "1"});
  }
  for (Sql::OffsetClauseContext* clause : node->offsetClause()) {
    ast::Limit& limit = limitAt(clause);
    if (limit.offset) refuseSecond(tree_.span(clause->start), "OFFSET");
    limit.offset = expr(clause->expr());
  }
}

ast::SelectCore Builder::select(Sql::SelectContext* node) {
  const auto from = node->fromItem();
  const Nesting nesting(*this, node, from.size());
  ast::SelectCore made{.keyword = tree_.span(node->start)};
  if (node->distinct != nullptr) made.distinct = tree_.span(node->distinct);
  made.distinctOn = exprs(node->distinctOn);
  for (Sql::SelectItemContext* item : node->selectItem()) {
    Sql::ExprContext* value = item->expr();
    made.items.push_back({value != nullptr ? expr(value) : make(item, ast::ColumnRef{.star = true})});
    if (value != nullptr && value->stop != item->stop) {
      made.items.back().alias = Identifier{nameOf(tree_.token(item->stop)), tree_.span(item->stop)};
    }
  }
  for (Sql::FromItemContext* item : from) made.from.push_back(fromItem(item));
  made.where = optional(node->where);
  if (node->groupKeyword != nullptr) {
    made.groupKeyword = {tree_.span(node->groupKeyword).begin,
                         tree_.tokens()[node->groupKeyword->getTokenIndex() + 1].end()};
  }
  made.groupDistinct = node->groupDistinct != nullptr;
  for (Sql::GroupItemContext* item : node->groupItem()) made.groupBy.push_back(groupItem(item));
  if (node->havingKeyword != nullptr) made.havingKeyword = tree_.span(node->havingKeyword);
  made.having = optional(node->having);
  for (auto* named : node->namedWindow())
    made.windows.emplace_back(tree_.identifier(named->name()), window(named->window()));
  return made;
}

ast::GroupItem Builder::groupItem(Sql::GroupItemContext* node) {
  const Nesting nesting(*this, node);
  using enum ast::GroupItem::Kind;
  const Token& word = tree_.first(node);
  if (node->expr() == nullptr) {
    ast::GroupItem made{.kind = word.is("grouping") ? Sets : List, .span = tree_.span(node)};
    for (Sql::GroupItemContext* item : node->groupItem()) made.items.push_back(groupItem(item));
    return made;
  }
  const ast::ExprPtr key = expr(node->expr());
  const auto* call = std::get_if<ast::FunctionCall>(&key->node);
  if (call == nullptr || !word.isAny({"rollup", "cube"}) || !call->name.schema.empty()) return groupList(key);
  ast::GroupItem made{.kind = word.is("rollup") ? Rollup : Cube, .span = key->span};
  for (const ast::ExprPtr& argument : call->arguments) made.items.push_back(groupList(argument));
  if (made.items.empty()) refuseSyntax(key->span, fmt::format("{} needs a column", upperCase(word.text)));
  return made;
}

std::vector<ast::SortItem> Builder::sortItems(Sql::OrderByContext* clause) {
  std::vector<ast::SortItem> all;
  if (clause == nullptr) return all;
  for (Sql::SortItemContext* item : clause->sortItem()) {
    bool descending = item->desc != nullptr;
    if (item->comparison() != nullptr || item->otherOperator() != nullptr) {
      const ast::OperatorName order = operatorName(nullptr, item->comparison(), item->otherOperator());
      if ((order.name != "<" && order.name != ">") ||
          (!order.schema.empty() && order.schema != "pg_catalog")) {
        refuseFeature(order.span, "a stream cannot sort by this operator",
                      "write ASC or DESC, with COLLATE for text");
      }
      descending = order.name == ">";
    }
    const bool nullsFirst = item->nulls == nullptr ? descending : tree_.token(item->nulls).is("first");
    all.push_back({expr(item->expr()), descending, nullsFirst});
  }
  return all;
}

ast::WindowSpec Builder::window(Sql::WindowContext* node) {
  ast::WindowSpec made{.partitionBy = exprs(node->exprList()),
                       .orderBy = sortItems(node->orderBy()),
                       .span = tree_.span(node)};
  if (const Node* base = node->name()) made.base = tree_.identifier(base);
  if (auto* given = node->frame()) made.frame = frame(given);
  return made;
}

ast::Frame Builder::frame(Sql::FrameContext* node) {
  using Unit = ir::Frame::Unit;
  using Exclusion = ir::Frame::Exclusion;
  const Token& unit = tree_.token(node->unit);
  const auto bounds = node->frameBound();
  ast::Frame made{
      .unit = unit.is("rows")    ? Unit::Rows
              : unit.is("range") ? Unit::Range
                                 : Unit::Groups,
      .start = frameBound(bounds[0]),
      .end = bounds.size() == 2 ? frameBound(bounds[1]) : ast::Frame::Bound{BoundKind::CurrentRow},
      .span = tree_.span(node)};
  if (node->exclusion != nullptr) {
    const Token& what = tree_.token(node->exclusion);
    made.exclusion = what.is("current") ? Exclusion::CurrentRow
                     : what.is("group") ? Exclusion::Group
                                        : Exclusion::Ties;
  }
  if (const char* fault = frameFault(made.start.kind, made.end.kind)) {
    throw Refusal(Diagnostic{.message = fault, .span = made.span, .sqlState = "42P20"});
  }
  return made;
}

ast::Frame::Bound Builder::frameBound(Sql::FrameBoundContext* node) {
  if (node->side == nullptr) return {BoundKind::CurrentRow};
  const bool preceding = tree_.token(node->side).is("preceding");
  if (node->expr() == nullptr)
    return {preceding ? BoundKind::UnboundedPreceding : BoundKind::UnboundedFollowing};
  return {preceding ? BoundKind::Preceding : BoundKind::Following, expr(node->expr())};
}

}  // namespace domino::frontend
