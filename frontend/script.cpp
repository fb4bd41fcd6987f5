#include "frontend/script.h"

#include <algorithm>

#include "frontend/parse/scanner.h"
#include "frontend/parse/spelling.h"

namespace domino::frontend {
namespace {

using Kind = ScriptItem::Kind;

/// Tells where a statement ends, and what it is, from its tokens.
class Statement {
 public:
  bool isEmpty() const { return opening_.empty(); }
  /// A semicolon in parentheses, or in a routine's BEGIN ATOMIC, ends nothing.
  bool isNested() const { return parentheses_ > 0 || blocks_ > 0; }

  void add(const Token& token) {
    if (token.is("(")) ++parentheses_;
    if (token.is(")") && parentheses_ > 0) --parentheses_;
    if (parentheses_ == 0 && !isEmpty()) {
      if (last_.is("begin") && token.is("atomic") && opening_[0].is("create")) ++blocks_;
      if (blocks_ > 0 && token.is("case")) ++blocks_;
      if (blocks_ > 0 && token.is("end")) --blocks_;
      if (last_.is("from") && token.is("stdin") && opening_[0].is("copy")) readsInput_ = true;
    }
    if (opening_.size() < 4) opening_.push_back(token);
    last_ = token;
  }

  /// A stream statement holds no semicolon, so one that lacks a parenthesis does not swallow the next.
  bool isForStreams() const {
    const size_t noun = opening_.size() == 4 && opening_[1].is("or") && opening_[2].is("replace") ? 3 : 1;
    return opening_.size() > noun && opening_[noun].is("stream") &&
           opening_[0].isAny({"create", "drop", "alter", "refresh", "explain"});
  }

  ScriptItem item(std::string_view script) const {
    const size_t begin = opening_[0].offset;
    const Kind kind = readsInput_ ? Kind::CopyIn : Kind::Sql;
    return {isForStreams() ? Kind::Stream : kind,
            std::string(script.substr(begin, last_.end() - begin)),
            begin,
            {}};
  }

 private:
  std::vector<Token> opening_;
  Token last_{};
  size_t parentheses_ = 0;
  size_t blocks_ = 0;
  bool readsInput_ = false;
};

class Splitter {
 public:
  explicit Splitter(std::string_view script) : script_(script), scanner_(script) {
    for (Token token = scanner_.next(); token.kind != Token::Kind::End; token = scanner_.next()) {
      if (token.is("\\")) {
        endStatement();
        takeCommand(token.offset);
      } else if (token.is(";") && (!statement_.isNested() || statement_.isForStreams())) {
        if (endStatement() && items.back().kind == Kind::CopyIn) takeCopyData(token.end());
      } else {
        statement_.add(token);
      }
    }
    if (endStatement()) isOpen = true;
  }

  std::vector<ScriptItem> items;
  bool isOpen = false;

 private:
  size_t lineEnd(size_t position) const { return std::min(script_.find('\n', position), script_.size()); }

  std::string_view line(size_t position) const {
    const std::string_view text = script_.substr(position, lineEnd(position) - position);
    return text.substr(0, text.find_last_not_of(" \t\r") + 1);
  }

  bool endStatement() {
    if (statement_.isEmpty()) return false;
    items.push_back(statement_.item(script_));
    statement_ = {};
    return true;
  }

  void takeCommand(size_t position) {
    items.push_back({Kind::Backslash, std::string(line(position)), position, {}});
    scanner_ = Scanner(script_, lineEnd(position));
  }

  void takeCopyData(size_t afterStatement) {
    const auto nextLine = [this](size_t position) { return std::min(lineEnd(position) + 1, script_.size()); };
    const size_t begin = nextLine(afterStatement);
    size_t end = begin;
    while (end < script_.size() && line(end) != "\\.") end = nextLine(end);
    isOpen = end == script_.size();
    items.back().copyData = script_.substr(begin, end - begin);
    scanner_ = Scanner(script_, lineEnd(end));
  }

  std::string_view script_;
  Scanner scanner_;
  Statement statement_;
};

}  // namespace

std::vector<ScriptItem> splitScript(std::string_view script) {
  return Splitter(script).items;
}

std::optional<Diagnostic> findStrayBytes(std::string_view script) {
  if (const size_t zero = script.find('\0'); zero != std::string_view::npos)
    return Diagnostic{"",
                      "the script holds a zero byte, as one in UTF-16 does",
                      {zero, zero + 1},
                      "Save it as UTF-8.",
                      "42601"};
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  if (script.find('\x1b') == std::string_view::npos && script.find(kNoBreakSpace) == std::string_view::npos)
    return std::nullopt;
  for (const ScriptItem& item : splitScript(script)) {
    for (const Token& token : scanAll(item.text)) {
      const size_t at = item.offset + token.offset;
      if (token.is("\x1b"))
        return Diagnostic{"",
                          "the script holds terminal colour codes (ANSI escape sequences)",
                          {at, at + 1},
                          "Save it without colour, or strip them: sed 's/\\x1b\\[[0-9;]*[mK]//g'",
                          "42601"};
      // A name may have one, but the word that tells a statement's kind is no name.
      const size_t space =
          token.kind == Token::Kind::Word ? token.text.find(kNoBreakSpace) : std::string_view::npos;
      if (space != std::string_view::npos &&
          (token.offset == 0 || Scanner(token.text.substr(0, space)).next().is("stream")))
        return Diagnostic{"",
                          "the script holds a no-break space, which SQL does not take for a space",
                          {at + space, at + space + kNoBreakSpace.size()},
                          "Text from a web page often has them. Replace them with spaces.",
                          "42601"};
    }
  }
  return std::nullopt;
}

std::optional<ScriptItem> wrappedStatement(const ScriptItem& item) {
  const std::vector<Token> tokens = scanAll(item.text);
  if (tokens.size() < 8 || !tokens[0].isAny({"call", "select"}) || !tokens[1].is("domino") ||
      !tokens[2].is(".") || !tokens[3].isAny({"execute", "submit"}) || !tokens[4].is("(") ||
      tokens[5].kind != Token::Kind::String || !tokens[6].is(")")) {
    return std::nullopt;
  }
  std::vector<ScriptItem> inner = splitScript(stringOf(tokens[5]));
  if (inner.size() != 1 || inner[0].kind != Kind::Stream) return std::nullopt;
  // Places after an escape in the literal come out a little early.
  const std::string_view literal = tokens[5].text;
  const size_t opening = literal.front() == '$' ? literal.find('$', 1) : literal.find('\'');
  inner[0].offset += item.offset + tokens[5].offset + opening + 1;
  return inner[0];
}

bool isComplete(std::string_view typed) {
  return !Splitter(typed).isOpen;
}

}  // namespace domino::frontend
