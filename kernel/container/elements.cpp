#include "kernel/container/elements.h"

#include "kernel/container/record.h"
#include "kernel/wire.h"

namespace domino::kernel {

Elements Elements::ofArray(Bytes array, Rep element) {
  Elements elements;
  elements.array_.emplace(array);
  elements.rep_ = element;
  return elements;
}

std::optional<Elements> Elements::ofJsonb(Context& context, Bytes jsonb, bool asText) {
  const Json json = Json::of(jsonb);
  if (json.kind() != Json::Kind::Array) {
    context.fail("22023", json.isScalar() ? "cannot extract elements from a scalar"
                                          : "cannot extract elements from an object");
    return std::nullopt;
  }
  return Elements(json, Part::Value, asText);
}

std::optional<Elements> Elements::ofMembers(Context& context, Bytes jsonb, bool asText) {
  const Json json = Json::of(jsonb);
  if (json.kind() == Json::Kind::Object) return Elements(json, Part::Both, asText);
  context.fail("22023", asText ? "cannot call jsonb_each_text on a non-object"
                               : "cannot call jsonb_each on a non-object");
  return std::nullopt;
}

std::optional<Elements> Elements::ofKeys(Context& context, Bytes jsonb) {
  const Json json = Json::of(jsonb);
  if (json.kind() == Json::Kind::Object) return Elements(json, Part::Key, true);
  context.fail("22023", json.isScalar() ? "cannot call jsonb_object_keys on a scalar"
                                        : "cannot call jsonb_object_keys on an array");
  return std::nullopt;
}

bool Elements::advance() {
  if (json_) return json_->advance();
  if (array_->atEnd()) return false;
  element_ = array_->next();
  return true;
}

bool Elements::read(Arena& arena, Datum& value) const {
  if (part_ == Part::Value) return readValue(arena, value);
  value.bytes = Bytes::of(*json_->key().toText(arena));
  if (part_ == Part::Key) return true;
  std::string wire;
  RecordWriter member(wire, 2);
  member.append(oid::Text, Rep::Bytes, value);
  const Oid type = asText_ ? oid::Text : oid::Jsonb;
  readValue(arena, value) ? member.append(type, Rep::Bytes, value) : member.appendNull(type);
  value.bytes = Bytes::of(arena.copy(wire));
  return true;
}

bool Elements::readValue(Arena& arena, Datum& value) const {
  if (json_ && !asText_) {
    value.bytes = json_->value().toJsonb(arena);
    return true;
  }
  const ArrayReader::Element wire = json_ ? json_->value().toText(arena) : element_;
  if (wire) value = fromWire(rep_, *wire);
  return wire.has_value();
}

}  // namespace domino::kernel
