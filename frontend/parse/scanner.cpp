#include "frontend/parse/scanner.h"

#include <algorithm>

#include "frontend/parse/spelling.h"
#include "kernel/text/utf8.h"

namespace domino::frontend {
namespace {

using kernel::text::asciiLower;
using Kind = Token::Kind;
constexpr size_t npos = std::string_view::npos;

bool isOneOf(char c, std::string_view set) {
  return set.find(c) != npos;
}
bool isSpace(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
bool isDigit(char c) {
  return c >= '0' && c <= '9';
}
bool isLetter(char c) {
  return (asciiLower(c) >= 'a' && asciiLower(c) <= 'z') || c == '_' || (c & 0x80) != 0;
}
bool isOperatorCharacter(char c) {
  return isOneOf(c, "+-*/<>=~!@#%^&|`?");
}

}  // namespace

bool Token::is(std::string_view spelling) const {
  return (kind == Kind::Word || kind == Kind::Operator || kind == Kind::Symbol) &&
         std::ranges::equal(text, spelling, {}, asciiLower);
}

bool Token::isAny(std::initializer_list<std::string_view> spellings) const {
  return std::ranges::any_of(spellings, [&](std::string_view spelling) { return is(spelling); });
}

Scanner::Scanner(std::string_view source, size_t from, bool conforms)
    : source_(source), position_(from), lastEnd_(from), conforms_(conforms) {}

bool Scanner::startsAt(size_t position, std::string_view text) const {
  return position <= source_.size() && source_.substr(position).starts_with(text);
}

size_t Scanner::lineEnd(size_t position) const {
  return std::min(source_.find_first_of("\r\n", position), source_.size());
}

Token Scanner::next() {
  while (position_ < source_.size()) {
    const size_t begin = position_;
    if (isSpace(at(begin))) {
      ++position_;
    } else if (startsAt(begin, kByteOrderMark)) {
      // Files that were joined have one each.
      position_ += kByteOrderMark.size();
    } else if (startsAt(begin, "--")) {
      position_ = lineEnd(begin);
    } else if (startsAt(begin, "/*")) {
      if (!skipBlockComment()) return {Kind::Unterminated, source_.substr(begin), begin};
    } else {
      const Kind kind = scan();
      lastEnd_ = position_;
      return {kind, source_.substr(begin, position_ - begin), begin};
    }
  }
  return {Kind::End, {}, lastEnd_};
}

bool Scanner::skipBlockComment() {
  size_t depth = 0;
  while (position_ < source_.size()) {
    if (startsAt(position_, "/*")) {
      ++depth;
      position_ += 2;
    } else if (startsAt(position_, "*/")) {
      position_ += 2;
      if (--depth == 0) return true;
    } else {
      ++position_;
    }
  }
  return false;
}

Kind Scanner::scan() {
  const char first = asciiLower(at(position_));
  const char second = at(position_ + 1);
  if (first == '\'') return scanQuoted(Kind::String, !conforms_);
  if (first == '"') return scanQuoted(Kind::QuotedName, false);
  if (second == '\'' && isOneOf(first, "enbx")) {
    ++position_;
    return scanQuoted(isOneOf(first, "bx") ? Kind::BitString : Kind::String, first == 'e');
  }
  if (first == 'u' && second == '&' && isOneOf(at(position_ + 2), "'\"")) return scanUnicodeQuoted();
  if (first == '$') return scanDollar();
  if (isDigit(first) || (first == '.' && isDigit(second))) return scanNumber();
  if (isLetter(first)) {
    while (isLetter(at(position_)) || isDigit(at(position_)) || at(position_) == '$') ++position_;
    return Kind::Word;
  }
  if (isOperatorCharacter(first)) {
    scanOperator();
    return Kind::Operator;
  }
  position_ += first == ':' && isOneOf(second, ":=") ? 2 : 1;
  return Kind::Symbol;
}

Kind Scanner::scanQuoted(Kind kind, bool backslashes) {
  const char quote = source_[position_++];
  while (position_ < source_.size()) {
    const char c = source_[position_++];
    if ((backslashes && c == '\\') || (c == quote && at(position_) == quote)) {
      ++position_;
    } else if (c == quote) {
      const size_t resumed = quote == '"' ? npos : findContinuation(source_, position_);
      if (resumed == npos) return kind;
      position_ = resumed + 1;
    }
  }
  position_ = source_.size();
  return Kind::Unterminated;
}

Kind Scanner::scanUnicodeQuoted() {
  position_ += 2;
  const Kind kind = scanQuoted(at(position_) == '"' ? Kind::QuotedName : Kind::String, false);
  const auto pastSpace = [&](size_t position) {
    while (isSpace(at(position))) ++position;
    return position;
  };
  constexpr std::string_view kKeyword = "uescape";
  const size_t keyword = pastSpace(position_);
  if (std::ranges::equal(source_.substr(keyword, kKeyword.size()), kKeyword, {}, asciiLower)) {
    const size_t quote = pastSpace(keyword + kKeyword.size());
    if (at(quote) == '\'' && at(quote + 2) == '\'') position_ = quote + 3;
  }
  return kind;
}

Kind Scanner::scanDollar() {
  size_t tagEnd = position_ + 1;
  if (isLetter(at(tagEnd))) {
    while (isLetter(at(tagEnd)) || isDigit(at(tagEnd))) ++tagEnd;
  }
  if (at(tagEnd) != '$') {
    ++position_;
    return Kind::Symbol;
  }
  const std::string_view delimiter = source_.substr(position_, tagEnd + 1 - position_);
  const size_t closing = source_.find(delimiter, tagEnd + 1);
  position_ = closing == npos ? source_.size() : closing + delimiter.size();
  return closing == npos ? Kind::Unterminated : Kind::String;
}

/// Single underscores may stand between digits, and after the prefix of a base.
bool Scanner::scanDigits(int base) {
  const size_t begin = position_;
  while (true) {
    const bool underscore = at(position_) == '_' && (position_ > begin || base != 10);
    if (digitValue(at(position_ + underscore)) >= base) return position_ > begin;
    position_ += 1 + underscore;
  }
}

Kind Scanner::scanNumber() {
  Kind kind = Kind::Integer;
  if (const int base = baseOf(source_.substr(position_, 2)); base != 10) {
    position_ += 2;
    if (!scanDigits(base)) kind = Kind::JunkNumber;
  } else {
    const bool isParameter = position_ > 0 && at(position_ - 1) == '$' && isDigit(at(position_));
    scanDigits(10);
    if (!isParameter && at(position_) == '.' && at(position_ + 1) != '.') {
      kind = Kind::Decimal;
      ++position_;
      scanDigits(10);
    }
    if (asciiLower(at(position_)) == 'e') {
      position_ += isOneOf(at(position_ + 1), "+-") ? 2 : 1;
      kind = scanDigits(10) ? Kind::Decimal : Kind::JunkNumber;
    }
  }
  for (; isLetter(at(position_)) || isDigit(at(position_)); ++position_) kind = Kind::JunkNumber;
  return kind;
}

/// An operator stops before a comment. It ends in + or - only if it has a character that the SQL standard's
/// operators lack, so that `a<-1` compares with -1.
void Scanner::scanOperator() {
  const size_t begin = position_++;
  if (begin < signsEnd_) return;
  while (isOperatorCharacter(at(position_)) && !startsAt(position_, "--") && !startsAt(position_, "/*")) {
    ++position_;
  }
  if (source_.substr(begin, position_ - begin).find_first_of("~!@#%^&|`?") != npos) return;
  signsEnd_ = position_;
  while (position_ > begin + 1 && isOneOf(at(position_ - 1), "+-")) --position_;
}

std::vector<Token> scanAll(std::string_view source) {
  Scanner scanner(source);
  std::vector<Token> tokens;
  do {
    tokens.push_back(scanner.next());
  } while (tokens.back().kind != Kind::End);
  return tokens;
}

size_t findContinuation(std::string_view source, size_t position) {
  bool newLine = false;
  while (position < source.size()) {
    if (source.substr(position).starts_with("--")) {
      position = source.find_first_of("\r\n", position);
    } else if (isSpace(source[position])) {
      newLine = newLine || isOneOf(source[position], "\r\n");
      ++position;
    } else {
      return newLine && source[position] == '\'' ? position : npos;
    }
  }
  return npos;
}

}  // namespace domino::frontend
