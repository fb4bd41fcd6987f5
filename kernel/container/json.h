// A jsonb value, read in place from the text that the server prints for it.
//
// That text is canonical: ", " and ": " are its only spaces, an object's keys are unique and in storage
// order, a string has one spelling, and a number has no exponent. So any part of it is the text of that part.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernel/arena.h"
#include "kernel/datum.h"
#include "kernel/text/collation.h"

namespace domino::kernel {

class Json {
 public:
  /// In the order in which values of different kinds sort.
  enum class Kind { Null, String, Number, Boolean, Array, Object };

  /// The first byte of a jsonb's binary transfer format.
  static constexpr char kFormatVersion = 1;

  explicit Json(std::string_view printed = "null") : printed_(printed) {}
  static Json of(Bytes jsonb) { return Json(jsonb.view().substr(1)); }

  Kind kind() const;
  bool isScalar() const { return kind() < Kind::Array; }
  std::string_view printed() const { return printed_; }
  /// The number of an array's elements or an object's members.
  int64_t size() const;

  Bytes toJsonb(Arena& arena) const;
  /// As `->>` gives it: a string's characters, nothing for null, and anything else as it is printed.
  std::optional<std::string_view> toText(Arena& arena) const;

 private:
  std::string_view printed_;
};

/// Steps through an array's elements or an object's members.
class JsonCursor {
 public:
  explicit JsonCursor(Json container);

  /// Moves to the first or the next; false at the end.
  bool advance();
  Json key() const { return key_; }
  Json value() const { return value_; }

 private:
  Json take();

  std::string_view rest_;
  bool isObject_;
  Json key_;
  Json value_;
};

/// Appends text as a JSON string, in the server's spelling.
void appendJsonString(std::string& printed, std::string_view text);

/// Of two scalars.
bool equalScalars(Json a, Json b);
/// The same bytes for exactly the values that are equal.
std::string_view jsonKey(Arena& arena, Json value);
/// jsonb's order. Strings and keys are ordered by the database's default collation.
int compareJson(Arena& arena, const text::Collator& collator, Json a, Json b);

}  // namespace domino::kernel
