#include "kernel/text/strings.h"

#include <algorithm>
#include <string>

#include "kernel/text/utf8.h"
#include "kernel/type.h"

namespace domino::kernel::text {

namespace {

/// A type modifier is the length plus this, and so is the size of a value in the server.
constexpr int32_t kHeaderSize = 4;
constexpr int64_t kLargestValue = 0x3FFF'FFFF - kHeaderSize;

char* put(char* out, Text text) {
  return std::copy(text.begin(), text.end(), out);
}

Status tooLarge(Context& context) {
  return context.fail("54000", "requested length too large");
}

Status negativeLength(Context& context) {
  return context.fail("22011", "negative substring length not allowed");
}

/// How many of the `count` places from `start` on are not before the first.
int64_t countFromFirst(int64_t start, int64_t count) {
  return std::max<int64_t>(0, start + count - std::max<int64_t>(start, 1));
}

size_t countOccurrences(Text text, Text wanted) {
  size_t count = 0;
  for (size_t at = text.find(wanted); at != Text::npos; at = text.find(wanted, at + wanted.size())) ++count;
  return count;
}

Status pad(Context& context, Text text, int64_t width, Text fill, bool onLeft, Text& result) {
  text = prefix(text, width);
  const int64_t missing = fill.empty() ? 0 : std::max<int64_t>(0, width - countCharacters(text));
  if ((countCharacters(text) + missing) * int64_t{kLongestCharacter} > kLargestValue)
    return tooLarge(context);
  result = text;
  if (missing == 0) return Status::Ok;
  const int64_t copies = missing / countCharacters(fill);
  const Text remainder = prefix(fill, missing % countCharacters(fill));
  const size_t size = text.size() + copies * fill.size() + remainder.size();
  char* out = context.arena.allocate(size);
  result = {out, size};
  if (!onLeft) out = put(out, text);
  for (int64_t i = 0; i < copies; ++i) out = put(out, fill);
  out = put(out, remainder);
  if (onLeft) put(out, text);
  return Status::Ok;
}

Status limitLength(Context& context, Text text, int32_t typmod, bool isExplicit, Text type, Text& result) {
  result = typmod < kHeaderSize ? text : prefix(text, typmod - kHeaderSize);
  if (isExplicit || withoutPadding(text).size() <= result.size()) return Status::Ok;
  return context.fail("22001", "value too long for type " + std::string(type) + "(" +
                                   std::to_string(typmod - kHeaderSize) + ")");
}

}  // namespace

Text concatenate(Context& context, Text a, Text b) {
  char* out = context.arena.allocate(a.size() + b.size());
  put(put(out, a), b);
  return {out, a.size() + b.size()};
}

int32_t length(Text text) {
  return static_cast<int32_t>(countCharacters(text));
}

int32_t paddedLength(Text text) {
  return length(withoutPadding(text));
}

int32_t octetLength(Text text) {
  return static_cast<int32_t>(text.size());
}

Status substring(Context& context, Text text, int32_t start, int32_t count, Text& result) {
  if (count < 0) return negativeLength(context);
  result = prefix(substringFrom(text, start), countFromFirst(start, count));
  return Status::Ok;
}

Text substringFrom(Text text, int32_t start) {
  return skip(text, int64_t{start} - 1);
}

Status subbytes(Context& context, Text bytes, int32_t start, int32_t count, Text& result) {
  if (count < 0) return negativeLength(context);
  result = subbytesFrom(bytes, start).substr(0, countFromFirst(start, count));
  return Status::Ok;
}

Text subbytesFrom(Text bytes, int32_t start) {
  return bytes.substr(std::min<size_t>(std::max(start, 1) - 1, bytes.size()));
}

Text left(Text text, int32_t count) {
  return prefix(text, count < 0 ? countCharacters(text) + count : count);
}

Text right(Text text, int32_t count) {
  return skip(text, count < 0 ? -int64_t{count} : countCharacters(text) - count);
}

// No character's bytes occur inside or across others, so searching for bytes finds whole characters.
Text trimLeft(Text text, Text characters) {
  while (!text.empty() && characters.find(prefix(text, 1)) != Text::npos) takeCharacter(text);
  return text;
}

Text trimRight(Text text, Text characters) {
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && isContinuation(text[last])) --last;
    if (characters.find(text.substr(last)) == Text::npos) break;
    text = text.substr(0, last);
  }
  return text;
}

Text trim(Text text, Text characters) {
  return trimRight(trimLeft(text, characters), characters);
}

Status padLeft(Context& context, Text text, int32_t width, Text fill, Text& result) {
  return pad(context, text, width, fill, true, result);
}

Status padRight(Context& context, Text text, int32_t width, Text fill, Text& result) {
  return pad(context, text, width, fill, false, result);
}

int32_t position(Text text, Text wanted) {
  const size_t at = text.find(wanted);
  return at == Text::npos ? 0 : length(text.substr(0, at)) + 1;
}

bool startsWith(Text text, Text start) {
  return text.starts_with(start);
}

Text replace(Context& context, Text text, Text from, Text to) {
  const size_t count = from.empty() ? 0 : countOccurrences(text, from);
  if (count == 0) return text;
  const size_t size = text.size() - count * from.size() + count * to.size();
  char* const start = context.arena.allocate(size);
  char* out = start;
  for (size_t i = 0; i < count; ++i) {
    const size_t at = text.find(from);
    out = put(put(out, text.substr(0, at)), to);
    text.remove_prefix(at + from.size());
  }
  put(out, text);
  return {start, size};
}

Status splitPart(Context& context, Text text, Text separator, int32_t field, Text& result) {
  if (field == 0) return context.fail("22023", "field position must not be zero");
  result = text.substr(0, 0);
  if (separator.empty()) {
    if (field == 1 || field == -1) result = text;
    return Status::Ok;
  }
  int64_t before =
      field > 0 ? field - 1 : static_cast<int64_t>(countOccurrences(text, separator)) + 1 + field;
  for (; before > 0; --before) {
    const size_t at = text.find(separator);
    if (at == Text::npos) return Status::Ok;
    text.remove_prefix(at + separator.size());
  }
  if (before == 0) result = text.substr(0, text.find(separator));
  return Status::Ok;
}

Text translate(Context& context, Text text, Text from, Text to) {
  char* const start = context.arena.allocate(text.size() * (isAscii(to) ? 1 : kLongestCharacter));
  char* out = start;
  while (!text.empty()) {
    const Text character = takeCharacter(text);
    const int32_t place = position(from, character);
    out = put(out, place == 0 ? character : prefix(skip(to, place - 1), 1));
  }
  return {start, static_cast<size_t>(out - start)};
}

Status repeat(Context& context, Text text, int32_t count, Text& result) {
  const size_t size = text.size() * std::max(count, 0);
  if (size > kLargestValue) return tooLarge(context);
  char* const start = context.arena.allocate(size);
  for (char* out = start; out != start + size;) out = put(out, text);
  result = {start, size};
  return Status::Ok;
}

Text reverse(Context& context, Text text) {
  char* const start = context.arena.allocate(text.size());
  for (Text rest = text; !rest.empty();) {
    const Text character = takeCharacter(rest);
    put(start + rest.size(), character);
  }
  return {start, text.size()};
}

int32_t firstCodePoint(Text text) {
  return text.empty() ? 0 : static_cast<int32_t>(decode(prefix(text, 1)));
}

Status fromCodePoint(Context& context, int32_t code, Text& result) {
  if (code < 0) return context.fail("22023", "character number must be positive");
  if (code == 0) return context.fail("54000", "null character not permitted");
  if (code > 0x10FFFF) {
    return context.fail("54000", "requested character too large for encoding: " + std::to_string(code));
  }
  if (code >= 0xD800 && code <= 0xDFFF) {
    return context.fail("54000", "requested character not valid for encoding: " + std::to_string(code));
  }
  char* out = context.arena.allocate(kLongestCharacter);
  result = {out, static_cast<size_t>(encode(code, out) - out)};
  return Status::Ok;
}

Status toVarchar(Context& context, Text text, int32_t typmod, bool isExplicit, Text& result) {
  return limitLength(context, text, typmod, isExplicit, "character varying", result);
}

Status toBpchar(Context& context, Text text, int32_t typmod, bool isExplicit, Text& result) {
  const Status status = limitLength(context, text, typmod, isExplicit, "character", result);
  if (status != Status::Ok || typmod < kHeaderSize) return status;
  return padRight(context, result, typmod - kHeaderSize, " ", result);
}

Text toName(Text text) {
  size_t end = std::min(text.size(), kLongestName);
  while (end > 0 && end < text.size() && isContinuation(text[end])) --end;
  return text.substr(0, end);
}

}  // namespace domino::kernel::text
