// Moments, and the uses of the clock.
#include <fmt/format.h>

#include "tests/differential/expressions.h"

namespace domino::testing {

/// On the hour, in the season or a month before it.
std::string Expressions::momentLiteral() {
  const int hours = random_.between(0, Season::kHours) - (random_.chance(30) ? 30 * 24 : 0);
  return fmt::format("(timestamptz '{} 00:00+00' + interval '{} hours')::{}", season_->firstDay, hours,
                     season_->momentType);
}

std::string Expressions::clockTest() {
  const std::string now =
      random_.among({"now()", "now()", "now()", "date_trunc('hour', now())", "localtimestamp", "current_date",
                     "(now() AT TIME ZONE 'Asia/Tokyo')"});
  const std::string length =
      random_.among({"interval '5 hours'", "interval '1 day'", "interval '2 days 1 hour'",
                     "interval '1 month'", "(mod(%i, 4) * interval '1 day 1 hour')"});
  const std::string pattern = random_.among(
      {"(%m > {0} - {1})", "(%m >= {0} - {1})", "(%m %c {0} - {1})", "({0} %c %m + {1})", "({0} - %m %c {1})",
       "(%m - {0} %c {1})", "(%m BETWEEN {0} - {1} AND {0})", "(%m %c {0})", "(%d %c {0})",
       "(%d >= current_date - 2)", "(date_trunc('day', %m) %c date_trunc('day', {0}))",
       "(%m::date %c current_date - mod(%i, 3)::int)", "(current_date - %d %c %i)",
       "(extract(epoch FROM {0} - %m) / 3600 %c 24)", "(extract(day FROM {0} - %m) %c 1)",
       "(extract(hour FROM now()) %c %i * 4)", "(age(%m) %c interval '1 month')"});
  return fmt::format(fmt::runtime(pattern), now, length);
}

std::string Expressions::clockValue(Type type) {
  if (type == Type::Integer) return random_.among({"(current_date - %d)", "extract(dow FROM now())::int"});
  if (type == Type::Numeric) return "extract(epoch FROM now() - %m)";
  if (type == Type::Date) return "current_date";
  if (type == Type::Text) return random_.among({"age(%d)::text", "to_char(now(), 'Dy')"});
  if (type == Type::Moment)
    return random_.among({"now()", "date_trunc('day', now())"}) + "::" + season_->momentType;
  return type == Type::Boolean ? clockTest() : "(current_date - %d)::float8";
}

}  // namespace domino::testing
