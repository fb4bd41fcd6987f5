// The rows of generate_series.
#pragma once

#include <functional>

#include "kernel/context.h"
#include "kernel/environment.h"
#include "kernel/time/interval.h"
#include "kernel/type.h"

namespace domino::kernel {

class Series {
 public:
  /// `bounds` is the record of the start, the stop and the step: integers, numerics, or two timestamps and an
  /// interval. For timestamptz, the session's zone must be known.
  Series(const Type& bounds, const Settings& settings);

  /// Gives each value to `take`, which may reset the context's arena once it has used the value. False if it
  /// ends with an error, which is then in the context.
  bool generate(Context& context, Bytes bounds, const std::function<void(Datum)>& take) const;

 private:
  bool ofIntegers(Context& context, const Datum* bounds, const std::function<void(Datum)>& take) const;
  bool ofTimestamps(Context& context, const Datum* bounds, const std::function<void(Datum)>& take) const;

  std::shared_ptr<const std::vector<Field>> fields_;
  time::Clock clock_;
};

}  // namespace domino::kernel
