// The rows of unnest, and of the functions that take a jsonb apart.
#pragma once

#include <optional>

#include "kernel/container/array.h"
#include "kernel/container/json.h"
#include "kernel/context.h"

namespace domino::kernel {

/// It points into the container, whose bytes must outlive it, and may be copied to remember a place.
class Elements {
 public:
  /// An array's elements, which have this Rep, in storage order.
  static Elements ofArray(Bytes array, Rep element);
  /// A jsonb array's elements, as jsonb or as text. For a scalar or an object there is no result, and the
  /// context has the error.
  static std::optional<Elements> ofJsonb(Context& context, Bytes jsonb, bool asText);

  /// A jsonb object's members, as records of a key and a value, which is jsonb or text. It fails likewise.
  static std::optional<Elements> ofMembers(Context& context, Bytes jsonb, bool asText);
  static std::optional<Elements> ofKeys(Context& context, Bytes jsonb);

  /// Moves to the first element or the next; false at the end.
  bool advance();
  /// Reads the present element; false if it is NULL. It may point into the container or the arena.
  bool read(Arena& arena, Datum& value) const;

 private:
  enum class Part { Value, Key, Both };

  Elements() = default;
  Elements(Json container, Part part, bool asText) : json_(container), part_(part), asText_(asText) {}
  bool readValue(Arena& arena, Datum& value) const;

  std::optional<ArrayReader> array_;
  ArrayReader::Element element_;
  Rep rep_ = Rep::Bytes;
  std::optional<JsonCursor> json_;
  Part part_ = Part::Value;
  bool asText_ = false;
};

}  // namespace domino::kernel
