#include "kernel/container/jsonb.h"

#include <charconv>

#include "kernel/container/array.h"

namespace domino::kernel::jsonb {

namespace {

using Kind = Json::Kind;

/// As strtol reads it: spaces and a sign may come first.
std::optional<int32_t> parseIndex(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n\v\f\r"), text.size()));
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int32_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(index) : std::nullopt;
}

bool containsAlike(Json whole, Json part);

bool hasElement(Json array, Json part) {
  for (JsonCursor cursor(array); cursor.advance();) {
    if (containsAlike(cursor.value(), part)) return true;
  }
  return false;
}

bool containsAlike(Json whole, Json part) {
  if (whole.kind() != part.kind()) return false;
  if (part.isScalar()) return equalScalars(whole, part);
  // Keys are in one order in both objects, so one pass over each will do.
  JsonCursor members(whole);
  for (JsonCursor wanted(part); wanted.advance();) {
    if (part.kind() == Kind::Array) {
      if (!hasElement(whole, wanted.value())) return false;
      continue;
    }
    do {
      if (!members.advance()) return false;
    } while (members.key().printed() != wanted.key().printed());
    if (!containsAlike(members.value(), wanted.value())) return false;
  }
  return true;
}

bool isString(Arena& arena, Json value, std::string_view text) {
  return value.kind() == Kind::String && value.toText(arena) == text;
}

}  // namespace

std::optional<Json> member(Arena& arena, Json object, std::string_view key) {
  if (object.kind() != Kind::Object) return std::nullopt;
  for (JsonCursor cursor(object); cursor.advance();) {
    if (isString(arena, cursor.key(), key)) return cursor.value();
  }
  return std::nullopt;
}

std::optional<Json> element(Json array, int32_t index) {
  if (array.isScalar() && (index == 0 || index == -1)) return array;
  if (array.kind() != Kind::Array) return std::nullopt;
  int64_t before = index < 0 ? array.size() + index : index;
  for (JsonCursor cursor(array); before >= 0 && cursor.advance(); --before) {
    if (before == 0) return cursor.value();
  }
  return std::nullopt;
}

std::optional<Json> step(Arena& arena, Json container, std::string_view name) {
  if (container.kind() != Kind::Array) return member(arena, container, name);
  const std::optional<int32_t> index = parseIndex(name);
  return index ? element(container, *index) : std::nullopt;
}

std::optional<Json> follow(Arena& arena, Json start, Bytes path) {
  std::optional<Json> reached = start;
  for (ArrayReader names(path); reached && !names.atEnd();) {
    const ArrayReader::Element name = names.next();
    reached = name ? step(arena, *reached, *name) : std::nullopt;
  }
  return reached;
}

bool contains(Json whole, Json part) {
  // Only at the top may an array contain a bare scalar.
  return whole.kind() == Kind::Array && part.isScalar() ? hasElement(whole, part)
                                                        : containsAlike(whole, part);
}

bool hasString(Arena& arena, Json value, std::string_view text) {
  if (value.isScalar()) return isString(arena, value, text);
  for (JsonCursor cursor(value); cursor.advance();) {
    if (isString(arena, value.kind() == Kind::Object ? cursor.key() : cursor.value(), text)) return true;
  }
  return false;
}

}  // namespace domino::kernel::jsonb
