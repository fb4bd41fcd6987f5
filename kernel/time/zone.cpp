#include "kernel/time/zone.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <string>

#include "kernel/text/utf8.h"
#include "kernel/time/calendar.h"
#include "kernel/time/format.h"

namespace domino::kernel::time {

namespace {

bool isUtc(std::string_view name) {
  std::string upper(name);
  std::transform(upper.begin(), upper.end(), upper.begin(), text::asciiUpper);
  return upper == "UTC" || upper == "GMT" || upper == "ETC/UTC";
}

/// Other names may be abbreviations, POSIX rules, or files that differ from machine to machine.
bool isPlaceName(std::string_view name) {
  constexpr std::string_view kAreas[] = {"Africa/",    "America/", "Antarctica/", "Arctic/", "Asia/",
                                         "Atlantic/",  "Canada/",  "Etc/",        "Europe/", "Indian/",
                                         "Australia/", "Pacific/", "US/"};
  if (name.find('.') != std::string_view::npos) return false;
  return name == "PRC" || std::any_of(std::begin(kAreas), std::end(kAreas),
                                      [&](std::string_view area) { return name.starts_with(area); });
}

/// SET TIME ZONE 5.5 shows as `<+05:30>-05:30`: a label, then the offset west of UTC.
std::optional<int64_t> parseFixedOffset(std::string_view name) {
  const size_t close = name.find('>');
  const bool east = name.starts_with("<+");
  if (close == std::string_view::npos || !(east || name.starts_with("<-"))) return std::nullopt;
  std::string clock(name.substr(2, close - 2));
  if (name.substr(close + 1) != (east ? "-" : "+") + clock) return std::nullopt;
  if (clock.find(':') == std::string::npos) clock += ":00";
  const std::optional<int64_t> offset = parseTime(clock);
  if (!offset) return std::nullopt;
  return east ? *offset : -*offset;
}

/// The offset of the last change that `time` has reached, where `startOf` tells when a change is reached.
template <typename Start>
int64_t offsetIn(const Transitions& rules, int64_t time, Start startOf) {
  int64_t seconds = floorDivide(time, kSecond) + kUnixEpochSeconds;
  if (seconds > Transitions::kCycleStart)
    seconds = Transitions::kCycleStart + (seconds - Transitions::kCycleStart) % Transitions::kCycle;
  const auto next =
      std::ranges::upper_bound(rules.changes.begin() + 1, rules.changes.end(), seconds, {}, startOf);
  return std::prev(next)->offset * kSecond;
}

}  // namespace

struct Zone::Rules {
  std::shared_ptr<const Transitions> ofServer;
  cctz::time_zone zone;
};

std::optional<Zone> Zone::ofSession(const Settings& settings) {
  const std::string_view name = settings.valueOr("TimeZone", "UTC");
  if (isUtc(name)) return Zone();
  const std::optional<int64_t> offset = parseFixedOffset(name);
  if (!offset) return load(name, settings);
  Zone zone;
  zone.fixedOffset_ = *offset;
  return zone;
}

std::optional<Zone> Zone::named(std::string_view name, const Settings& settings) {
  if (!isUtc(name)) return load(name, settings);
  // From 18 the session's own abbreviations come first, and a POSIX rule such as UTC+3 redefines this one.
  return ofSession(settings) ? std::optional(Zone()) : std::nullopt;
}

std::optional<Zone> Zone::load(std::string_view name, const Settings& settings) {
  if (!isPlaceName(name)) return std::nullopt;
  Rules rules;
  if (settings.zones) rules.ofServer = settings.zones(name);
  if (settings.zones ? !rules.ofServer : !cctz::load_time_zone(std::string(name), &rules.zone))
    return std::nullopt;
  Zone zone;
  zone.rules_ = std::make_shared<Rules>(rules);
  return zone;
}

int64_t Zone::largestShift() const {
  if (!rules_) return 0;
  if (!rules_->ofServer) return kDay;
  const std::vector<Transitions::Change>& changes = rules_->ofServer->changes;
  int64_t largest = 0;
  for (size_t i = 1; i < changes.size(); ++i)
    largest = std::max(largest, std::abs(changes[i].offset - changes[i - 1].offset));
  return largest * kSecond;
}

int64_t Zone::lookUpMoment(int64_t moment) const {
  if (rules_->ofServer) return offsetIn(*rules_->ofServer, moment, &Transitions::Change::moment);
  const cctz::seconds sinceUnixEpoch(floorDivide(moment, kSecond) + kUnixEpochSeconds);
  return rules_->zone.lookup(cctz::time_point<cctz::seconds>(sinceUnixEpoch)).offset * kSecond;
}

int64_t Zone::lookUpLocal(int64_t local) const {
  if (rules_->ofServer)
    return offsetIn(*rules_->ofServer, local,
                    [](const auto& change) { return change.moment + change.offset; });
  const CivilDate date = toCivil(floorDivide(local, kDay));
  const int64_t clock = floorModulo(local, kDay);
  const auto found = rules_->zone.lookup(cctz::civil_second(date.year, date.month, date.day, clock / kHour,
                                                            clock / kMinute % 60, clock / kSecond % 60));
  const auto moment = found.kind == cctz::time_zone::civil_lookup::REPEATED ? found.post : found.pre;
  return (floorDivide(local, kSecond) + kUnixEpochSeconds - moment.time_since_epoch().count()) * kSecond;
}

}  // namespace domino::kernel::time
