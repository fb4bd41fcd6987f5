#include "tests/functions/values/values.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <stdexcept>

namespace domino::testing {

std::span<const std::string_view> Values::types() {
  static constexpr std::string_view kTypes[] = {
      "bool",    "int2",   "int4",      "int8",        "float4",   "float8", "numeric", "text",
      "varchar", "bpchar", "name",      "citext",      "bytea",    "uuid",   "oid",     "char",
      "date",    "time",   "timestamp", "timestamptz", "interval", "jsonb",  "mood"};
  return kTypes;
}

int64_t Values::between(int64_t least, int64_t greatest) {
  return least + static_cast<int64_t>(random_() % (static_cast<uint64_t>(greatest - least) + 1));
}

std::string Values::literal(std::string_view type) {
  if (type.starts_with('_')) return array(type.substr(1));
  if (type == "bool") return oneOf({"t", "f"});
  if (type == "int2" || type == "int4" || type == "int8") return std::to_string(integer(8 * (type[3] - '0')));
  if (type == "oid") return std::to_string(static_cast<uint32_t>(integer(32)));
  if (type == "float4") return floating<float>();
  if (type == "float8") return floating<double>();
  if (type == "numeric") return numeric();
  if (type == "text" || type == "varchar" || type == "bpchar" || type == "name" || type == "citext")
    return text();
  if (type == "char") return oneOf({"", "a", "A", "z", " ", "\\200", "\\377"});
  if (type == "bytea") return "\\x" + bytes(between(0, 6));
  if (type == "uuid") return (bytes(oneIn(2) ? 1 : 16) + std::string(30, '0')).substr(0, 32);
  if (type == "date") return day(false);
  if (type == "time") return oneIn(12) ? "24:00" : clock();
  if (type == "timestamp") return timestamp("");
  if (type == "timestamptz") return timestamp("+00");
  if (type == "interval") return interval();
  if (type == "jsonb") return json(3);
  if (type == "pair") return oneOf({"(1,a)", "(,Über)", "(-2,)", "(,)", "(3,\"\")"});
  if (type == "mood") return oneOf({"sad", "ok", "happy", "Über"});
  throw std::logic_error("there are no values of type " + std::string(type));
}

std::string Values::misspelt(std::string_view type) {
  std::string spelling =
      type == "bool" ? oneOf({"true", "FALSE", "y", "no", "on", "of", "o", "1", "0"}) : literal(type);
  if (oneIn(8))
    spelling = oneOf({"", "0x1F", "-0o17", "0b101", "0x_f", "1_000", "0x80000000", "1e5", ".5", "5."});
  while (oneIn(2)) {
    const std::string piece = oneOf({" ", "\t", "+", "-", "_", ".", "e", "0", "9", "x", ""});
    const int64_t position =
        oneIn(2) ? between(0, 1) * std::ssize(spelling) : between(0, std::ssize(spelling));
    spelling.replace(position, between(0, 1), piece);
  }
  return spelling;
}

int64_t Values::integer(int bits) {
  const auto greatest = static_cast<int64_t>((uint64_t{1} << (bits - 1)) - 1);
  switch (between(0, 5)) {
    case 0:
      return oneIn(2) ? greatest - between(0, 1) : between(0, 1) - greatest - 1;
    case 1:
      return (oneIn(2) ? 1 : -1) * ((int64_t{1} << between(0, bits - 2)) + between(-1, 1));
    case 2:
      return static_cast<int64_t>(random_()) >> between(64 - bits, 60);
    case 3:
      return between(-200, 200);
    default:
      return between(-3, 6);
  }
}

std::string Values::digits(int64_t count) {
  const std::string alphabet = oneOf({"0123456789", "0123456789", "0123456789", "9", "05", "49", "0001"});
  std::string result;
  while (std::ssize(result) < count) result += pick(alphabet);
  return result;
}

std::string Values::numeric() {
  const std::string sign = oneIn(3) ? "-" : "";
  switch (between(0, 9)) {
    case 0:
      return oneOf(
          {"NaN", "Infinity", "-Infinity", "0", "0.000", "1", "1.00", "0.5", "-0.5", "2.5", "10000", "9999"});
    case 1:
      return sign +
             oneOf({"9223372036854775807", "9223372036854775808", "92233720368547758.08", "2147483647.5",
                    "32767.5", "170141183460469231731687303715884105727", "0.00000000000000000000", "1e38",
                    "1e-38", "1e-46", "3.5e38", "1e309", "1e-330", "1e-1001"});
    case 2:
      return fmt::format("{}{}e{}", sign, digits(between(1, 20)), between(-60, 60));
    case 3:
      return sign + digits(between(1, 45)) + "." + digits(between(0, 45));
    case 4:
      return oneIn(40) ? sign + oneOf({"9e131071", "1e-16383", "1e70000", "5e-9000"}) : literal("int8");
    default:
      return sign + digits(between(1, oneIn(2) ? 2 : 10)) + "." + digits(between(0, 6));
  }
}

template <typename T>
std::string Values::floating() {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const T edges[] = {0,
                     0,
                     1,
                     0.5,
                     2.5,
                     32767.5,
                     0x1p31,
                     0x1p63,
                     Limits::max(),
                     Limits::min(),
                     Limits::denorm_min(),
                     Limits::infinity(),
                     Limits::quiet_NaN()};
  T value = 0;
  switch (between(0, 5)) {
    case 0:
      value = pick(edges);
      break;
    case 1:
      value = std::bit_cast<T>(static_cast<Bits>(random_()));
      break;
    case 2:
      value = static_cast<T>(static_cast<double>(between(1, 999)) * std::pow(10.0, between(-8, 25)));
      break;
    case 3:
      value = static_cast<T>(integer(64)) / 1000;
      break;
    default:
      value = static_cast<T>(between(0, 40)) / static_cast<T>(between(1, 10));
  }
  return std::isnan(value) ? "NaN" : fmt::format("{}", oneIn(3) ? -value : value);
}

std::string Values::text() {
  std::string result;
  const bool isPlain = oneIn(2);
  for (int64_t length = between(0, oneIn(10) ? 70 : oneIn(2) ? 2 : 8); length > 0; --length) {
    result += isPlain ? oneOf({"a", "a", "b", "A", " ", ","})
                      : oneOf({"a", "B", "i",  "I", "z",  "ss", " ",    "1", "10", "9",       "-",
                               "_", "%", "\\", "'", "\"", "\n", "\x01", "é", "É",  "e\u0301", "ß",
                               "İ", "ı", "å",  "Σ", "ς",  "ǅ",  "ȿ",    "ﬁ", "日", "😀"});
  }
  return result;
}

std::string Values::likePattern() {
  std::string pattern;
  for (int64_t length = between(0, 4); length > 0; --length) {
    pattern +=
        oneOf({"%", "%", "%", "_", "_", "a", "a", "A", "b", " ", "\\", "\\%", "é", "i", "İ", "ß", "σ"});
  }
  return pattern;
}

std::string Values::jsonKey() {
  return oneOf({"a", "a", "b", "aa", "B", "", "é", "0", "1", "-1", " 1", "+0", "1x", "99999999999"});
}

std::string Values::unit() {
  return oneOf({"microseconds", "milliseconds", "second",  "minute", "HOUR",   "day",     "days",
                "week",         "month",        "quarter", "year",   "decade", "century", "millennium",
                "epoch",        "isoyear",      "dow",     "isodow", "doy",    "julian"});
}

std::string Values::zoneName() {
  return oneOf({"UTC", "America/New_York", "Europe/London", "Asia/Kolkata", "Australia/Lord_Howe",
                "Pacific/Apia", "America/Sao_Paulo", "Etc/GMT+5", "Asia/Shanghai", "EST", "UTC+3"});
}

std::string Values::bytes(int64_t count) {
  std::string hex;
  for (; count > 0; --count)
    hex += oneIn(2) ? oneOf({"00", "7f", "80", "ff"}) : fmt::format("{:02x}", between(0, 255));
  return hex;
}

std::string Values::day(bool forTimestamp) {
  switch (between(0, 7)) {
    case 0:
      return oneOf({"infinity", "-infinity", "4714-11-24 BC", "4714-11-25 BC", "294276-12-31", "294276-12-30",
                    "0001-01-01", "0001-12-31 BC", "0001-02-29 BC", "1970-01-01", "2000-01-01", "1999-12-31",
                    forTimestamp ? "294247-01-10" : "5874897-12-31",
                    forTimestamp ? "1900-02-28" : "294277-01-01"});
    case 1:
      return oneOf(
          {"2024-02-29", "2024-01-31", "2023-03-31", "2021-01-03", "2024-12-30", "2000-12-31", "2001-01-01"});
    case 2:
    case 3:  // Clocks change on these, in some of the zones.
      return oneOf({"2024-03-09", "2024-03-10", "2024-11-03", "2024-03-31", "2024-10-27", "2024-04-06",
                    "2024-10-05", "2011-12-30", "2018-11-04", "2018-02-17", "2018-02-18", "1883-11-18",
                    "2100-03-14"});
    default:
      const bool isAncient = oneIn(8);
      const int64_t year = isAncient ? between(1, 4713) : oneIn(6) ? between(1, 294275) : between(1980, 2050);
      const int64_t month = between(1, 12);
      return fmt::format("{:04}-{:02}-{:02}{}", year, month, between(1, month == 2 ? 28 : 30),
                         isAncient ? " BC" : "");
  }
}

std::string Values::clock() {
  if (oneIn(4)) return oneOf({"00:00", "00:00", "23:59:59.999999", "00:00:00.000001", "12:00", "23:59:59.5"});
  const int64_t hour = between(0, oneIn(2) ? 7 : 23);
  if (oneIn(2)) return fmt::format("{:02}:{}", hour, oneOf({"00", "30"}));
  const int64_t second = between(0, 3599);
  return fmt::format("{:02}:{:02}:{:02}.{}", hour, second / 60, second % 60, digits(between(1, 6)));
}

std::string Values::timestamp(std::string_view offset) {
  std::string date = day(true);
  if (date.ends_with("infinity")) return date;
  return date.insert(std::min(date.find(' '), date.size()), " " + clock() + std::string(offset));
}

std::string Values::interval() {
  if (serverVersion_ >= 170000 && oneIn(15)) return oneOf({"infinity", "-infinity"});
  if (oneIn(5))
    return oneOf(
        {"0", "1 mon", "30 days", "720 hours", "1 day", "24 hours", "15 minutes", "1 year", "-1 day"});
  const bool isHuge = oneIn(5);
  const int64_t months = oneIn(2) ? 0 : isHuge ? integer(32) : between(-30, 30);
  const int64_t days = oneIn(3) ? 0 : isHuge ? integer(32) : between(-70, 70);
  const int64_t micros = oneIn(4) ? 0
                         : isHuge ? integer(64)
                                  : between(-200'000, 200'000) * (oneIn(2) ? 1'000'000 : 999'983);
  return fmt::format("{} mons {} days {} microseconds", months, days, micros);
}

std::string Values::json(int depth) {
  if (depth == 0 || oneIn(3)) {
    if (oneIn(4)) return '"' + jsonKey() + '"';
    return oneOf({"null", "true", "false", "0", "1", "1.0", "1.50", "-2.5", "40000", "3e9", "1e19", "1e39",
                  "1e-50", R"("x\"\\\n\u0001")", R"("], {")", R"("😀")"});
  }
  const bool isObject = oneIn(2);
  std::string items;
  for (int64_t count = between(0, 3); count > 0; --count) {
    if (isObject) items += '"' + jsonKey() + "\": ";
    items += json(depth - 1) + (count > 1 ? ", " : "");
  }
  return isObject ? "{" + items + "}" : "[" + items + "]";
}

std::string Values::array(std::string_view element) {
  if (oneIn(10)) return "{}";
  const int64_t length = between(1, 3);
  const auto row = [&] {
    std::string items;
    for (int64_t i = 0; i < length; ++i) {
      std::string quoted = "\"";
      for (const char byte : element == "key" ? jsonKey() : literal(element)) {
        if (byte == '"' || byte == '\\') quoted += '\\';
        quoted += byte;
      }
      items += (i > 0 ? "," : "") + (oneIn(8) ? "NULL" : quoted + '"');
    }
    return "{" + items + "}";
  };
  if (oneIn(6)) {
    const std::string first = row();
    return "{" + first + "," + row() + "}";
  }
  const int64_t lower = oneIn(5) ? between(-2, 3) : 1;
  return fmt::format("[{}:{}]={}", lower, lower + length - 1, row());
}

}  // namespace domino::testing
