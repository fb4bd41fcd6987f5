// Reads dates and times from text, as kernel/time/format.h declares it.
#include "kernel/time/calendar.h"
#include "kernel/time/format.h"

namespace domino::kernel::time {

namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool atEnd() const { return rest_.empty(); }
  bool atDigit() const { return !atEnd() && rest_.front() >= '0' && rest_.front() <= '9'; }

  bool take(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  /// The digits that come next, if there are between `least` and `most` of them.
  std::optional<int64_t> number(size_t least, size_t most) {
    int64_t value = 0;
    size_t count = 0;
    for (; atDigit(); rest_.remove_prefix(1)) {
      if (++count > most) return std::nullopt;
      value = value * 10 + (rest_.front() - '0');
    }
    return count >= least ? std::optional(value) : std::nullopt;
  }

  /// Up to six decimals, as microseconds.
  std::optional<int64_t> fraction() {
    const size_t before = rest_.size();
    std::optional<int64_t> value = number(1, 6);
    for (size_t digits = before - rest_.size(); value && digits < 6; ++digits) *value *= 10;
    return value;
  }

  /// The letters that come next, in lower case.
  std::string word() {
    std::string letters;
    for (; !atEnd(); rest_.remove_prefix(1)) {
      const char letter = static_cast<char>(rest_.front() | 0x20);
      if (letter < 'a' || letter > 'z') break;
      letters += letter;
    }
    return letters;
  }

 private:
  std::string_view rest_;
};

int parseInfinity(std::string_view text) {
  return (text == "infinity") - (text == "-infinity");
}

bool removeEra(std::string_view& text) {
  const bool beforeChrist = text.ends_with(" BC");
  if (beforeChrist) text.remove_suffix(3);
  return beforeChrist;
}

std::optional<int64_t> scanDate(Scanner& scanner, bool beforeChrist) {
  const auto year = scanner.number(4, 7);
  if (!year || *year == 0 || !scanner.take("-")) return std::nullopt;
  const auto month = scanner.number(1, 2);
  if (!month || *month < 1 || *month > 12 || !scanner.take("-")) return std::nullopt;
  const auto day = scanner.number(1, 2);
  if (!day || *day < 1) return std::nullopt;
  const CivilDate date{beforeChrist ? 1 - *year : *year, static_cast<int>(*month), static_cast<int>(*day)};
  if (date.day > daysInMonth(date.year, date.month)) return std::nullopt;
  return fromCivil(date);
}

/// What follows the hours and their colon.
std::optional<int64_t> scanMinutes(Scanner& scanner) {
  const auto minutes = scanner.number(2, 2);
  if (!minutes || *minutes > 59) return std::nullopt;
  if (!scanner.take(":")) return *minutes * kMinute;
  const auto seconds = scanner.number(2, 2);
  if (!seconds || *seconds > 59) return std::nullopt;
  const auto fraction = scanner.take(".") ? scanner.fraction() : 0;
  if (!fraction) return std::nullopt;
  return *minutes * kMinute + *seconds * kSecond + *fraction;
}

std::optional<int64_t> scanTime(Scanner& scanner) {
  const auto hours = scanner.number(1, 2);
  if (!hours || !scanner.take(":")) return std::nullopt;
  const auto rest = scanMinutes(scanner);
  if (!rest || *hours * kHour + *rest > kDay) return std::nullopt;
  return *hours * kHour + *rest;
}

std::optional<int64_t> scanOffset(Scanner& scanner) {
  if (scanner.take("Z") || scanner.take(" UTC")) return 0;
  const bool west = scanner.take("-");
  if (!west && !scanner.take("+")) return std::nullopt;
  const auto hours = scanner.number(1, 2);
  const auto minutes = scanner.take(":") ? scanner.number(2, 2) : 0;
  if (!hours || *hours > 15 || !minutes || *minutes > 59) return std::nullopt;
  return (west ? -1 : 1) * (*hours * kHour + *minutes * kMinute);
}

enum class Offset { Absent, Optional, Required };

std::optional<int64_t> parseMoment(std::string_view text, Offset rule) {
  if (const int sign = parseInfinity(text)) return infinity<int64_t>(sign);
  const bool beforeChrist = removeEra(text);
  Scanner scanner(text);
  const auto date = scanDate(scanner, beforeChrist);
  if (!date || *date < kFirstDate) return std::nullopt;
  const auto clock = scanner.take(" ") || scanner.take("T") ? scanTime(scanner)
                     : scanner.atEnd()                      ? std::optional<int64_t>(0)
                                                            : std::nullopt;
  if (!clock || rule == (scanner.atEnd() ? Offset::Required : Offset::Absent)) return std::nullopt;
  const auto offset = scanner.atEnd() ? 0 : scanOffset(scanner);
  if (!offset || !scanner.atEnd()) return std::nullopt;
  const __int128 moment = static_cast<__int128>(*date) * kDay + *clock - *offset;
  if (!isValidTimestamp(moment)) return std::nullopt;
  return static_cast<int64_t>(moment);
}

struct IntervalUnit {
  std::string_view name;
  std::string_view shortName;
  Interval length;
};

/// From the largest down. A clock time stands for all from kFirstClockUnit on.
constexpr IntervalUnit kIntervalUnits[] = {
    {"year", "yr", {0, 0, 12}},         {"month", "mon", {0, 0, 1}},
    {"week", "week", {0, 7, 0}},        {"day", "day", {0, 1, 0}},
    {"hour", "hr", {kHour, 0, 0}},      {"minute", "min", {kMinute, 0, 0}},
    {"second", "sec", {kSecond, 0, 0}}, {"millisecond", "msec", {1000, 0, 0}},
    {"microsecond", "usec", {1, 0, 0}},
};
constexpr size_t kFirstClockUnit = 4;

/// Looks from `first` on, so that no unit comes twice.
std::optional<size_t> findIntervalUnit(std::string_view word, size_t first) {
  if (word.ends_with('s')) word.remove_suffix(1);
  for (size_t index = first; index < std::size(kIntervalUnits); ++index) {
    if (word == kIntervalUnits[index].name || word == kIntervalUnits[index].shortName) return index;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int32_t> parseDate(std::string_view text) {
  if (const int sign = parseInfinity(text)) return infinity<int32_t>(sign);
  const bool beforeChrist = removeEra(text);
  Scanner scanner(text);
  const auto date = scanDate(scanner, beforeChrist);
  if (!date || !scanner.atEnd() || !isValidDate(*date)) return std::nullopt;
  return static_cast<int32_t>(*date);
}

std::optional<int64_t> parseTime(std::string_view text) {
  Scanner scanner(text);
  const auto time = scanTime(scanner);
  return scanner.atEnd() ? time : std::nullopt;
}

std::optional<int64_t> parseTimestamp(std::string_view text) {
  return parseMoment(text, Offset::Absent);
}

std::optional<int64_t> parseTimestamptz(std::string_view text, bool inUtc) {
  return parseMoment(text, inUtc ? Offset::Optional : Offset::Required);
}

std::optional<Interval> parseInterval(std::string_view text) {
  // Eight digits of any unit cannot overflow.
  constexpr size_t kMostDigits = 8;
  Scanner scanner(text);
  Interval total{};
  size_t nextUnit = 0;
  do {
    const int sign = scanner.take("-") ? -1 : 1;
    const auto count = scanner.number(1, kMostDigits);
    if (!count) return std::nullopt;
    if (scanner.take(":")) {
      const auto rest = scanMinutes(scanner);
      if (!rest || !scanner.atEnd() || nextUnit > kFirstClockUnit) return std::nullopt;
      total.micros = sign * (*count * kHour + *rest);
      return total;
    }
    const auto unit = scanner.take(" ") ? findIntervalUnit(scanner.word(), nextUnit) : std::nullopt;
    // Under IntervalStyle sql_standard, a leading minus reaches the later fields too.
    if (!unit || (sign < 0 && nextUnit == 0 && !scanner.atEnd())) return std::nullopt;
    const Interval length = kIntervalUnits[*unit].length;
    total.micros += sign * *count * length.micros;
    total.days += static_cast<int32_t>(sign * *count * length.days);
    total.months += static_cast<int32_t>(sign * *count * length.months);
    nextUnit = *unit + 1;
  } while (scanner.take(" "));
  return scanner.atEnd() ? std::optional(total) : std::nullopt;
}

}  // namespace domino::kernel::time
