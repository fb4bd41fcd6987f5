#include "frontend/parse/spelling.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/text/utf8.h"
#include "kernel/type.h"

namespace domino::frontend {
namespace {

namespace text = kernel::text;
constexpr size_t npos = std::string_view::npos;
/// Converting a number from another base takes quadratic time.
constexpr size_t kLongestNonDecimal = 1000;

/// The text inside the token's quotes, its pieces joined. Backslash escapes stay as written.
std::string unquote(std::string_view token, bool backslashes) {
  size_t position = token.find_first_of("'\"");
  const char quote = token[position++];
  std::string out;
  while (true) {
    const char c = token[position++];
    if (backslashes && c == '\\') {
      out += c;
      out += token[position++];
    } else if (c != quote) {
      out += c;
    } else if (position < token.size() && token[position] == quote) {
      out += token[position++];
    } else if (const size_t resumed = findContinuation(token, position); resumed != npos) {
      position = resumed + 1;
    } else {
      return out;
    }
  }
}

/// Reads the escapes of E'' and U&'' text.
class Unescaper {
 public:
  Unescaper(std::string_view escaped, Span span) : rest_(escaped), span_(span) {}

  std::string backslashes() {
    while (!rest_.empty()) {
      if (!take('\\')) {
        put(takeAny());
      } else if (take('u')) {
        putCode(takeHex(4));
      } else if (take('U')) {
        putCode(takeHex(8));
      } else if (startsWithDigit(8)) {
        put(static_cast<char>(takeDigits(8, 3)));
      } else if (take('x')) {
        put(startsWithDigit(16) ? static_cast<char>(takeDigits(16, 2)) : 'x');
      } else {
        const char c = takeAny();
        const size_t control = std::string_view("bfnrtv").find(c);
        put(control == npos ? c : "\b\f\n\r\t\v"[control]);
      }
    }
    return finish();
  }

  std::string unicode(char escape) {
    if (digitValue(escape) < 16 || std::string_view("+'\" \t\r\n\f").find(escape) != npos) {
      refuseSyntax(span_, "invalid Unicode escape character");
    }
    while (!rest_.empty()) {
      if (!take(escape)) {
        put(takeAny());
      } else if (take(escape)) {
        put(escape);
      } else {
        putCode(takeHex(take('+') ? 6 : 4));
      }
    }
    return finish();
  }

 private:
  char takeAny() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool startsWithDigit(int base) const { return !rest_.empty() && digitValue(rest_.front()) < base; }

  char32_t takeDigits(int base, size_t most) {
    char32_t value = 0;
    for (; most > 0 && startsWithDigit(base); --most) value = value * base + digitValue(takeAny());
    return value;
  }

  char32_t takeHex(size_t count) {
    const size_t before = rest_.size();
    const char32_t value = takeDigits(16, count);
    if (before - rest_.size() < count) {
      refuseSyntax(span_, "invalid Unicode escape",
                   fmt::format("this escape takes {} hexadecimal digits", count));
    }
    return value;
  }

  void requireSurrogates(bool paired) const {
    if (!paired) refuseSyntax(span_, "invalid Unicode surrogate pair");
  }

  void put(char byte) {
    requireSurrogates(highSurrogate_ == 0);
    out_ += byte;
  }

  void putCode(char32_t code) {
    if (code == 0 || code > 0x10FFFF) refuseSyntax(span_, "invalid Unicode escape value");
    const bool low = code >= 0xDC00 && code <= 0xDFFF;
    requireSurrogates(low == (highSurrogate_ != 0));
    if (low) code = 0x10000 + ((highSurrogate_ & 0x3FF) << 10) + (code & 0x3FF);
    highSurrogate_ = code >= 0xD800 && code <= 0xDBFF ? code : 0;
    char bytes[text::kLongestCharacter];
    if (highSurrogate_ == 0) out_.append(bytes, text::encode(code, bytes));
  }

  std::string finish() {
    requireSurrogates(highSurrogate_ == 0);
    if (const size_t bad = findInvalidByte(out_); bad != npos) refuseByte(span_, out_[bad], {});
    return std::move(out_);
  }

  std::string_view rest_;
  Span span_;
  std::string out_;
  char32_t highSurrogate_ = 0;
};

std::string quotedText(const Token& token) {
  const std::string_view written = token.text;
  const char prefix = text::asciiLower(written.front());
  std::string inner = unquote(written, prefix == 'e');
  if (prefix == 'e') return Unescaper(inner, token.span()).backslashes();
  if (prefix != 'u') return inner;
  // A token ends in UESCAPE 'c' if, without those last three bytes, it scans as a string and that keyword.
  Scanner shortened(written.substr(0, written.size() - 3));
  shortened.next();
  const char escape = shortened.next().is("uescape") ? written[written.size() - 2] : '\\';
  return Unescaper(inner, token.span()).unicode(escape);
}

}  // namespace

std::string nameOf(const Token& token) {
  std::string name = token.kind == Token::Kind::Word ? lowerCase(token.text) : quotedText(token);
  if (name.empty())
    refuseSyntax(token.span(), "zero-length delimited identifier", "an empty string is written ''");
  if (name.size() > kernel::kLongestName) {
    size_t length = kernel::kLongestName;
    while (length > 0 && text::isContinuation(name[length])) --length;
    name.resize(length);
  }
  return name;
}

std::string stringOf(const Token& token) {
  if (token.text.front() != '$') return quotedText(token);
  const size_t delimiter = token.text.find('$', 1) + 1;
  return std::string(token.text.substr(delimiter, token.text.size() - 2 * delimiter));
}

std::string numberOf(const Token& token) {
  std::string digits(token.text);
  std::erase(digits, '_');
  const int base = baseOf(digits);
  if (base == 10) return digits;
  if (digits.size() > kLongestNonDecimal)
    refuseSyntax(token.span(), "this number is too long", "write it in decimal");
  std::string reversed = "0";
  for (const char digit : std::string_view(digits).substr(2)) {
    int carry = digitValue(digit);
    for (char& place : reversed) {
      carry += (place - '0') * base;
      place = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
    for (; carry > 0; carry /= 10) reversed += static_cast<char>('0' + carry % 10);
  }
  return {reversed.rbegin(), reversed.rend()};
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), text::asciiLower);
  return lower;
}

std::string upperCase(std::string_view text) {
  std::string upper(text);
  std::ranges::transform(upper, upper.begin(), text::asciiUpper);
  return upper;
}

int digitValue(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  c = text::asciiLower(c);
  return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

int baseOf(std::string_view number) {
  const std::string prefix = lowerCase(number.substr(0, 2));
  return prefix == "0x" ? 16 : prefix == "0o" ? 8 : prefix == "0b" ? 2 : 10;
}

size_t validCharacterLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead == 0 ? 0 : 1;
  const size_t length = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
  if (length == 0 || length > text.size()) return 0;
  if (!std::ranges::all_of(text.substr(1, length - 1), text::isContinuation)) return 0;
  constexpr char32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const char32_t code = text::decode(text.substr(0, length));
  return code < kLeast[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : length;
}

size_t findInvalidByte(std::string_view text) {
  for (size_t position = 0; position < text.size();) {
    const size_t length = validCharacterLength(text.substr(position));
    if (length == 0) return position;
    position += length;
  }
  return npos;
}

void refuseByte(Span span, char byte, std::string hint) {
  throw Refusal(Diagnostic{.message = fmt::format("invalid byte sequence for encoding \"UTF8\": 0x{:02x}",
                                                  static_cast<uint8_t>(byte)),
                           .span = span,
                           .hint = std::move(hint),
                           .sqlState = "22021"});
}

void refuseSyntax(Span span, std::string message, std::string hint) {
  throw Refusal(
      Diagnostic{.message = std::move(message), .span = span, .hint = std::move(hint), .sqlState = "42601"});
}

void refuseFeature(Span span, std::string message, std::string hint) {
  throw Refusal(Diagnostic{.message = std::move(message), .span = span, .hint = std::move(hint)});
}

}  // namespace domino::frontend
