#include "kernel/container/elements.h"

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
  Elements elements;
  elements.json_.emplace(json);
  elements.asText_ = asText;
  return elements;
}

bool Elements::advance() {
  if (json_) return json_->advance();
  if (array_->atEnd()) return false;
  element_ = array_->next();
  return true;
}

bool Elements::read(Arena& arena, Datum& value) const {
  if (json_ && !asText_) {
    value.bytes = json_->value().toJsonb(arena);
    return true;
  }
  const ArrayReader::Element wire = json_ ? json_->value().toText(arena) : element_;
  if (wire) value = fromWire(rep_, *wire);
  return wire.has_value();
}

}  // namespace domino::kernel
