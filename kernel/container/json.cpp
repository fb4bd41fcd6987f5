#include "kernel/container/json.h"

#include <algorithm>
#include <charconv>

#include "kernel/number/integers.h"
#include "kernel/text/utf8.h"

namespace domino::kernel {

namespace {

/// The characters that are written as a backslash and a letter, and those letters.
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
constexpr std::string_view kEscapeLetters = "\"\\bfnrt";
constexpr size_t kSeparatorSize = 2;

/// The position after the string that opens at `start`.
size_t endOfString(std::string_view text, size_t start) {
  size_t position = start + 1;
  while (position < text.size() && text[position] != '"') position += text[position] == '\\' ? 2 : 1;
  return std::min(position + 1, text.size());
}

/// The size of the value with which `text` begins.
size_t sizeOfValue(std::string_view text) {
  if (text.starts_with('"')) return endOfString(text, 0);
  size_t position = 0;
  for (int64_t depth = 0; position < text.size() && (depth > 0 || text[position] != ',');) {
    const char byte = text[position];
    depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
    position = byte == '"' ? endOfString(text, position) : position + 1;
  }
  return position;
}

std::string_view unescape(Arena& arena, std::string_view escaped) {
  if (escaped.find('\\') == std::string_view::npos) return escaped;
  char* const start = arena.allocate(escaped.size());
  char* out = start;
  for (size_t i = 0; i < escaped.size(); ++i) {
    if (escaped[i] != '\\') {
      *out++ = escaped[i];
    } else if (escaped[++i] != 'u') {
      *out++ = kEscaped[kEscapeLetters.find(escaped[i])];
    } else {
      unsigned code = 0;
      std::from_chars(escaped.data() + i + 1, escaped.data() + i + 5, code, 16);
      out = text::encode(code, out);
      i += 4;
    }
  }
  return {start, static_cast<size_t>(out - start)};
}

std::string_view withoutTrailingZeros(std::string_view number) {
  if (number.find('.') == std::string_view::npos) return number;
  const size_t last = number.find_last_not_of('0');
  return number.substr(0, number[last] == '.' ? last : last + 1);
}

int compareNumbers(std::string_view a, std::string_view b) {
  const bool negative = a.starts_with('-');
  if (negative != b.starts_with('-')) return negative ? -1 : 1;
  if (negative) std::swap(a, b);
  const auto wholeDigits = [](std::string_view number) {
    return static_cast<int64_t>(std::min(number.find('.'), number.size()));
  };
  if (const int order = integers::compare(wholeDigits(a), wholeDigits(b))) return order;
  return withoutTrailingZeros(a).compare(withoutTrailingZeros(b));
}

int compareValues(Arena& arena, const text::Collator& collator, Json a, Json b) {
  if (a.printed() == b.printed()) return 0;
  if (a.kind() != b.kind()) return a.kind() < b.kind() ? -1 : 1;
  if (a.kind() == Json::Kind::String) return collator.compare(*a.toText(arena), *b.toText(arena));
  if (a.kind() == Json::Kind::Number) return compareNumbers(a.printed(), b.printed());
  if (a.isScalar()) return a.printed().compare(b.printed());
  if (const int order = integers::compare(a.size(), b.size())) return order;
  for (JsonCursor left(a), right(b); left.advance() && right.advance();) {
    if (const int order = compareValues(arena, collator, left.key(), right.key())) return order;
    if (const int order = compareValues(arena, collator, left.value(), right.value())) return order;
  }
  return 0;
}

}  // namespace

Json::Kind Json::kind() const {
  switch (printed_.front()) {
    case 'n':
      return Kind::Null;
    case '"':
      return Kind::String;
    case 't':
    case 'f':
      return Kind::Boolean;
    case '[':
      return Kind::Array;
    case '{':
      return Kind::Object;
    default:
      return Kind::Number;
  }
}

int64_t Json::size() const {
  int64_t count = 0;
  for (JsonCursor cursor(*this); cursor.advance();) ++count;
  return count;
}

Bytes Json::toJsonb(Arena& arena) const {
  char* out = arena.allocate(printed_.size() + 1);
  out[0] = kFormatVersion;
  printed_.copy(out + 1, printed_.size());
  return {out, printed_.size() + 1};
}

std::optional<std::string_view> Json::toText(Arena& arena) const {
  if (kind() == Kind::Null) return std::nullopt;
  return kind() == Kind::String ? unescape(arena, printed_.substr(1, printed_.size() - 2)) : printed_;
}

JsonCursor::JsonCursor(Json container)
    : rest_(container.printed().substr(1, container.printed().size() - 2)),
      isObject_(container.kind() == Json::Kind::Object) {}

bool JsonCursor::advance() {
  if (rest_.empty()) return false;
  if (isObject_) key_ = take();
  value_ = take();
  return true;
}

Json JsonCursor::take() {
  const std::string_view printed = rest_.substr(0, sizeOfValue(rest_));
  rest_.remove_prefix(std::min(printed.size() + kSeparatorSize, rest_.size()));
  return Json(printed);
}

void appendJsonString(std::string& printed, std::string_view text) {
  printed += '"';
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) >= ' ' && byte != '"' && byte != '\\') {
      printed += byte;
    } else if (const size_t index = kEscaped.find(byte); index != std::string_view::npos) {
      printed += {'\\', kEscapeLetters[index]};
    } else {
      printed += {'\\', 'u', '0', '0', "01"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
  }
  printed += '"';
}

bool equalScalars(Json a, Json b) {
  if (a.kind() != Json::Kind::Number || b.kind() != Json::Kind::Number) return a.printed() == b.printed();
  return withoutTrailingZeros(a.printed()) == withoutTrailingZeros(b.printed());
}

std::string_view jsonKey(Arena& arena, Json value) {
  const std::string_view printed = value.printed();
  if (printed.find('.') == std::string_view::npos) return printed;
  char* const start = arena.allocate(printed.size());
  char* out = start;
  for (size_t position = 0, end = 0; position < printed.size(); position = end) {
    const char first = printed[position];
    end = first == '"'   ? endOfString(printed, position)
          : first == '.' ? std::min(printed.find_first_of(",]}", position), printed.size())
                         : position + 1;
    std::string_view piece = printed.substr(position, end - position);
    if (first == '.') piece = withoutTrailingZeros(piece);
    out = std::copy(piece.begin(), piece.end(), out);
  }
  return {start, static_cast<size_t>(out - start)};
}

int compareJson(Arena& arena, const text::Collator& collator, Json a, Json b) {
  // At the top, the server holds a scalar as an array of one, and so sorts the empty array before it.
  if (a.printed() == "[]" && b.isScalar()) return -1;
  if (b.printed() == "[]" && a.isScalar()) return 1;
  return compareValues(arena, collator, a, b);
}

}  // namespace domino::kernel
