#include "kernel/container/series.h"

#include <string>
#include <utility>

#include "kernel/container/record.h"
#include "kernel/number/numeric.h"
#include "kernel/row.h"
#include "kernel/time/timestamp.h"
#include "kernel/wire.h"

namespace domino::kernel {
namespace {

enum Bound { Start, Stop, Step, Bounds };

bool refuse(Context& context, const std::string& message) {
  context.fail("22023", message);
  return false;
}

bool refuseZeroStep(Context& context) {
  return refuse(context, "step size cannot equal zero");
}

bool ofNumerics(Context& context, const Datum* bounds, const std::function<void(Datum)>& take) {
  const std::string names[] = {"start value", "stop value", "step size"};
  for (const Bound bound : {Start, Stop, Step}) {
    const numeric::Kind kind = numeric::kindOf(bounds[bound].numeric);
    if (kind != numeric::Kind::Finite)
      return refuse(context,
                    names[bound] + (kind == numeric::Kind::NaN ? " cannot be NaN" : " cannot be infinity"));
  }
  const int direction = numeric::compare(bounds[Step].numeric, numeric::fromInteger(0));
  if (direction == 0) return refuseZeroStep(context);
  std::string kept;
  for (Datum value = bounds[Start]; numeric::compare(value.numeric, bounds[Stop].numeric) * direction <= 0;) {
    std::string encoded;
    appendValue(encoded, Rep::Numeric, value);
    kept = std::move(encoded);
    const char* cursor = kept.data();
    readValue(cursor, Rep::Numeric, value);
    take(value);
    if (numeric::add(context, value.numeric, bounds[Step].numeric, value.numeric) != Status::Ok) return false;
  }
  return true;
}

}  // namespace

Series::Series(const Type& bounds, const Settings& settings) : fields_(bounds.fields) {
  clock_.serverVersion = settings.serverVersion;
  clock_.hasZone = fields_->front().type.base == oid::Timestamptz;
  if (clock_.hasZone) clock_.zone = time::Zone::ofSession(settings).value();
}

bool Series::generate(Context& context, Bytes bounds, const std::function<void(Datum)>& take) const {
  Datum values[Bounds];
  RecordReader record(bounds);
  for (const Bound bound : {Start, Stop, Step}) {
    const Type& type = (*fields_)[bound].type;
    const std::optional<std::string_view> wire = record.next(type);
    if (!wire) return true;
    values[bound] = fromWire(type.rep(), *wire);
  }
  const Rep step = (*fields_)[Step].type.rep();
  if (step == Rep::Numeric) return ofNumerics(context, values, take);
  return step == Rep::Interval ? ofTimestamps(context, values, take) : ofIntegers(context, values, take);
}

bool Series::ofIntegers(Context& context, const Datum* bounds, const std::function<void(Datum)>& take) const {
  const Rep rep = fields_->front().type.rep();
  const int64_t stop = integerOf(bounds[Stop], rep);
  const int64_t step = integerOf(bounds[Step], rep);
  if (step == 0) return refuseZeroStep(context);
  for (__int128 value = integerOf(bounds[Start], rep); step > 0 ? value <= stop : value >= stop;
       value += step) {
    take(rep == Rep::Int32 ? Datum{.int32 = static_cast<int32_t>(value)}
                           : Datum{.int64 = static_cast<int64_t>(value)});
  }
  return true;
}

bool Series::ofTimestamps(Context& context, const Datum* bounds,
                          const std::function<void(Datum)>& take) const {
  const Interval step = bounds[Step].interval;
  const int direction = time::compareIntervals(step, {});
  if (direction == 0) return refuseZeroStep(context);
  if (clock_.infinitySign(step) != 0) return refuse(context, "step size cannot be infinite");
  const int64_t stop = bounds[Stop].int64;
  for (int64_t value = bounds[Start].int64; direction > 0 ? value <= stop : value >= stop;) {
    int64_t next = 0;
    if (time::addInterval(context, clock_, value, step, next) != Status::Ok) return false;
    // The server would go on for ever.
    if (next == value) return refuse(context, "the series never ends");
    take({.int64 = std::exchange(value, next)});
  }
  return true;
}

}  // namespace domino::kernel
