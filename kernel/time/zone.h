// Time zones, by the server's rules. Without a server, this machine's IANA database stands in.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "kernel/environment.h"

namespace domino::kernel::time {

/// The changes of a zone's offset. Times are in seconds since 1970, and offsets in seconds east of UTC.
struct Transitions {
  /// No zone changes before 1800. By 2100 each follows a fixed rule, and so repeats with the calendar.
  static constexpr int64_t kFirst = -5'364'662'400;
  static constexpr int64_t kCycleStart = 4'102'444'800;
  static constexpr int64_t kCycle = int64_t{146'097} * 86'400;

  struct Change {
    int64_t moment;
    int64_t offset;  ///< From then on.
  };
  /// In order, from one at kFirst up to the end of the first cycle.
  std::vector<Change> changes;
};

/// Offsets are in microseconds east of UTC. Local times count from 2000-01-01 as a timestamp does.
class Zone {
 public:
  /// UTC.
  Zone() = default;

  // Neither gives a result unless the name is sure to mean the same here as on the server.
  static std::optional<Zone> ofSession(const Settings& settings);
  /// As the argument of AT TIME ZONE.
  static std::optional<Zone> named(std::string_view name, const Settings& settings);

  int64_t offsetAt(int64_t moment) const { return rules_ ? lookUpMoment(moment) : fixedOffset_; }
  /// A time that the clocks skipped takes the offset before the change, and a repeated one the offset after.
  int64_t offsetOfLocal(int64_t local) const { return rules_ ? lookUpLocal(local) : fixedOffset_; }

  int64_t toLocal(int64_t moment) const { return moment + offsetAt(moment); }
  int64_t fromLocal(int64_t local) const { return local - offsetOfLocal(local); }

  /// No change of the offset is larger.
  int64_t largestShift() const;

 private:
  struct Rules;

  static std::optional<Zone> load(std::string_view name, const Settings& settings);
  int64_t lookUpMoment(int64_t moment) const;
  int64_t lookUpLocal(int64_t local) const;

  std::shared_ptr<const Rules> rules_;
  int64_t fixedOffset_ = 0;
};

}  // namespace domino::kernel::time
