// The fields of dates and times: extract, date_part and date_trunc.
#pragma once

#include <optional>
#include <string_view>

#include "kernel/time/interval.h"

namespace domino::kernel::time {

/// Those up to Millennium are lengths of time, in rising order.
enum class Unit : uint8_t {
  Microsecond,
  Millisecond,
  Second,
  Minute,
  Hour,
  Day,
  Week,
  Month,
  Quarter,
  Year,
  Decade,
  Century,
  Millennium,
  Epoch,
  IsoYear,
  DayOfWeek,
  IsoDayOfWeek,
  DayOfYear,
};

/// Absent for a spelling that is left to the server.
std::optional<Unit> parseUnit(std::string_view name);
/// Whether the functions below extract this unit from this type.
bool canExtract(Unit unit, Oid type);

struct UnitClock : Clock {
  Unit unit = Unit::Day;
};

/// The unit is a length of time.
Status truncate(Context& context, const UnitClock& clock, int64_t moment, int64_t& result);

// extract gives numeric, and date_part a double. A field that has no limit at infinity is NULL there.
Status extractFromDate(const UnitClock& clock, int32_t date, Numeric& result);
Status extractFromTimestamp(Context& context, const UnitClock& clock, int64_t moment, Numeric& result);
Status extractFromInterval(Context& context, const UnitClock& clock, Interval value, Numeric& result);
Numeric extractFromTime(const UnitClock& clock, int64_t time);
Status partOfTimestamp(Context& context, const UnitClock& clock, int64_t moment, double& result);
Status partOfInterval(const UnitClock& clock, Interval value, double& result);
double partOfTime(const UnitClock& clock, int64_t time);

}  // namespace domino::kernel::time
