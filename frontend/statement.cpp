#include "frontend/statement.h"

#include <fmt/format.h>

#include <set>

#include "frontend/parse/builder.h"
#include "frontend/parse/spelling.h"
#include "frontend/parse/storage.h"
#include "frontend/script.h"
#include "kernel/type.h"

namespace domino::frontend {
namespace {

bool isOurs(const Option& option) {
  return option.name == "dialect" || option.name == "on_error" || option.name == "paused" ||
         option.name == "clock" || option.name == "on_purge" || option.name == "stream_group";
}

[[noreturn]] void refuseOption(const Option& option, std::string message, std::string hint) {
  throw Refusal(Diagnostic{
      .message = std::move(message), .span = option.span, .hint = std::move(hint), .sqlState = "22023"});
}

void requireValue(const Option& option, std::string_view one, std::string_view other) {
  if (option.value == one || option.value == other) return;
  refuseOption(option,
               fmt::format("invalid value for option \"{}\": \"{}\"", option.name, option.value.value_or("")),
               fmt::format("the values are {} and {}", one, other));
}

void requireGroupName(const Option& option) {
  if (option.value && !option.value->empty() && option.value->size() <= kernel::kLongestName) return;
  refuseOption(option, "invalid value for option \"stream_group\"",
               fmt::format("give a name of up to {} bytes, or none", kernel::kLongestName));
}

/// Refuses an option that is given twice, and gives ours their one spelling.
void checkOptions(std::vector<Option>& options) {
  std::set<std::string> seen;
  for (Option& option : options) {
    if (!seen.insert(option.name).second) {
      refuseOption(option, fmt::format("parameter \"{}\" specified more than once", option.name),
                   "remove one of them");
    }
    if (option.name == "stream_group") {
      requireGroupName(option);
      continue;
    }
    if (isOurs(option) && option.value) option.value = lowerCase(*option.value);
    if (option.name == "dialect") requireValue(option, "standard", "extended");
    if (option.name == "on_error") requireValue(option, "fail", "skip");
    if (option.name == "on_purge") requireValue(option, "retract", "keep");
    if (option.name == "paused") {
      const std::string value = option.value.value_or("true");
      if (std::set<std::string>{"true", "t", "on", "yes", "1"}.contains(value)) option.value = "true";
      if (std::set<std::string>{"false", "f", "off", "no", "0"}.contains(value)) option.value = "false";
      requireValue(option, "true", "false");
    }
  }
}

void dropYMatrixStorage(CreateStream& stream) {
  const bool foreignMethod = isYMatrixMethod(stream.accessMethod);
  if (foreignMethod) stream.notices.push_back(methodNotice(std::exchange(stream.accessMethod, {})));
  std::vector<std::string> dropped;
  std::erase_if(stream.options, [&](const Option& option) {
    const bool drop =
        foreignMethod ? !isOurs(option) && !isHeapOption(option.name) : isYMatrixOption(option.name);
    if (drop) dropped.push_back(option.name);
    return drop;
  });
  if (!dropped.empty()) stream.notices.push_back(optionsNotice(dropped));
}

/// The text of tokens `first` to `last`, less those omitted. A comment becomes a space.
std::string spell(const Tree& tree, size_t first, size_t last, const std::set<size_t>& omitted = {}) {
  std::string text;
  for (size_t i = first; i <= last; ++i) {
    const Token& token = tree.tokens()[i];
    if (i > first && !omitted.contains(i - 1)) {
      const std::string_view gap = tree.text({tree.tokens()[i - 1].end(), token.offset});
      text += gap.find_first_of("-/") == std::string_view::npos ? gap : " ";
    }
    if (!omitted.contains(i)) text += token.text;
  }
  return text;
}

void addClause(const Tree& tree, Sql::StreamClauseContext* clause, CreateStream& stream) {
  if (clause->primaryKey != nullptr) stream.primaryKey = tree.identifiers(clause->primaryKey);
  if (clause->distribution != nullptr) stream.distributedBy = tree.identifiers(clause->distribution);
  if (clause->method != nullptr) stream.accessMethod = tree.identifier(clause->method).text;
  if (clause->storageOrder != nullptr) stream.notices.push_back(clauseNotice("ORDER BY"));
  if (auto* list = clause->optionList()) stream.options = tree.options(list);
  if (auto* data = clause->dataClause()) stream.withData = data->no == nullptr;
  if (clause->strategy != nullptr) {
    if (!tree.first(clause->strategy).isAny({"range", "list", "hash"})) {
      refuseSyntax(
          tree.span(clause->strategy),
          fmt::format("unrecognized partitioning strategy \"{}\"", tree.identifier(clause->strategy).text),
          "write RANGE, LIST or HASH");
    }
    stream.partitionBy = spell(tree, clause->strategy->start->getTokenIndex(), clause->stop->getTokenIndex());
  }
}

CreateStream createStream(const Tree& tree, Sql::CreateStreamContext* node) {
  Builder builder(tree);
  CreateStream stream{.name = tree.qualifiedName(node->qualifiedName()),
                      .ifNotExists = node->ifNotExists() != nullptr,
                      .orReplace = node->orReplace != nullptr,
                      .discardHistory = node->discard != nullptr,
                      .columns = tree.identifiers(node->nameList()),
                      .query = builder.query(node->query())};
  if (stream.orReplace && stream.ifNotExists) {
    refuseSyntax(tree.span(node->ifNotExists()), "IF NOT EXISTS cannot be used with OR REPLACE",
                 "remove one of them");
  }
  if (stream.discardHistory && !stream.orReplace)
    refuseSyntax(stream.name.span, "DISCARD HISTORY needs OR REPLACE", "write CREATE OR REPLACE STREAM");
  stream.plainQuery = spell(tree, node->query()->start->getTokenIndex(), node->query()->stop->getTokenIndex(),
                            builder.streamingTokens());
  std::set<std::string> seen;
  if (auto* data = node->dataClause()) {
    stream.withData = data->no == nullptr;
    seen.insert("WITH DATA");
  }
  for (Sql::StreamClauseContext* clause : node->streamClause()) {
    const std::string kind =
        clause->dataClause() != nullptr ? "WITH DATA" : upperCase(tree.first(clause).text);
    if (!seen.insert(kind).second) {
      refuseSyntax(tree.span(clause), fmt::format("multiple {} clauses not allowed", kind),
                   "remove one of them");
    }
    addClause(tree, clause, stream);
  }
  checkOptions(stream.options);
  dropYMatrixStorage(stream);
  return stream;
}

AlterStream alterStream(const Tree& tree, Sql::AlterStreamContext* node) {
  using enum AlterStream::Action;
  AlterStream alter{tree.qualifiedName(node->qualifiedName()), node->pause != nullptr ? Pause : Resume};
  if (const Tree::Node* name = node->name()) {
    alter.action = Rename;
    alter.newName = tree.identifier(name).text;
  } else if (auto* list = node->optionList()) {
    alter.action = Set;
    alter.options = tree.options(list);
    checkOptions(alter.options);
  }
  return alter;
}

}  // namespace

StreamStatement parseStreamStatement(std::string_view sql) {
  if (const std::optional<Diagnostic> stray = findStrayBytes(sql)) throw Refusal(*stray);
  Tree tree(sql);
  Sql::StreamStatementContext* statement = tree.streamStatement();
  if (auto* create = statement->createStream()) return createStream(tree, create);
  if (auto* alter = statement->alterStream()) return alterStream(tree, alter);
  if (auto* drop = statement->dropStream()) {
    return DropStream{tree.qualifiedName(drop->qualifiedName()), drop->ifExists != nullptr,
                      drop->keep != nullptr, drop->cascade != nullptr};
  }
  if (auto* refresh = statement->refreshStream()) {
    return RefreshStream{tree.qualifiedName(refresh->qualifiedName()), refresh->discard != nullptr};
  }
  return ExplainStream{tree.qualifiedName(statement->explainStream()->qualifiedName())};
}

std::string withConformingStrings(std::string_view sql) {
  std::string conforming;
  size_t copied = 0;
  Scanner scanner(sql, 0, /*conforms=*/false);
  for (Token token = scanner.next(); token.kind != Token::Kind::End; token = scanner.next()) {
    if (!token.text.starts_with('\'') || token.text.find('\\') == std::string_view::npos) continue;
    conforming.append(sql.substr(copied, token.offset - copied)).append(" E");
    copied = token.offset;
  }
  return conforming.append(sql.substr(copied));
}

ParsedQuery parseQuery(std::string_view sql) {
  const std::string ended = std::string(sql) + "\n)";
  Tree tree(ended);
  Builder builder(tree);
  ast::SelectPtr query = builder.query(tree.standaloneQuery()->query());
  return {std::move(query), builder.deepest()};
}

ast::ExprPtr parseExpression(std::string_view sql) {
  // The parser rejects a qualified call that is the very end of its input.
  const std::string enclosed = "(" + std::string(sql) + ")";
  Tree tree(enclosed);
  Sql::ExprContext* expr = tree.standaloneExpr()->expr();
  return Builder(tree).expr(expr);
}

}  // namespace domino::frontend
