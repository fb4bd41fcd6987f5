// PostgreSQL's lexical rules.
#pragma once

#include <string_view>
#include <vector>

#include "frontend/diagnostic.h"

namespace domino::frontend {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Token {
  enum class Kind {
    Word,  ///< A keyword or a name.
    QuotedName,
    String,  ///< In any of its forms, with its continuations and UESCAPE.
    BitString,
    Integer,
    Decimal,
    Operator,
    Symbol,        ///< `::`, `:=`, or any other one character.
    JunkNumber,    ///< As `12abc`.
    Unterminated,  ///< A string, name or comment that runs to the end of the text.
    End
  };

  /// Whether this is the keyword (given in lower case), operator or symbol.
  bool is(std::string_view spelling) const;
  bool isAny(std::initializer_list<std::string_view> spellings) const;
  bool isName() const { return kind == Kind::Word || kind == Kind::QuotedName; }
  size_t end() const { return offset + text.size(); }
  Span span() const { return {offset, end()}; }

  Kind kind;
  std::string_view text;
  size_t offset;
};

/// Skips space, comments and a leading byte-order mark. It accepts any bytes, in linear time.
class Scanner {
 public:
  /// `conforms` is the setting standard_conforming_strings.
  explicit Scanner(std::string_view source, size_t from = 0, bool conforms = true);

  /// End comes again and again, placed just after the last token.
  Token next();

 private:
  char at(size_t position) const { return position < source_.size() ? source_[position] : '\0'; }
  bool startsAt(size_t position, std::string_view text) const;
  size_t lineEnd(size_t position) const;
  bool skipBlockComment();
  Token::Kind scan();
  Token::Kind scanQuoted(Token::Kind kind, bool backslashes);
  Token::Kind scanUnicodeQuoted();
  Token::Kind scanDollar();
  Token::Kind scanNumber();
  bool scanDigits(int base);
  void scanOperator();

  std::string_view source_;
  size_t position_;
  size_t lastEnd_;
  bool conforms_;
  size_t signsEnd_ = 0;  ///< Up to here lie the + and - that were split from the end of an operator.
};

/// Every token, and then End.
std::vector<Token> scanAll(std::string_view source);

/// Where the quote stands that carries on a string closed just before `position`; npos if none does.
size_t findContinuation(std::string_view source, size_t position);

}  // namespace domino::frontend
