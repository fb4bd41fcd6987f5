#include "frontend/set_statement.h"

#include "frontend/parse/scanner.h"
#include "frontend/parse/spelling.h"

namespace domino::frontend {

std::optional<std::string> settingOf(std::string_view statement, std::string_view name) {
  const std::vector<Token> tokens = scanAll(statement);
  if (!tokens[0].isAny({"set", "reset"})) return std::nullopt;
  size_t i = tokens[1].isAny({"session", "local"}) ? 2 : 1;
  std::string named;
  for (; tokens[i].kind != Token::Kind::End && !tokens[i].isAny({"=", "to"}); ++i)
    named += lowerCase(tokens[i].text);
  if (named != name) return std::nullopt;
  if (i + 2 >= tokens.size() || tokens[i + 1].is("default")) return "";
  return tokens[i + 1].kind == Token::Kind::String ? stringOf(tokens[i + 1]) : lowerCase(tokens[i + 1].text);
}

std::optional<std::vector<std::string>> searchPathOf(std::string_view statement) {
  const std::optional<std::string> first = settingOf(statement, "search_path");
  if (!first) return std::nullopt;
  std::vector<std::string> schemas;
  const std::vector<Token> tokens = scanAll(statement);
  for (size_t i = 1; i < tokens.size() && !first->empty(); ++i) {
    if (!tokens[i - 1].isAny({"=", "to", ","})) continue;
    if (tokens[i].kind == Token::Kind::String) schemas.push_back(stringOf(tokens[i]));
    if (tokens[i].isName()) schemas.push_back(nameOf(tokens[i]));
  }
  return schemas;
}

}  // namespace domino::frontend
