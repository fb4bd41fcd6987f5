// From the parse tree of a query to its AST.
#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "frontend/ast.h"
#include "frontend/parse/tree.h"

namespace domino::frontend {

ast::TypeName buildType(const Tree& tree, Sql::TypeNameContext* type);
/// `inLiteral` is for `type 'text'`, where char and bit have no default length.
ast::TypeName buildKeywordType(const Tree& tree, Sql::KeywordTypeContext* type, bool inLiteral);
ast::TypeName buildIntervalType(const Tree& tree, Span span, Sql::PrecisionContext* precision,
                                Sql::IntervalFieldsContext* fields);

class Builder {
 public:
  explicit Builder(const Tree& tree) : tree_(tree) {}

  std::shared_ptr<ast::Select> query(Sql::QueryContext* query, size_t levels = kLevelsOfSubquery);
  ast::ExprPtr expr(Sql::ExprContext* expr);

  /// The tokens of STREAMING and its modes, of all that was built.
  const std::set<size_t>& streamingTokens() const { return streamingTokens_; }
  /// The most levels that were open at once.
  size_t deepest() const { return deepest_; }

 private:
  using Node = Tree::Node;
  using ExprPtr = ast::ExprPtr;
  using Exprs = std::vector<ast::ExprPtr>;

  /// Counts levels of the AST while it lives, and refuses too many.
  class Nesting {
   public:
    Nesting(Builder& builder, const Node* at, size_t levels = 1) : depth_(builder.depth_), levels_(levels) {
      if (depth_ + levels > kDeepestNesting) refuseDepth(builder.tree_.first(at).span());
      depth_ += levels;
      builder.deepest_ = std::max(builder.deepest_, depth_);
    }
    Nesting(const Nesting&) = delete;
    ~Nesting() { depth_ -= levels_; }

   private:
    size_t& depth_;
    size_t levels_;
  };

  template <typename Variant>
  static ExprPtr make(Span span, Variant node) {
    return std::make_shared<ast::Expr>(ast::Expr{span, std::move(node)});
  }
  template <typename Variant>
  ExprPtr make(const Node* at, Variant node) const {
    return make(tree_.span(at), std::move(node));
  }

  /// Calls the `build` for whichever of these alternatives the node is.
  template <typename... Alternatives>
  ExprPtr dispatch(Node* node) {
    ExprPtr built;
    (void)((typeid(*node) == typeid(Alternatives) && (built = build(static_cast<Alternatives*>(node)))) ||
           ...);
    return built;
  }

  // Queries.
  std::shared_ptr<ast::Select> setOperations(Sql::QueryContext* query);
  std::shared_ptr<ast::Select> term(Sql::QueryTermContext* term);
  ast::With with(Sql::WithClauseContext* clause);
  ast::CommonTable commonTable(Sql::CommonTableContext* table);
  void addLimit(Sql::QueryContext* query, ast::Select& select);
  ast::SelectCore select(Sql::SelectContext* select);
  ast::GroupItem groupItem(Sql::GroupItemContext* item);
  std::vector<ast::SortItem> sortItems(Sql::OrderByContext* clause);
  ast::WindowSpec window(Sql::WindowContext* window);
  ast::Frame frame(Sql::FrameContext* frame);
  ast::Frame::Bound frameBound(Sql::FrameBoundContext* bound);

  // FROM.
  std::shared_ptr<ast::FromItem> fromItem(Sql::FromItemContext* item);
  std::shared_ptr<ast::FromItem> fromPrimary(Sql::FromPrimaryContext* primary);
  ast::FunctionTable functionTable(Sql::FromPrimaryContext* primary);
  ast::FunctionTable::Function tableFunction(Sql::CallContext* function, Sql::RecordColumnsContext* columns);
  ast::Join join(ast::FromPtr left, Sql::JoinContext* join);
  ast::TableRef table(Sql::RelationContext* relation);

  // Operators.
  ExprPtr optional(Sql::ExprContext* node) { return node == nullptr ? nullptr : expr(node); }
  Exprs exprs(Sql::ExprListContext* list);
  ExprPtr operand(Sql::OperandContext* operand);
  ast::OperatorName operatorName(const antlr4::Token* symbol, const Node* comparison,
                                 Sql::OtherOperatorContext* other) const;
  ExprPtr apply(const Node* at, ast::OperatorName name, ExprPtr left, ExprPtr right) const;
  ExprPtr builtIn(const Node* at, std::string function, Exprs arguments) const;
  ExprPtr negatedIf(const antlr4::Token* negated, ExprPtr value) const;
  ExprPtr build(Sql::CastExprContext* node);
  ExprPtr build(Sql::OperatorExprContext* node);
  ExprPtr build(Sql::QuantifiedExprContext* node);
  ExprPtr build(Sql::CollateExprContext* node);
  ExprPtr build(Sql::ZoneExprContext* node);
  ExprPtr build(Sql::EscapeExprContext* node);
  ExprPtr build(Sql::LikeExprContext* node);
  ExprPtr build(Sql::BetweenExprContext* node);
  ExprPtr build(Sql::InExprContext* node);
  ExprPtr build(Sql::OverlapsExprContext* node);
  ExprPtr build(Sql::DistinctExprContext* node);
  ExprPtr build(Sql::IsExprContext* node);
  ExprPtr build(Sql::NormalizedExprContext* node);
  ExprPtr build(Sql::NotExprContext* node);
  ExprPtr build(Sql::LogicalExprContext* node);

  // Operands.
  ExprPtr primary(Sql::PrimaryContext* primary);
  ExprPtr text(Span span, std::string value) const;
  ExprPtr normalForm(const Node* form) const;
  ExprPtr typedText(const Node* at, const Node* string, ast::TypeName type) const;
  ExprPtr indirect(ExprPtr value, std::span<Sql::IndirectionContext* const> steps);
  ExprPtr arrayList(Sql::ArrayListContext* list);
  ast::FunctionCall call(Sql::CallContext* call);
  ExprPtr build(Sql::LiteralContext* node);
  ExprPtr build(Sql::TypedLiteralContext* node);
  ExprPtr build(Sql::IntervalLiteralContext* node);
  ExprPtr build(Sql::CallPrimaryContext* node);
  ExprPtr build(Sql::ColumnContext* node);
  ExprPtr build(Sql::ParameterReferenceContext* node);
  ExprPtr build(Sql::ParenthesizedContext* node);
  ExprPtr build(Sql::ScalarSubqueryContext* node);
  ExprPtr build(Sql::ExistsContext* node);
  ExprPtr build(Sql::ArrayContext* node);
  ExprPtr build(Sql::RowContext* node);
  ExprPtr build(Sql::CaseOfContext* node);
  ExprPtr build(Sql::CastContext* node);
  ExprPtr build(Sql::SpecialCallContext* node);
  ExprPtr build(Sql::ExtractContext* node);
  ExprPtr build(Sql::PositionContext* node);
  ExprPtr build(Sql::KeywordCallContext* node);
  ExprPtr build(Sql::TrimContext* node);
  ExprPtr build(Sql::NormalizeContext* node);
  ExprPtr build(Sql::CollationForContext* node);
  ExprPtr build(Sql::SessionValueContext* node);

  const Tree& tree_;
  size_t depth_ = 0;
  size_t deepest_ = 0;
  std::set<size_t> streamingTokens_;
};

}  // namespace domino::frontend
