#include "frontend/parse/syntax_error.h"

#include <fmt/format.h>

#include "frontend/parse/spelling.h"
#include "kernel/text/utf8.h"

namespace domino::frontend {
namespace {

using Kind = Token::Kind;
constexpr int64_t kLongestQuotation = 40;
constexpr std::string_view kWrapInFunction = "put it in an IMMUTABLE SQL function, and call that";

[[noreturn]] void refuseConstruct(Span span, std::string_view construct) {
  refuseFeature(span, fmt::format("a stream cannot use {}", construct), std::string(kWrapInFunction));
}

[[noreturn]] void refuseUnterminated(const Token& token) {
  const char opening = token.text[token.text.find_first_of("/$\"'")];
  const std::string_view what = opening == '/'   ? "/* comment"
                                : opening == '$' ? "dollar-quoted string"
                                : opening == '"' ? "quoted identifier"
                                                 : "quoted string";
  refuseSyntax(token.span(), fmt::format("unterminated {}", what), "it starts here, and nothing closes it");
}

class Explainer {
 public:
  explicit Explainer(const SyntaxFault& fault) : fault_(fault), token_(fault.tokens[fault.index]) {
    for (size_t i = 0; i < fault.index; ++i) {
      if (fault.tokens[i].is("(")) open_.push_back(i);
      if (fault.tokens[i].is(")") && !open_.empty()) open_.pop_back();
    }
  }

  /// Valid SQL that the grammar leaves out gets its name, and no syntax error.
  void refuseKnownConstruct() const {
    for (const size_t parenthesis : open_) {
      if (parenthesis == 0) continue;
      const Token& function = fault_.tokens[parenthesis - 1];
      refuseJsonOrXmlSyntax(function);
      if (function.isAny({"json", "json_object"})) refuseConstruct(function.span(), upperCase(function.text));
    }
    if (token_.isAny({"json", "document"}) &&
        (before().is("is") || (before().is("not") && before(2).is("is")))) {
      refuseConstruct(token_.span(), "IS " + upperCase(token_.text));
    }
  }

  std::string hint() const {
    if (fault_.index < 2 && !fault_.tokens.front().is("create")) {
      return "a stream statement is CREATE, DROP, ALTER, REFRESH or EXPLAIN STREAM";
    }
    if (before().is(";")) return "give one statement at a time";
    if (token_.is("create") && fault_.index > 1) return "is a semicolon missing before this statement?";
    if (open_.empty() && before().is("as") && token_.isAny({"select", "with"})) {
      return "the query stands in parentheses: CREATE STREAM name AS (SELECT ...)";
    }
    if (token_.is("$")) return "a stream takes no parameters: write the value itself";
    if (token_.is("`")) return "a name is quoted with double quotes";
    if (before().is(",") &&
        (token_.isAny({")", "from", "where", "group", "order"}) || token_.kind == Kind::End)) {
      return "remove the comma before it";
    }
    if (!open_.empty() && (token_.kind == Kind::End || token_.isAny({";", "primary"}))) {
      return "a closing parenthesis is missing";
    }
    if (open_.empty() && token_.is(")")) return "this parenthesis closes nothing";
    if (before().is("streaming") && token_.is("(")) {
      return "STREAMING stands before a table: move it inside the subquery";
    }
    if (!fault_.expected.empty()) return expectation();
    if (before().isName() && before(2).is("streaming") && token_.isName()) {
      return "the modes are STREAMING ALL, INSERT, UPDATE and DELETE";
    }
    if (fault_.isReserved &&
        (before().isAny({",", "(", "select", "as", "by", "stream", "streaming", "table"}))) {
      return fmt::format("{} is a reserved word: as a name, write \"{}\"", upperCase(token_.text),
                         lowerCase(token_.text));
    }
    if (before().kind == Kind::Operator ||
        before().isAny({"and", "or", "not", "where", "on", "when", "then"})) {
      return fmt::format("an expression must follow {}", upperCase(before().text));
    }
    return "look just before it for a missing comma, operator or keyword, or a misspelt one";
  }

 private:
  const Token& before(size_t distance = 1) const {
    return fault_.index < distance ? fault_.tokens.back() : fault_.tokens[fault_.index - distance];
  }

  std::string expectation() const {
    std::string list;
    for (const std::string& each : fault_.expected) {
      if (!list.empty()) list += &each == &fault_.expected.back() ? " or " : ", ";
      list += upperCase(each) == each ? fmt::format("\"{}\"", each) : upperCase(each);
    }
    return "expected " + list;
  }

  const SyntaxFault& fault_;
  const Token& token_;
  std::vector<size_t> open_;  ///< The parentheses around the fault.
};

}  // namespace

void refuse(const SyntaxFault& fault) {
  const Token& token = fault.tokens[fault.index];
  if (token.kind == Kind::Unterminated) refuseUnterminated(token);
  const std::string_view quoted =
      kernel::text::prefix(token.text.substr(0, token.text.find_first_of("\r\n")), kLongestQuotation);
  if (token.kind == Kind::JunkNumber) {
    refuseSyntax(token.span(), fmt::format("trailing junk after numeric literal at or near \"{}\"", quoted),
                 "put a space after the number, or double quotes around a name that starts with a digit");
  }
  const Explainer explainer(fault);
  explainer.refuseKnownConstruct();
  refuseSyntax(token.span(),
               token.kind == Kind::End ? "syntax error at end of input"
                                       : fmt::format("syntax error at or near \"{}\"", quoted),
               explainer.hint());
}

void refuseJsonOrXmlSyntax(const Token& function) {
  if (function.isAny({"json_array", "json_arrayagg", "json_exists", "json_objectagg", "json_query",
                      "json_scalar", "json_serialize", "json_table", "json_value", "xmlconcat", "xmlelement",
                      "xmlexists", "xmlforest", "xmlparse", "xmlpi", "xmlroot", "xmlserialize",
                      "xmltable"})) {
    refuseConstruct(function.span(), upperCase(function.text));
  }
}

}  // namespace domino::frontend
