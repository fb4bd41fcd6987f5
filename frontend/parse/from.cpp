// The items of FROM.

#include <utility>

#include "frontend/parse/builder.h"
#include "frontend/parse/spelling.h"

namespace domino::frontend {

std::shared_ptr<ast::FromItem> Builder::fromItem(Sql::FromItemContext* node) {
  const auto joins = node->join();
  const Nesting nesting(*this, node, joins.size());
  std::shared_ptr<ast::FromItem> made = fromPrimary(node->fromPrimary());
  for (Sql::JoinContext* next : joins) {
    made = std::make_shared<ast::FromItem>(
        ast::FromItem{{tree_.first(node).offset, tree_.span(next).end}, join(made, next)});
  }
  return made;
}

std::shared_ptr<ast::FromItem> Builder::fromPrimary(Sql::FromPrimaryContext* node) {
  if (node->sample != nullptr) {
    refuseFeature(tree_.span(node->sample), "a stream cannot use TABLESAMPLE",
                  "filter on the key, as in WHERE id % 100 = 0");
  }
  auto made = std::make_shared<ast::FromItem>(ast::FromItem{tree_.span(node)});
  if (auto* relation = node->relation()) {
    made->node = table(relation);
  } else if (auto* inner = node->subquery()) {
    made->node = ast::DerivedTable{query(inner->query()), node->lateral != nullptr};
  } else if (node->fromItem() == nullptr) {
    made->node = functionTable(node);
    if (node->recordAlias != nullptr) made->alias = {tree_.identifier(node->recordAlias)};
  } else {
    made = fromItem(node->fromItem());
    if (!std::holds_alternative<ast::Join>(made->node) || made->alias) {
      refuseSyntax(tree_.span(node), "only a join or a query may stand in parentheses in FROM",
                   "remove the parentheses");
    }
  }
  if (auto* alias = node->alias())
    made->alias = {tree_.identifier(alias->name()), tree_.identifiers(alias->nameList())};
  return made;
}

ast::FunctionTable Builder::functionTable(Sql::FromPrimaryContext* node) {
  const Nesting nesting(*this, node);
  ast::FunctionTable made{.ordinality = node->ordinality != nullptr};
  const auto functions = node->tableFunction();
  if (auto* only = node->call()) made.functions.push_back(tableFunction(only, node->recordColumns()));
  for (Sql::TableFunctionContext* each : functions) {
    Sql::RecordColumnsContext* columns = each->recordColumns();
    made.functions.push_back(tableFunction(
        each->call(), columns == nullptr && functions.size() == 1 ? node->recordColumns() : columns));
  }
  // unnest(a, b) stands for one call for each array.
  std::vector<ast::FunctionTable::Function> written = std::exchange(made.functions, {});
  for (ast::FunctionTable::Function& function : written) {
    const auto& whole = std::get<ast::FunctionCall>(function.call->node);
    if (whole.name.name != "unnest" || !whole.name.schema.empty() || whole.arguments.size() < 2) {
      made.functions.push_back(std::move(function));
      continue;
    }
    for (const ast::ExprPtr& array : whole.arguments) {
      const ast::FunctionCall one{{"pg_catalog", "unnest", whole.name.span}, {array}};
      made.functions.push_back({make(function.call->span, one)});
    }
  }
  return made;
}

ast::FunctionTable::Function Builder::tableFunction(Sql::CallContext* function,
                                                    Sql::RecordColumnsContext* columns) {
  ast::FunctionTable::Function made{make(function, call(function))};
  if (columns == nullptr) return made;
  for (Sql::RecordColumnContext* column : columns->recordColumn()) {
    made.columns.push_back({tree_.identifier(column->name()), buildType(tree_, column->typeName())});
    if (auto* collation = column->qualifiedName())
      made.columns.back().collation = tree_.qualifiedName(collation);
  }
  return made;
}

ast::Join Builder::join(ast::FromPtr left, Sql::JoinContext* node) {
  using enum ast::Join::Kind;
  const Node* right =
      node->fromItem() != nullptr ? static_cast<Node*>(node->fromItem()) : node->fromPrimary();
  const Token& word = tree_.first(node->joinKind() != nullptr ? static_cast<Node*>(node->joinKind()) : node);
  ast::Join made{
      .kind = word.is("left")    ? Left
              : word.is("right") ? Right
              : word.is("full")  ? Full
              : word.is("cross") ? Cross
                                 : Inner,
      .left = std::move(left),
      .right = node->fromItem() != nullptr ? fromItem(node->fromItem()) : fromPrimary(node->fromPrimary()),
      .natural = node->natural != nullptr,
      .on = optional(node->expr()),
      .usingColumns = tree_.identifiers(node->nameList()),
      .keyword = {tree_.first(node).offset, tree_.tokens()[right->start->getTokenIndex() - 1].end()}};
  if (const Node* alias = node->name()) made.usingAlias = tree_.identifier(alias);
  return made;
}

ast::TableRef Builder::table(Sql::RelationContext* node) {
  ast::TableRef made{.name = tree_.qualifiedName(node->tableName()->qualifiedName()),
                     .only = node->tableName()->only != nullptr};
  if (node->streaming != nullptr) {
    made.mode = ir::Mode::All;
    streamingTokens_.insert(node->streaming->getTokenIndex());
  }
  if (node->changes != nullptr) {
    const Token& word = tree_.token(node->changes);
    using enum ir::Mode;
    made.mode = word.is("insert") ? Insert : word.is("update") ? Update : word.is("delete") ? Delete : All;
    streamingTokens_.insert(node->changes->getTokenIndex());
  }
  return made;
}

}  // namespace domino::frontend
