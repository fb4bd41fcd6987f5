#include "kernel/number/input.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "kernel/number/decimal.h"
#include "kernel/number/integers.h"
#include "kernel/text/utf8.h"

namespace domino::kernel::input {

namespace {

constexpr std::string_view kSpaces = " \t\n\r\v\f";

std::string quote(std::string_view text) {
  return '"' + std::string(text) + '"';
}

Status invalid(Context& context, std::string_view type, std::string_view text) {
  return context.fail("22P02", "invalid input syntax for type " + std::string(type) + ": " + quote(text));
}

/// Takes the parts of a number from the left. Spaces around the whole are dropped.
class Scanner {
 public:
  Scanner(Syntax syntax, std::string_view text)
      : rest_(trimSpaces(text)), extended_(syntax == Syntax::Since16) {}

  std::string_view rest() const { return rest_; }
  void skipSpaces() { rest_ = trimSpaces(rest_); }

  bool take(char lower) {
    if (rest_.empty() || text::asciiLower(rest_.front()) != lower) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// True for a minus.
  bool takeSign() { return !take('+') && take('-'); }

  int takeBase() {
    if (!extended_ || rest_.size() < 2 || rest_[0] != '0') return 10;
    const char letter = text::asciiLower(rest_[1]);
    const int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    if (base != 10) rest_.remove_prefix(2);
    return base;
  }

  /// Appends a run of digits, and counts them. An underscore stands before a digit, and after one or a base.
  size_t takeDigits(int base, std::string& digits) {
    for (size_t count = 0;; ++count) {
      const size_t next = extended_ && rest_.starts_with('_') && (count > 0 || base != 10) ? 1 : 0;
      if (next >= rest_.size() || digitValue(rest_[next]) >= base) return count;
      digits += rest_[next];
      rest_.remove_prefix(next + 1);
    }
  }

  /// 16 if it is no digit.
  static int digitValue(char digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    digit = text::asciiLower(digit);
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : 16;
  }

 private:
  std::string_view rest_;
  bool extended_;
};

template <typename T>
Status readInteger(Context& context, Syntax syntax, std::string_view text, T& result) {
  const auto outOfRange = [&] {
    return context.fail(
        "22003", "value " + quote(text) + " is out of range for type " + std::string(integers::kName<T>));
  };
  Scanner scanner(syntax, text);
  const bool negative = scanner.takeSign();
  const int base = scanner.takeBase();
  std::string digits;
  scanner.takeDigits(base, digits);

  // Text that is both too large and malformed gets the error that the server notices first.
  constexpr uint64_t kLimit = uint64_t{1} << std::numeric_limits<T>::digits;
  uint64_t magnitude = 0;
  for (const char digit : digits) {
    if (magnitude > kLimit / base) return outOfRange();
    magnitude = magnitude * base + Scanner::digitValue(digit);
  }
  if (syntax != Syntax::Since16 && magnitude > kLimit) return outOfRange();
  if (digits.empty() || !scanner.rest().empty()) return invalid(context, integers::kName<T>, text);
  return __builtin_mul_overflow(magnitude, negative ? -1 : 1, &result) ? outOfRange() : Status::Ok;
}

/// The server reads floats with the C library, and so takes whatever that does.
template <typename T>
Status readFloat(Context& context, Syntax syntax, std::string_view text, T& result) {
  constexpr bool kIsReal = std::is_same_v<T, float>;
  const std::string type = kIsReal ? "real" : "double precision";
  static const locale_t kPlainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string number(trimSpaces(text));
  char* end = nullptr;
  errno = 0;
  if constexpr (kIsReal) {
    result = strtof_l(number.c_str(), &end, kPlainLocale);
  } else {
    result = strtod_l(number.c_str(), &end, kPlainLocale);
  }
  const std::string_view taken(number.c_str(), end);
  if (errno == ERANGE && (result == 0 || std::isinf(result))) {
    const std::string_view shown = kIsReal && syntax != Syntax::Since16 ? text : taken;
    return context.fail("22003", quote(shown) + " is out of range for type " + type);
  }
  return taken.empty() || taken.size() != number.size() ? invalid(context, type, text) : Status::Ok;
}

/// Past this an exponent is out of range, even for zero.
constexpr int64_t kLargestExponent = std::numeric_limits<int32_t>::max() / 2;

/// Absent if it has no digits. Its magnitude stops just past kLargestExponent.
std::optional<int64_t> takeExponent(Scanner& scanner, Syntax syntax) {
  if (syntax == Syntax::Before16) scanner.skipSpaces();
  const bool negative = scanner.takeSign();
  std::string digits;
  if (scanner.takeDigits(10, digits) == 0) return std::nullopt;
  int64_t exponent = 0;
  for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), kLargestExponent + 1);
  return negative ? -exponent : exponent;
}

Status makeNumeric(Context& context, bool negative, const std::string& digits, int base, int64_t scale,
                   Numeric& result) {
  if (scale > numeric::kMaxScale) return numeric::overflow(context);
  int64_t small = 0;
  const bool isSmall =
      std::from_chars(digits.data(), digits.data() + digits.size(), small, base).ec == std::errc();
  if (isSmall && (scale >= 0 || small == 0)) {
    result = {{negative ? -small : small}, static_cast<int32_t>(std::max<int64_t>(scale, 0)), 0};
    return Status::Ok;
  }
  if (-scale >= numeric::kMaxIntegerDigits) return numeric::overflow(context);
  const BigInteger magnitude = BigInteger::fromDigits(digits, base);
  return numeric::pack(context, {negative ? -magnitude : magnitude, static_cast<int32_t>(scale)}, result);
}

}  // namespace

std::string_view trimSpaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

bool equalsIgnoringCase(std::string_view text, std::string_view lower) {
  return std::equal(text.begin(), text.end(), lower.begin(), lower.end(),
                    [](char a, char b) { return text::asciiLower(a) == b; });
}

Status read(Context& context, Syntax, std::string_view text, bool& result) {
  constexpr std::pair<std::string_view, bool> kWords[] = {{"true", true}, {"false", false}, {"yes", true},
                                                          {"no", false},  {"on", true},     {"off", false},
                                                          {"1", true},    {"0", false}};
  // Any beginning of a word will do, if no other word has it.
  const std::string_view given = trimSpaces(text);
  int matches = 0;
  for (const auto& [word, value] : kWords) {
    if (!equalsIgnoringCase(given, word.substr(0, given.size()))) continue;
    result = value;
    ++matches;
  }
  return matches == 1 ? Status::Ok : invalid(context, "boolean", text);
}

Status read(Context& context, Syntax syntax, std::string_view text, int16_t& result) {
  return readInteger(context, syntax, text, result);
}

Status read(Context& context, Syntax syntax, std::string_view text, int32_t& result) {
  return readInteger(context, syntax, text, result);
}

Status read(Context& context, Syntax syntax, std::string_view text, int64_t& result) {
  return readInteger(context, syntax, text, result);
}

Status read(Context& context, Syntax syntax, std::string_view text, float& result) {
  return readFloat(context, syntax, text, result);
}

Status read(Context& context, Syntax syntax, std::string_view text, double& result) {
  return readFloat(context, syntax, text, result);
}

Status read(Context& context, Syntax syntax, std::string_view text, Numeric& result) {
  Scanner scanner(syntax, text);
  if (equalsIgnoringCase(scanner.rest(), "nan")) {
    result = numeric::special(numeric::Kind::NaN);
    return Status::Ok;
  }
  const bool negative = scanner.takeSign();
  if (equalsIgnoringCase(scanner.rest(), "inf") || equalsIgnoringCase(scanner.rest(), "infinity")) {
    result = numeric::special(negative ? numeric::Kind::NegativeInfinity : numeric::Kind::Infinity);
    return Status::Ok;
  }
  const int base = scanner.takeBase();
  std::string digits;
  scanner.takeDigits(base, digits);
  int64_t scale =
      base == 10 && scanner.take('.') ? static_cast<int64_t>(scanner.takeDigits(base, digits)) : 0;
  if (digits.empty()) return invalid(context, "numeric", text);
  if (base == 10 && scanner.take('e')) {
    const std::optional<int64_t> exponent = takeExponent(scanner, syntax);
    if (!exponent) return invalid(context, "numeric", text);
    if (std::abs(*exponent) > kLargestExponent - (syntax != Syntax::Since16))
      return numeric::overflow(context);
    scale -= *exponent;
  }
  if (!scanner.rest().empty()) return invalid(context, "numeric", text);
  return makeNumeric(context, negative, digits, base, scale, result);
}

}  // namespace domino::kernel::input
