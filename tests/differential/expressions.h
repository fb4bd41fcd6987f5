// Random values and expressions. The values are few, so that they meet in joins and groups, and no expression
// fails.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/random.h"

namespace domino::testing {

/// Floats are small multiples of a quarter, whose sums are exact in any order. An Inexact value only passes
/// through.
enum class Type { Integer, Numeric, Float, Text, Boolean, Date, Moment, Inexact };

struct Column {
  std::string sql;
  Type type;
};
using Columns = std::vector<Column>;

Columns operator+(Columns left, const Columns& right);
Columns ofType(const Columns& columns, Type type);
std::string listOf(const Columns& columns);

/// A user's own aggregate and functions.
inline constexpr std::string_view kExtendedPrelude = R"(
CREATE FUNCTION add_square(total bigint, x bigint) RETURNS bigint STRICT IMMUTABLE LANGUAGE plpgsql
  AS 'BEGIN RETURN total + x * x; END';
CREATE AGGREGATE squares(bigint) (SFUNC = add_square, STYPE = bigint, INITCOND = 0);
CREATE FUNCTION bucket(x bigint, size int DEFAULT 2) RETURNS bigint LANGUAGE sql AS 'SELECT x / size';
CREATE FUNCTION label(t text) RETURNS text STABLE STRICT RETURN coalesce(nullif(t, ''), 'none');
)";

/// The days through which a case's clock runs. They have the end of a month, and a change of the clocks.
struct Season {
  std::string firstDay;
  std::string momentType;  ///< Of every column of Type::Moment.

  static constexpr const char* kZone = "Europe/Berlin";
  static constexpr int kHours = 150;
};

class Expressions {
 public:
  /// With a season there are moments, and the extended dialect reads the clock.
  Expressions(Random& random, std::optional<Season> season) : random_(random), season_(std::move(season)) {}

  /// What only the extended dialect takes. It needs kExtendedPrelude.
  bool isExtended = false;

  Type type();
  std::string declaration(Type type);
  std::string literal(Type type);
  std::string literalOrNull(Type type) { return random_.chance(15) ? "NULL" : literal(type); }

  std::string value(Type type, const Columns& scope, int depth = 2);
  Column anyValue(const Columns& scope);
  std::string predicate(const Columns& scope, int depth = 2);
  /// Between a column of each, of types that may differ.
  std::string equality(const Columns& left, const Columns& right);
  std::string comparison() { return random_.among({"=", "<>", "<", "<=", ">", ">="}); }
  /// With `forWindow`, neither DISTINCT nor ORDER BY.
  Column aggregate(const Columns& scope, bool forWindow = false);

 private:
  /// Replaces %i, %n, %f, %t, %b, %d and %m by values of those types, %p by a predicate and %c by a
  /// comparison.
  std::string expand(const std::string& pattern, const Columns& scope, int depth);

  Column extendedAggregate(const Columns& scope, bool forWindow);

  // times.cpp
  bool readsClock(int percent) { return season_ && isExtended && random_.chance(percent); }
  std::string momentLiteral();
  /// These give patterns for expand().
  std::string clockTest();
  std::string clockValue(Type type);

  Random& random_;
  const std::optional<Season> season_;
};

}  // namespace domino::testing
