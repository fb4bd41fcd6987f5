#include "frontend/parse/tree.h"

#include <fmt/format.h>

#include <mutex>
#include <unordered_map>

#include "frontend/parse/spelling.h"
#include "frontend/parse/syntax_error.h"

namespace domino::frontend {
namespace {

using Kind = Token::Kind;

/// The rules that may be open at once. A level of nesting opens three, or a few more.
constexpr size_t kDeepestRule = 5 * kDeepestNesting;
constexpr size_t kMostExpectedShown = 8;

/// The grammar's keywords and symbols.
const std::unordered_map<std::string, size_t>& literalTypes(const antlr4::dfa::Vocabulary& vocabulary) {
  static const auto types = [&] {
    std::unordered_map<std::string, size_t> all;
    for (size_t type = 1; type <= vocabulary.getMaxTokenType(); ++type) {
      const std::string quoted = vocabulary.getLiteralName(type);
      if (!quoted.empty()) all.emplace(quoted.substr(1, quoted.size() - 2), type);
    }
    return all;
  }();
  return types;
}

size_t typeOf(const Token& token, const std::unordered_map<std::string, size_t>& literals) {
  const auto literalOr = [&](size_t otherwise) {
    const auto found = literals.find(lowerCase(token.text));
    return found == literals.end() ? otherwise : found->second;
  };
  switch (token.kind) {
    case Kind::Word:
      return literalOr(Sql::Identifier);
    case Kind::Operator:
      return literalOr(Sql::Operator);
    case Kind::Symbol:
      return literalOr(Sql::Other);
    case Kind::QuotedName:
      return Sql::QuotedIdentifier;
    case Kind::String:
      return Sql::String;
    case Kind::BitString:
      return Sql::BitString;
    case Kind::Integer:
      return Sql::Integer;
    case Kind::Decimal:
      return Sql::Decimal;
    case Kind::End:
      return antlr4::Token::EOF;
    default:
      return Sql::Other;
  }
}

/// A parenthesis opens a query if a query's first keyword follows it, or a parenthesized query that nothing
/// but a query's clauses continue.
std::vector<bool> findQueryOpenings(const std::vector<Token>& tokens) {
  std::vector<bool> opensQuery(tokens.size());
  std::vector<size_t> closing(tokens.size(), tokens.size() - 2);
  std::vector<size_t> pending;
  for (size_t i = tokens.size() - 1; i-- > 0;) {
    if (tokens[i].is(")")) pending.push_back(i);
    if (!tokens[i].is("(")) continue;
    if (!pending.empty()) {
      closing[i] = pending.back();
      pending.pop_back();
    }
    const Token& next = tokens[i + 1];
    opensQuery[i] =
        next.isAny({"select", "with", "table"}) || (next.is("values") && tokens[i + 2].is("(")) ||
        (opensQuery[i + 1] && tokens[closing[i + 1] + 1].isAny({")", "union", "intersect", "except", "order",
                                                                "limit", "offset", "fetch", "for"}));
  }
  return opensQuery;
}

/// Hands tokens over as the parser asks for them, so the last one given is the furthest that it looked at.
class Feed : public antlr4::TokenSource {
 public:
  explicit Feed(const std::vector<Token>& tokens) : tokens_(tokens), opensQuery_(findQueryOpenings(tokens)) {}

  std::unique_ptr<antlr4::Token> nextToken() override {
    const size_t index = given++;
    return std::make_unique<antlr4::CommonToken>(
        opensQuery_[index] ? size_t{Sql::QueryOpen} : typeOf(tokens_[index], *literals), "-");
  }
  size_t getLine() const override { return 0; }
  size_t getCharPositionInLine() override { return 0; }
  antlr4::CharStream* getInputStream() override { return nullptr; }
  std::string getSourceName() override { return {}; }
  antlr4::TokenFactory<antlr4::CommonToken>* getTokenFactory() override { return nullptr; }

  const std::unordered_map<std::string, size_t>* literals = nullptr;
  size_t given = 0;

 private:
  const std::vector<Token>& tokens_;
  std::vector<bool> opensQuery_;
};

}  // namespace

/// ANTLR's parser. It stops at the first fault, and before its recursion could overflow the stack.
class Tree::Machine : antlr4::tree::ParseTreeListener {
 public:
  explicit Machine(const std::vector<Token>& tokens)
      : tokens_(tokens), feed_(tokens), stream_(&feed_), parser_(&stream_) {
    feed_.literals = &literalTypes(parser_.getVocabulary());
    parser_.removeErrorListeners();
    parser_.addParseListener(this);
    parser_.setErrorHandler(std::make_shared<Strategy>(*this));
    parser_.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
        antlr4::atn::PredictionMode::SLL);
  }

  template <typename Context>
  Context* run(Context* (Sql::*rule)()) {
    // All parsers share the generated automaton and its caches, which ANTLR 4.9 does not fully guard.
    static std::mutex automaton;
    const std::lock_guard lock(automaton);
    return (parser_.*rule)();
  }

 private:
  struct Strategy : antlr4::DefaultErrorStrategy {
    explicit Strategy(Machine& owner) : machine(owner) {}
    void sync(antlr4::Parser*) override {}
    void reportError(antlr4::Parser*, const antlr4::RecognitionException&) override { machine.fail(); }
    antlr4::Token* recoverInline(antlr4::Parser*) override { machine.fail(); }
    Machine& machine;
  };

  [[noreturn]] void fail() {
    SyntaxFault fault{tokens_, feed_.given - 1};
    const Token& token = tokens_[fault.index];
    const auto& atn = parser_.getATN();
    const antlr4::misc::IntervalSet& names = atn.nextTokens(atn.ruleToStartState[Sql::RuleName]);
    fault.isReserved = token.kind == Kind::Word && !names.contains(stream_.get(fault.index)->getType());
    if (stream_.index() == fault.index) fault.expected = expectedLiterals();
    refuse(fault);
  }

  /// Only at the outermost level of a stream statement, or inside its clauses: in a query, the parser has by
  /// now passed over much that was also allowed.
  std::vector<std::string> expectedLiterals() {
    const Node* node = parser_.getContext();
    if (node->getRuleIndex() == Sql::RuleStreamStatement || node->getRuleIndex() == Sql::RuleDeclaration)
      return {};
    std::vector<std::string> literals;
    for (const ssize_t type : parser_.getExpectedTokens().toList()) {
      const std::string quoted = type < 0 ? "" : parser_.getVocabulary().getLiteralName(type);
      if (!quoted.empty()) literals.push_back(quoted.substr(1, quoted.size() - 2));
    }
    if (literals.size() > kMostExpectedShown || literals == std::vector<std::string>{")"}) literals.clear();
    return literals;
  }

  void enterEveryRule(Node*) override {
    if (++depth_ > kDeepestRule) refuseDepth(tokens_[feed_.given - 1].span());
  }
  void exitEveryRule(Node*) override { --depth_; }
  void visitTerminal(antlr4::tree::TerminalNode*) override {}
  void visitErrorNode(antlr4::tree::ErrorNode*) override {}

  const std::vector<Token>& tokens_;
  Feed feed_;
  antlr4::BufferedTokenStream stream_;
  Sql parser_;
  size_t depth_ = 0;
};

Tree::Tree(std::string_view sql) : sql_(sql) {
  if (sql.size() > kLongestStatement) {
    throw Refusal(
        Diagnostic{.message = fmt::format("the statement is too long: {} bytes, and the limit is {}",
                                          sql.size(), kLongestStatement),
                   .hint = "keep a long list of values in a table, and join it",
                   .sqlState = "54000"});
  }
  if (const size_t bad = findInvalidByte(sql); bad != std::string_view::npos) {
    refuseByte({bad, bad + 1}, sql[bad], "save the script as UTF-8");
  }
  tokens_ = scanAll(sql);
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (tokens_[i].kind == Kind::Unterminated || tokens_[i].kind == Kind::JunkNumber) refuse({tokens_, i});
  }
  machine_ = std::make_unique<Machine>(tokens_);
}

Tree::~Tree() = default;

Sql::StreamStatementContext* Tree::streamStatement() {
  return machine_->run(&Sql::streamStatement);
}
Sql::DeclarationContext* Tree::declaration() {
  return machine_->run(&Sql::declaration);
}
Sql::StandaloneQueryContext* Tree::standaloneQuery() {
  return machine_->run(&Sql::standaloneQuery);
}
Sql::StandaloneExprContext* Tree::standaloneExpr() {
  return machine_->run(&Sql::standaloneExpr);
}

Identifier Tree::identifier(const Node* name) const {
  return {nameOf(first(name)), span(name)};
}

std::vector<Identifier> Tree::identifiers(Sql::NameListContext* list) const {
  std::vector<Identifier> all;
  if (list != nullptr) {
    for (const Node* name : list->name()) all.push_back(identifier(name));
  }
  return all;
}

QualifiedName Tree::qualifiedName(const Node* node) const {
  const size_t last = node->stop->getTokenIndex();
  const size_t dots = (last - node->start->getTokenIndex()) / 2;
  if (dots > 1) {
    refuseSyntax(span(node),
                 fmt::format("improper qualified name (too many dotted names): {}", text(span(node))),
                 "write schema.name, without the database");
  }
  return {dots == 0 ? "" : nameOf(first(node)), nameOf(tokens_[last]), span(node)};
}

std::string Tree::constant(Sql::ConstantContext* constant) const {
  if (constant->number != nullptr)
    return (constant->minus != nullptr ? "-" : "") + numberOf(token(constant->number));
  return constant->string() != nullptr ? stringOf(first(constant)) : nameOf(first(constant));
}

std::vector<Option> Tree::options(Sql::OptionListContext* list) const {
  std::vector<Option> all;
  for (Sql::OptionContext* option : list->option()) {
    Option& made = all.emplace_back(Option{.name = nameOf(first(option)), .span = span(option)});
    if (const Node* second = option->label(1)) made.name += "." + nameOf(first(second));
    if (option->value != nullptr) made.value = constant(option->value);
  }
  return all;
}

void refuseDepth(Span span) {
  throw Refusal(Diagnostic{
      .message = fmt::format("the statement is nested too deeply: the limit is {} levels", kDeepestNesting),
      .span = span,
      .hint = "each operator, join or UNION of a chain is a level: "
              "group them in parentheses, or split the stream",
      .sqlState = "54001"});
}

}  // namespace domino::frontend
