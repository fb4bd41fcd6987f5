// Prints values for people.
#include "kernel/container/array.h"
#include "kernel/container/record.h"
#include "kernel/endian.h"
#include "kernel/number/input.h"
#include "kernel/text/printer.h"
#include "kernel/text/utf8.h"
#include "kernel/time/calendar.h"
#include "kernel/wire.h"

namespace domino::kernel {

namespace {

constexpr size_t kLongestDescription = 200;

void append(std::string& text, const Type& type, Datum value);

void appendHex(std::string& text, std::string_view bytes) {
  constexpr char kDigits[] = "0123456789abcdef";
  for (const char byte : bytes.substr(0, kLongestDescription))
    text += {kDigits[byte >> 4 & 15], kDigits[byte & 15]};
}

void appendElement(std::string& text, const Type& type, ArrayReader::Element wire) {
  if (!wire) {
    text += "NULL";
    return;
  }
  std::string element;
  append(element, type, fromWire(type.rep(), *wire));
  const bool quoted = element.empty() || input::equalsIgnoringCase(element, "null") ||
                      element.find_first_of("{},\"\\ \t\n\r\v\f") != std::string::npos;
  if (quoted) text += '"';
  for (const char byte : element) {
    if (byte == '"' || byte == '\\') text += '\\';
    text += byte;
  }
  if (quoted) text += '"';
}

void appendDimension(std::string& text, const Type& element, ArrayReader& array, int dimension) {
  const int32_t length = dimension < array.dimensions() ? array.length(dimension) : 0;
  text += '{';
  for (int32_t i = 0; i < length && text.size() <= kLongestDescription; ++i) {
    if (i > 0) text += ',';
    if (dimension + 1 < array.dimensions()) {
      appendDimension(text, element, array, dimension + 1);
    } else {
      appendElement(text, element, array.next());
    }
  }
  text += '}';
}

void appendArray(std::string& text, const Type& element, ArrayReader array) {
  std::string bounds;
  bool shifted = false;
  for (int i = 0; i < array.dimensions(); ++i) {
    const int64_t lower = array.lowerBound(i);
    shifted |= lower != 1;
    bounds += '[' + std::to_string(lower) + ':' + std::to_string(lower + array.length(i) - 1) + ']';
  }
  if (shifted) text += bounds + '=';
  appendDimension(text, element, array, 0);
}

void appendRecord(std::string& text, const std::vector<Field>& fields, RecordReader record) {
  text += '(';
  for (const Field& field : fields) {
    if (&field != fields.data()) text += ',';
    if (const auto wire = record.next(field.type))
      append(text, field.type, fromWire(field.type.rep(), *wire));
  }
  text += ')';
}

void appendBytes(std::string& text, const Type& type, std::string_view bytes) {
  const bool isText = type.textual || type.base == oid::Json || type.base == oid::Unknown ||
                      type.base == oid::Char || type.family == Family::Text ||
                      type.family == Family::Bpchar || type.family == Family::Citext ||
                      type.family == Family::Enum;
  if (isText) {
    text += bytes.substr(0, kLongestDescription + text::kLongestCharacter);
  } else if (type.base == oid::Jsonb && !bytes.empty()) {
    text += bytes.substr(1, kLongestDescription + text::kLongestCharacter);
  } else if (type.base == oid::ObjectId && bytes.size() == sizeof(Oid)) {
    text += std::to_string(loadBigEndian<Oid>(bytes.data()));
  } else if (type.family == Family::Array && type.element) {
    appendArray(text, *type.element, ArrayReader(Bytes::of(bytes)));
  } else if (type.family == Family::Composite) {
    appendRecord(text, *type.fields, RecordReader(Bytes::of(bytes)));
  } else {
    appendHex(text += "\\x", bytes);
  }
}

void append(std::string& text, const Type& type, Datum value) {
  if (type.rep() == Rep::Bytes && type.base != oid::Uuid) return appendBytes(text, type, value.bytes.view());
  const Settings settings{.serverVersion = time::kFirstVersionWithInfiniteIntervals};
  text::Printer::of(builtinType(type.base), settings)->append(text, value);
}

/// Whether the bytes are the one encoding of a character other than zero.
bool isCharacter(std::string_view bytes) {
  if (bytes.size() > text::kLongestCharacter) return false;
  const char32_t code = text::decode(bytes);
  if (code == 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return false;
  char encoded[text::kLongestCharacter];
  return bytes == std::string_view(encoded, text::encode(code, encoded));
}

}  // namespace

std::string describe(const Type& type, Datum value) {
  std::string printed;
  append(printed, type, value);
  std::string description;
  for (std::string_view rest = printed; !rest.empty();) {
    const std::string_view character = text::takeCharacter(rest);
    if (printed.size() - rest.size() > kLongestDescription) return description + "...";
    description += isCharacter(character) ? character : "?";
  }
  return description;
}

}  // namespace domino::kernel
