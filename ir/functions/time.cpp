// Functions of dates, times, timestamps and intervals.
#include "ir/functions/areas.h"
#include "ir/functions/constants.h"
#include "ir/functions/entry.h"
#include "kernel/number/integers.h"
#include "kernel/time/fields.h"
#include "kernel/time/timestamp.h"

namespace domino::ir::functions {

namespace {

using namespace kernel::oid;
namespace integers = kernel::integers;
namespace time = kernel::time;
using kernel::CallShape;
using kernel::Settings;
using std::string_view;
using time::Clock;
using time::UnitClock;
using time::Zone;
using Step = kernel::Interval;

/// Finds the zone in which a call works; absent if the server must compute it.
using ZoneOf = std::optional<Zone> (*)(const CallShape&, const Settings&);

std::optional<Zone> noZone(const CallShape&, const Settings&) {
  return Zone();
}

std::optional<Zone> sessionZone(const CallShape&, const Settings& settings) {
  return Zone::ofSession(settings);
}

template <size_t Argument>
std::optional<Zone> zoneIn(const CallShape& shape, const Settings& settings) {
  return shape.constants[Argument] ? Zone::named(*shape.constants[Argument], settings) : std::nullopt;
}

std::optional<time::Unit> unitOf(const CallShape& shape) {
  if (shape.arguments[0].rep() != kernel::Rep::Bytes || !shape.constants[0]) return std::nullopt;
  return time::parseUnit(*shape.constants[0]);
}

template <ZoneOf Find>
bool knowsZone(const CallShape& shape, const Settings& settings) {
  return Find(shape, settings).has_value();
}

template <ZoneOf Find>
bool extracts(const CallShape& shape, const Settings& settings) {
  const auto unit = unitOf(shape);
  return unit && time::canExtract(*unit, shape.arguments[1].base) && Find(shape, settings);
}

template <ZoneOf Find>
bool truncates(const CallShape& shape, const Settings& settings) {
  return unitOf(shape).value_or(time::Unit::Epoch) <= time::Unit::Millennium && Find(shape, settings);
}

/// Hours, minutes and seconds are added alike in every zone.
template <ZoneOf Find>
bool shifts(const CallShape& shape, const Settings& settings) {
  if (Find(shape, settings)) return true;
  if (!shape.constants[1]) return false;
  const Step step = kernel::fromWire(kernel::Rep::Interval, *shape.constants[1]).interval;
  return step.months == 0 && step.days == 0;
}

bool truncatesToDays(const CallShape& shape, const Settings&) {
  return unitOf(shape) == time::Unit::Day;
}

bool hasPrecision(const CallShape& shape, const Settings&) {
  const int32_t precision = constantInteger(shape, 1).value_or(-1);
  return precision >= 0 && precision <= 6;
}

bool hasStride(const CallShape& shape, const Settings&) {
  if (!shape.constants[0]) return false;
  const Step stride = kernel::fromWire(kernel::Rep::Interval, *shape.constants[0]).interval;
  return stride.months == 0 && stride.days >= 0 && stride.micros >= 0 && time::span(stride) > 0 &&
         time::span(stride) <= time::kInfinity<int64_t>;
}

template <ZoneOf Find>
std::unique_ptr<const kernel::Prepared> prepareClock(const CallShape& shape,
                                                     kernel::Environment& environment) {
  auto clock = std::make_unique<UnitClock>();
  clock->serverVersion = environment.settings().serverVersion;
  clock->zone = Find(shape, environment.settings()).value_or(Zone());
  clock->hasZone = Find != noZone;
  if (const auto unit = unitOf(shape)) clock->unit = *unit;
  return clock;
}

/// A function that is given a Clock.
template <auto F, ZoneOf Find = noZone>
Entry clocked(string_view name, Signature signature, Oid result) {
  const Entry entry = strict<F>(name, signature, result).prepare(prepareClock<Find>);
  return Find == noZone ? entry : entry.accepts(knowsZone<Find>);
}

template <kernel::Kernel Inner>
Status skipFirst(Context& context, const Site& site, const Datum* arguments, const bool* nulls,
                 Datum& result) {
  return Inner(context, site, arguments + 1, nulls, result);
}

/// As `clocked`, where the first argument is a unit or a zone that only `prepare` reads.
template <auto F, ZoneOf Find = noZone>
Entry afterName(string_view name, Signature signature, Oid result) {
  Entry entry = clocked<F, Find>(name, signature, result);
  entry.kernel = skipFirst<&thunk::Of<F>::kernel>;
  return entry;
}

template <auto F, ZoneOf Find = noZone>
Entry field(string_view name, Signature signature, Oid result) {
  return afterName<F, Find>(name, signature, result).accepts(extracts<Find>);
}

template <auto Shift>
Status shiftDate(Context& context, const Clock& clock, int32_t date, Step step, int64_t& result) {
  const Status status = time::dateToTimestamp(context, clock, date, result);
  return status == Status::Ok ? Shift(context, clock, result, step, result) : status;
}

Status partOfDate(Context& context, const UnitClock& clock, int32_t date, double& result) {
  int64_t moment = 0;
  const Status status = time::dateToTimestamp(context, clock, date, moment);
  return status == Status::Ok ? time::partOfTimestamp(context, clock, moment, result) : status;
}

Step wholeDays(const Clock& clock, Step step) {
  return clock.infinitySign(step) != 0 ? step : Step{0, step.days, step.months};
}

Status scaleInterval(Context& context, const Clock& clock, double factor, Step step, Step& result) {
  return time::multiplyInterval(context, clock, step, factor, result);
}

template <typename Integer>
bool isFinite(Integer value) {
  return time::infinitySign(value) == 0;
}

int32_t compareMomentToDate(const Clock& clock, int64_t moment, int32_t date) {
  return -time::compareDateToMoment(clock, date, moment);
}

Status compareLocalToMoment(Context& context, const Clock& clock, int64_t local, int64_t moment,
                            int32_t& order) {
  order = time::compareLocalToMoment(clock, local, moment);
  return time::checkHasFields(context, local);
}

Status compareMomentToLocal(Context& context, const Clock& clock, int64_t moment, int64_t local,
                            int32_t& order) {
  order = -time::compareLocalToMoment(clock, local, moment);
  return time::checkHasFields(context, local);
}

void addTimeComparisons(Table& table) {
  const ComparisonOptions inlined{.inlined = true};
  const ComparisonOptions plain{.prepare = prepareClock<noZone>};
  const ComparisonOptions zoned{
      .infallible = true, .accepts = knowsZone<sessionZone>, .prepare = prepareClock<sessionZone>};
  const Comparisons& dateFirst = comparisons<&time::compareDateToMoment>;
  const Comparisons& dateSecond = comparisons<&compareMomentToDate>;
  addComparisons(table, "date_%", {Date, Date}, comparisons<&integers::compare<int32_t>>, inlined);
  addComparisons(table, "time_%", {Time, Time}, comparisons<&integers::compare<int64_t>>, inlined);
  addComparisons(table, "timestamp_%", {Timestamp, Timestamp}, comparisons<&integers::compare<int64_t>>,
                 inlined);
  addComparisons(table, "timestamptz_%", {Timestamptz, Timestamptz}, comparisons<&integers::compare<int64_t>>,
                 inlined);
  addComparisons(table, "interval_%", {Interval, Interval}, comparisons<&time::compareIntervals>);
  addComparisons(table, "date_%_timestamp", {Date, Timestamp}, dateFirst, plain);
  addComparisons(table, "timestamp_%_date", {Timestamp, Date}, dateSecond, plain);
  addComparisons(table, "date_%_timestamptz", {Date, Timestamptz}, dateFirst, zoned);
  addComparisons(table, "timestamptz_%_date", {Timestamptz, Date}, dateSecond, zoned);
  addComparisons(table, "timestamp_%_timestamptz", {Timestamp, Timestamptz},
                 comparisons<&compareLocalToMoment>, zoned);
  addComparisons(table, "timestamptz_%_timestamp", {Timestamptz, Timestamp},
                 comparisons<&compareMomentToLocal>, zoned);
}

/// What timestamp and timestamptz have alike. `name` is the type's.
template <ZoneOf Find>
void addTimestampFunctions(Table& table, Oid type, const std::string& name) {
  table.add({
      clocked<&time::addInterval, Find>(name + "_pl_interval", {type, Interval}, type).accepts(shifts<Find>),
      clocked<&time::subtractInterval, Find>(name + "_mi_interval", {type, Interval}, type)
          .accepts(shifts<Find>),
      clocked<&time::subtractTimestamps>(name + "_mi", {type, type}, Interval),
      clocked<&time::age, Find>("age", {type, type}, Interval),
      clocked<&time::dateToTimestamp, Find>(name, {Date}, type),
      clocked<&time::timestampToDate, Find>("date", {type}, Date).infallible(),
      clocked<&time::timestampToTime, Find>("time", {type}, Time).infallible(),
      strict<&time::roundToPrecision>(name, {type, Int4}, type).accepts(hasPrecision),
      strict<&time::bin>("date_bin", {Interval, type, type}, type).accepts(hasStride),
      strict<&isFinite<int64_t>>("isfinite", {type}, Bool),
      afterName<&time::truncate, Find>("date_trunc", {Text, type}, type).accepts(truncates<Find>),
      field<&time::extractFromTimestamp, Find>("extract", {Text, type}, Numeric).infallible(),
      field<&time::partOfTimestamp, Find>("date_part", {Text, type}, Float8).infallible(),
  });
}

}  // namespace

void addTimeFunctions(Table& table) {
  addTimeComparisons(table);
  addTimestampFunctions<noZone>(table, Timestamp, "timestamp");
  addTimestampFunctions<sessionZone>(table, Timestamptz, "timestamptz");
  table.add({
      clocked<&time::toLocal, sessionZone>("timestamp", {Timestamptz}, Timestamp),
      clocked<&time::fromLocal, sessionZone>("timestamptz", {Timestamp}, Timestamptz),
      afterName<&time::toLocal, zoneIn<0>>("timezone", {Text, Timestamptz}, Timestamp),
      afterName<&time::fromLocal, zoneIn<0>>("timezone", {Text, Timestamp}, Timestamptz),
      afterName<&time::truncate, zoneIn<2>>("date_trunc", {Text, Timestamptz, Text}, Timestamptz)
          .accepts(truncates<zoneIn<2>>),
      strict<&time::fromUnixSeconds>("to_timestamp", {Float8}, Timestamptz),

      strict<&time::addDays>("date_pli", {Date, Int4}, Date),
      strict<&time::subtractDays>("date_mii", {Date, Int4}, Date),
      strict<&time::subtractDates>("date_mi", {Date, Date}, Int4),
      clocked<&shiftDate<&time::addInterval>>("date_pl_interval", {Date, Interval}, Timestamp),
      clocked<&shiftDate<&time::subtractInterval>>("date_mi_interval", {Date, Interval}, Timestamp),
      clocked<&time::addTimeToDate>("datetime_pl", {Date, Time}, Timestamp),
      strict<&time::makeDate>("make_date", {Int4, Int4, Int4}, Date),
      strict<&isFinite<int32_t>>("isfinite", {Date}, Bool),
      field<&time::extractFromDate>("extract", {Text, Date}, Numeric).infallible(),
      field<&partOfDate>("date_part", {Text, Date}, Float8),

      clocked<&time::addToTime>("time_pl_interval", {Time, Interval}, Time),
      clocked<&time::subtractFromTime>("time_mi_interval", {Time, Interval}, Time),
      strict<&time::subtractTimes>("time_mi_time", {Time, Time}, Interval),
      strict<&time::timeToInterval>("interval", {Time}, Interval),
      strict<&time::roundToPrecision>("time", {Time, Int4}, Time).accepts(hasPrecision),
      field<&time::extractFromTime>("extract", {Text, Time}, Numeric),
      field<&time::partOfTime>("date_part", {Text, Time}, Float8),

      clocked<&time::negateInterval>("interval_um", {Interval}, Interval),
      clocked<&time::addIntervals>("interval_pl", {Interval, Interval}, Interval),
      clocked<&time::subtractIntervals>("interval_mi", {Interval, Interval}, Interval),
      clocked<&time::multiplyInterval>("interval_mul", {Interval, Float8}, Interval),
      clocked<&scaleInterval>("mul_d_interval", {Float8, Interval}, Interval),
      afterName<&wholeDays>("date_trunc", {Text, Interval}, Interval).accepts(truncatesToDays),
      clocked<&time::divideInterval>("interval_div", {Interval, Float8}, Interval),
      clocked<&time::justifyHours>("justify_hours", {Interval}, Interval),
      clocked<&time::justifyDays>("justify_days", {Interval}, Interval),
      clocked<&time::justifyInterval>("justify_interval", {Interval}, Interval),
      clocked<&time::isFiniteInterval>("isfinite", {Interval}, Bool),
      field<&time::extractFromInterval>("extract", {Text, Interval}, Numeric).infallible(),
      field<&time::partOfInterval>("date_part", {Text, Interval}, Float8).infallible(),
  });
}

}  // namespace domino::ir::functions
