// What YMatrix has and PostgreSQL lacks, in statements other than those for streams.
#include <algorithm>

#include "frontend/parse/scanner.h"
#include "frontend/parse/spelling.h"
#include "frontend/parse/storage.h"
#include "frontend/replacements.h"
#include "frontend/script.h"

namespace domino::frontend {
namespace {

const std::map<std::string, std::string> kSettings{{"default_version", "2"}, {"internal_modify", "off"}};

class Translator {
 public:
  explicit Translator(std::string_view statement) : statement_(statement), tokens_(scanAll(statement)) {}

  Translation run() {
    if (createsTable()) translateStorage();
    for (size_t i = 1; i < tokens_.size(); ++i) translateName(i);
    return {withReplacements(statement_, edits_), std::move(notices_), std::move(distribution_)};
  }

 private:
  const Token& at(size_t i) const { return tokens_[std::min(i, tokens_.size() - 1)]; }
  bool isEnd(size_t i) const { return at(i).kind == Token::Kind::End; }

  size_t afterGroup(size_t i) const {
    for (size_t depth = 0; !isEnd(i); ++i) {
      if (at(i).is("(")) ++depth;
      if (at(i).is(")") && --depth == 0) return i + 1;
    }
    return i;
  }

  /// Turns tokens into spaces, so that the server's error positions still hold.
  void blank(size_t first, size_t after) {
    const size_t begin = at(first).offset;
    const size_t end = at(after - 1).end();
    edits_[begin] = {end, std::string(end - begin, ' ')};
  }

  void translateName(size_t i) {
    const Token& token = at(i);
    const Token& before = at(i - 1);
    const auto replace = [&](std::string text) { edits_[token.offset] = {token.end(), std::move(text)}; };
    if (token.is("mx_stream") && before.isAny({"from", "join", ",", "table"}) && !at(i + 1).is(".") &&
        !at(0).isAny({"create", "drop", "alter"})) {
      replace("domino.mx_stream");
    }
    for (const auto& [setting, initial] : kSettings) {
      if (token.is("mx_stream_" + setting) && i == 1 && before.is("show")) {
        // The server does not know a setting of ours until it is set.
        edits_[before.offset] = {token.end(), "SELECT coalesce(nullif(current_setting('domino." + setting +
                                                  "', true), ''), '" + initial + "') AS mx_stream_" +
                                                  setting};
      } else if (token.is("mx_stream_" + setting) && before.isAny({"set", "reset", "local", "session"})) {
        replace("domino." + setting);
      } else if (token.text == "'mx_stream_" + setting + "'" && i > 1 &&
                 at(i - 2).isAny({"set_config", "current_setting"})) {
        replace("'domino." + setting + "'");
      }
    }
  }

  bool createsTable() const {
    size_t i = 1;
    while (at(i).isAny({"global", "local", "temp", "temporary", "unlogged"})) ++i;
    return at(0).is("create") && at(i).is("table");
  }

  void translateStorage() {
    bool inQuery = false;
    for (size_t i = 0; !isEnd(i);) {
      size_t next = at(i).is("(") ? afterGroup(i) : i + 1;
      inQuery = inQuery || at(i).is("as");
      if (at(i).is("distributed") && at(i + 1).isAny({"by", "randomly", "replicated", "masteronly"})) {
        next = at(i + 1).is("by") ? afterGroup(i + 2) : i + 2;
        translateDistribution(i, next);
      } else if (!inQuery && at(i).is("order") && at(i + 1).is("by") && at(i + 2).is("(")) {
        next = afterGroup(i + 2);
        drop(i, next, clauseNotice("ORDER BY"));
      } else if (!inQuery && at(i).is("using") && at(i + 1).kind == Token::Kind::Word &&
                 isYMatrixMethod(lowerCase(at(i + 1).text))) {
        drop(i, i + 2, methodNotice(lowerCase(at(i + 1).text)));
      } else if (!inQuery && at(i).is("with") && at(i + 1).is("(")) {
        next = afterGroup(i + 1);
        translateOptions(i, next);
      } else if (!inQuery && at(i).is("(")) {
        translateColumns(i, next);
      }
      i = next;
    }
  }

  void translateDistribution(size_t first, size_t after) {
    if (!at(first + 1).isAny({"by", "replicated"}) || !at(1).is("table"))
      return drop(first, after, clauseNotice("DISTRIBUTED"));
    blank(first, after);
    const size_t name = at(2).is("if") && at(3).is("not") ? 5 : 2;
    size_t last = name;
    while (at(last + 1).is(".")) last += 2;
    distribution_ = {std::string(statement_.substr(at(name).offset, at(last).end() - at(name).offset)),
                     std::string(at(first + 1).is("by") ? at(first + 3).text : ""),
                     clauseNotice("DISTRIBUTED")};
  }

  void translateColumns(size_t open, size_t after) {
    for (size_t i = open + 1; i < after; i = at(i).is("(") ? afterGroup(i) : i + 1) {
      const Token& before = at(i - 1);
      const bool followsType = before.isAny({")", "]"}) ||
                               (before.kind == Token::Kind::Word && !before.isAny({"default", "references"}));
      if (followsType && at(i).is("encoding") && at(i + 1).is("("))
        drop(i, afterGroup(i + 1), clauseNotice("ENCODING"));
    }
  }

  void drop(size_t first, size_t after, std::string notice) {
    blank(first, after);
    notices_.push_back(std::move(notice));
  }

  void translateOptions(size_t with, size_t after) {
    std::vector<std::string> dropped;
    bool keepsAny = false;
    for (size_t first = with + 2; first < after - 1;) {
      size_t end = first;
      while (end < after - 1 && !at(end).is(",")) ++end;
      const std::string name = lowerCase(at(first).text);
      const bool isForeign = isYMatrixOption(name);
      if (isForeign) dropped.push_back(name);
      if (isForeign) blank(first, end);
      if (first > with + 2 && (isForeign || !keepsAny)) blank(first - 1, first);
      keepsAny = keepsAny || !isForeign;
      first = end + 1;
    }
    if (dropped.empty()) return;
    if (!keepsAny) blank(with, after);
    notices_.push_back(optionsNotice(dropped));
  }

  std::string_view statement_;
  std::vector<Token> tokens_;
  Replacements edits_;
  std::vector<std::string> notices_;
  std::optional<Translation::Distribution> distribution_;
};

}  // namespace

Translation translateYMatrix(std::string_view statement) {
  return Translator(statement).run();
}

}  // namespace domino::frontend
