#include "runtime/decoder/text_values.h"

#include <charconv>
#include <vector>

#include "kernel/endian.h"

namespace domino::decoder {

namespace {

using kernel::appendBigEndian;
using kernel::Oid;

struct Part {
  std::string text;
  std::string_view spelling;
};

/// Takes the text up to the first of `stops` that is not in quotes.
Part takePart(std::string_view& rest, std::string_view stops) {
  std::string text;
  bool isQuoted = false;
  size_t at = 0;
  for (; at < rest.size() && (isQuoted || stops.find(rest[at]) == std::string_view::npos); ++at) {
    const bool hasNext = at + 1 < rest.size();
    if (hasNext && (rest[at] == '\\' || (isQuoted && rest[at] == '"' && rest[at + 1] == '"'))) {
      text += rest[++at];
    } else if (rest[at] == '"') {
      isQuoted = !isQuoted;
    } else {
      text += rest[at];
    }
  }
  const Part part{std::move(text), rest.substr(0, at)};
  rest.remove_prefix(at);
  return part;
}

char takeCharacter(std::string_view& rest) {
  const char first = rest.empty() ? '\0' : rest.front();
  rest.remove_prefix(!rest.empty());
  return first;
}

/// Counted values, one after another.
class Parts {
 public:
  explicit Parts(const PartReader& readPart) : readPart_(readPart) {}

  void add(Oid type, std::string_view text) {
    const Wire wire = readPart_(type, text);
    isWhole_ &= wire.has_value();
    if (!wire) return;
    appendBigEndian(bytes, static_cast<int32_t>(wire->size()));
    bytes += *wire;
  }
  void addNull() { appendBigEndian<int32_t>(bytes, -1); }
  Wire after(const std::string& header) const { return isWhole_ ? Wire(header + bytes) : std::nullopt; }

  std::string bytes;

 private:
  const PartReader& readPart_;
  bool isWhole_ = true;
};

std::string words(const std::vector<int64_t>& numbers) {
  std::string bytes;
  for (const int64_t number : numbers) appendBigEndian(bytes, static_cast<int32_t>(number));
  return bytes;
}

}  // namespace

Wire readArray(std::string_view text, Oid element, char delimiter, const PartReader& readPart) {
  if (text == "{}") return words({0, 0, element});
  // Bounds other than 1 come first, as in [0:1][1:2]={...}.
  std::vector<int32_t> lowerBounds;
  for (; !text.empty() && text.front() != '{'; text.remove_prefix(1)) {
    if (text.front() == '[')
      std::from_chars(text.data() + 1, text.data() + text.size(), lowerBounds.emplace_back());
  }
  const std::string stops{delimiter, '}'};
  Parts elements(readPart);
  bool hasNull = false;
  std::vector<int32_t> lengths;
  for (size_t depth = 0; !text.empty();) {
    if (text.front() == '{') {
      lengths.resize(std::max(lengths.size(), ++depth));
      lengths[depth - 1] = 1;
    } else if (depth == 0) {
      return std::nullopt;
    } else if (text.front() == '}') {
      --depth;
    } else if (text.front() == delimiter) {
      ++lengths[depth - 1];
    } else {
      const Part part = takePart(text, stops);
      hasNull |= part.spelling == "NULL";
      part.spelling == "NULL" ? elements.addNull() : elements.add(element, part.text);
      continue;
    }
    text.remove_prefix(1);
  }
  lowerBounds.resize(lengths.size(), 1);
  std::string header = words({static_cast<int64_t>(lengths.size()), hasNull, element});
  for (size_t i = 0; i < lengths.size(); ++i) header += words({lengths[i], lowerBounds[i]});
  return elements.after(header);
}

Wire readComposite(std::string_view text, std::span<const Oid> fields, const PartReader& readPart) {
  Parts parts(readPart);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (takeCharacter(text) != (i == 0 ? '(' : ',')) return std::nullopt;
    const Part part = takePart(text, ",)");
    appendBigEndian(parts.bytes, fields[i]);
    part.spelling.empty() ? parts.addNull() : parts.add(fields[i], part.text);
  }
  if (text != (fields.empty() ? "()" : ")")) return std::nullopt;
  return parts.after(words({static_cast<int64_t>(fields.size())}));
}

Wire readRange(std::string_view text, Oid subtype, const PartReader& readPart) {
  enum Flag { Empty = 1, HasLower = 2, HasUpper = 4, NoLowerBound = 8, NoUpperBound = 16 };
  if (text == "empty") return std::string(1, Empty);
  Parts bounds(readPart);
  int flags = takeCharacter(text) == '[' ? HasLower : 0;
  for (const Flag unbounded : {NoLowerBound, NoUpperBound}) {
    const Part part = takePart(text, ",)]");
    if (part.spelling.empty()) flags |= unbounded;
    if (!part.spelling.empty()) bounds.add(subtype, part.text);
    if (takeCharacter(text) == ']') flags |= HasUpper;
  }
  return bounds.after(std::string(1, static_cast<char>(flags)));
}

Wire readMultirange(std::string_view text, Oid range, const PartReader& readPart) {
  Parts ranges(readPart);
  int64_t count = 0;
  for (; text.size() > 2; ++count) {
    takeCharacter(text);
    const char* begin = text.data();
    takePart(text, ")]");
    takeCharacter(text);
    ranges.add(range, {begin, text.data()});
  }
  return ranges.after(words({count}));
}

}  // namespace domino::decoder
