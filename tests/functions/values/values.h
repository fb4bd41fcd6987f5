// Edge and random values of SQL types, for tests that compare with the server.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include "tests/support/random.h"

namespace domino::testing {

class Values {
 public:
  /// Makes the types `mood` and `citext`, the latter in a schema of its own name, and puts that on the path.
  static constexpr const char* kSetup =
      "CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy', 'Über'); CREATE SCHEMA citext;"
      "CREATE EXTENSION citext SCHEMA citext; SET search_path = public, citext";

  /// The types that there are values of, by pg_type's names. An array's is its element's after an underscore.
  static std::span<const std::string_view> types();

  /// Some literals need a newer server than 15.
  explicit Values(uint64_t seed, int serverVersion = 150000) : random_(seed), serverVersion_(serverVersion) {}

  /// Text that the type's input function takes under any time zone. It is not quoted, and never stands for
  /// NULL. Short texts and small numbers repeat often, so that values meet their equals.
  /// `_key` is an array of text whose elements are keys of the jsonb values.
  std::string literal(std::string_view type);
  /// A literal of the type, often with a few characters changed, for casts from text.
  std::string misspelt(std::string_view type);

  std::string likePattern();
  std::string jsonKey();
  /// For extract and date_trunc.
  std::string unit();
  std::string zoneName();

  /// Both ends are included.
  int64_t between(int64_t least, int64_t greatest);
  bool oneIn(int64_t chances) { return between(1, chances) == 1; }
  const auto& pick(const auto& choices) { return std::data(choices)[between(0, std::ssize(choices) - 1)]; }
  std::string oneOf(std::initializer_list<const char*> choices) { return pick(choices); }

 private:
  int64_t integer(int bits);
  std::string digits(int64_t count);
  std::string numeric();
  template <typename T>
  std::string floating();
  std::string text();
  std::string bytes(int64_t count);
  std::string day(bool forTimestamp);
  std::string clock();
  std::string timestamp(std::string_view offset);
  std::string interval();
  std::string json(int depth);
  std::string array(std::string_view element);

  std::mt19937_64 random_;
  int serverVersion_;
};

}  // namespace domino::testing
