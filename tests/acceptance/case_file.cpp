#include "tests/acceptance/case_file.h"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <utility>

namespace domino::testing {

namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kWithArgument[] = {"check",      "error",      "failed", "session", "nodes",
                                              "crash-node", "start-node", "flags",  "clock",   "await"};
constexpr std::string_view kAlone[] = {"restart", "stop", "start", "lose-data-dir", "crash-server"};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool isLetter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

/// The comment, quoted text, word or other character that the text starts with.
std::string_view firstToken(std::string_view text) {
  const auto through = [&](std::string_view closer, size_t from) {
    const size_t at = text.find(closer, from);
    return at == std::string_view::npos ? text : text.substr(0, at + closer.size());
  };
  if (text.empty()) return text;
  if (text.starts_with("--")) return text.substr(0, text.find('\n'));
  if (text.starts_with("/*")) return through("*/", 2);
  size_t end = 1;
  const bool escapes = text.starts_with("E'") || text.starts_with("e'");
  if (const char quote = text[escapes ? 1 : 0]; quote == '\'' || quote == '"') {
    for (end += escapes; end < text.size(); ++end) {
      if (text[end] == quote && text.substr(end + 1, 1) != std::string_view(&quote, 1)) break;
      if (text[end] == quote || (escapes && text[end] == '\\')) ++end;
    }
    return text.substr(0, end + 1);
  }
  if (text[0] != '$' && !isLetter(text[0])) return text.substr(0, 1);
  while (end < text.size() && isLetter(text[end])) ++end;
  if (text[0] == '$' && text.substr(end, 1) == "$") return through(text.substr(0, end + 1), end + 1);
  return text.substr(0, end);
}

std::optional<Step> directiveIn(std::string_view comment, int line) {
  const std::string_view text = trimmed(comment.substr(2));
  const std::string_view name = text.substr(0, text.find(' '));
  if (std::ranges::count(kWithArgument, name) == 0 && std::ranges::count(kAlone, text) == 0)
    return std::nullopt;
  return Step{line, std::string(name), std::string(trimmed(text.substr(name.size())))};
}

class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  /// Takes the next token, if it is this one in any letter case.
  bool accept(std::string_view word) {
    const std::string_view next = firstToken(trimmed(rest_));
    if (next.size() != word.size() || strncasecmp(next.data(), word.data(), word.size()) != 0) return false;
    rest_ = trimmed(rest_).substr(next.size());
    return true;
  }

  /// Space is a token too.
  std::string_view take() {
    const std::string_view token = firstToken(rest_);
    rest_.remove_prefix(token.size());
    return token;
  }

  std::string name() {
    rest_ = trimmed(rest_);
    const std::string first(take());
    return accept(".") ? first + "." + name() : first;
  }

  /// What precedes the parenthesis that closes an open one, without the words that only streams have.
  std::string enclosed() {
    std::string text;
    for (int depth = 1; !rest_.empty();) {
      if (accept("STREAMING")) {
        static_cast<void>(accept("ALL") || accept("INSERT") || accept("UPDATE") || accept("DELETE"));
        text += ' ';
      } else if (Words ahead = *this; ahead.acceptDataClause()) {
        *this = ahead;
      } else {
        const std::string_view token = take();
        depth += (token == "(") - (token == ")");
        if (depth == 0) break;
        text += token;
      }
    }
    return text;
  }

 private:
  bool acceptDataClause() {
    if (!accept("WITH")) return false;
    accept("NO");
    return accept("DATA") && trimmed(rest_).starts_with(')');
  }

  std::string_view rest_;
};

}  // namespace

std::vector<Step> readSteps(std::string_view script) {
  std::vector<Step> steps;
  std::string statement;
  for (int line = 1; !script.empty();) {
    const std::string_view token = firstToken(script);
    script.remove_prefix(token.size());
    if (token.starts_with("--")) {
      if (auto directive = directiveIn(token, line)) steps.push_back(std::move(*directive));
    } else if (token == ";") {
      steps.push_back({line, "", std::string(trimmed(std::exchange(statement, "")))});
    } else {
      statement += token.starts_with("/*") ? " " : token;
    }
    line += static_cast<int>(std::ranges::count(token, '\n'));
  }
  if (!trimmed(statement).empty()) throw std::runtime_error("the last statement has no semicolon");
  return steps;
}

std::optional<StreamChange> readStreamStatement(std::string_view statement) {
  Words words(statement);
  const bool creates = words.accept("CREATE");
  const bool replaces = creates && words.accept("OR") && words.accept("REPLACE");
  const bool drops = words.accept("DROP");
  const bool other = words.accept("ALTER") || words.accept("REFRESH") || words.accept("EXPLAIN");
  if (!(creates || drops || other) || !words.accept("STREAM")) return std::nullopt;
  if (words.accept("IF")) {
    words.accept("NOT");
    words.accept("EXISTS");
  }
  StreamChange change{.name = words.name()};
  change.replaces = replaces;
  if (creates) {
    const std::string columns = words.accept("(") ? "(" + words.enclosed() + ")" : "";
    words.accept("AS");
    words.accept("(");
    change.kind = StreamChange::Kind::Create;
    change.query = "SELECT * FROM (" + words.enclosed() + ") q " + columns;
  } else if (drops) {
    change.kind = StreamChange::Kind::Drop;
  } else if (words.accept("RENAME") && words.accept("TO")) {
    const std::string schema(firstToken(change.name));
    change.kind = StreamChange::Kind::Rename;
    change.newName = (schema == change.name ? "" : schema + ".") + words.name();
  }
  return change;
}

}  // namespace domino::testing
