// What a type's output function prints under a stream's settings.
#pragma once

#include <optional>
#include <string>

#include "kernel/environment.h"
#include "kernel/time/zone.h"

namespace domino::kernel::text {

class Printer {
 public:
  /// Absent unless the text is sure to be the server's.
  static std::optional<Printer> of(const Type& type, const Settings& settings);

  void append(std::string& text, Datum value) const;

 private:
  Printer() = default;

  Oid type_ = 0;
  time::Zone zone_;
  bool hasInfiniteIntervals_ = false;
};

}  // namespace domino::kernel::text
