#include "runtime/system/units.h"

#include <fmt/core.h>
#include <strings.h>

#include <charconv>
#include <cmath>
#include <span>

namespace domino {

namespace {

struct Unit {
  const char* name;
  double factor;
};

constexpr double kKilo = 1024;
constexpr double kMega = kKilo * kKilo;
constexpr double kGiga = kMega * kKilo;
constexpr double kTera = kGiga * kKilo;
constexpr Unit kSizes[] = {{"B", 1}, {"kB", kKilo}, {"MB", kMega}, {"GB", kGiga}, {"TB", kTera}};
constexpr Unit kOtherSizes[] = {{"", 1},        {"k", kKilo},   {"M", kMega},   {"G", kGiga},  {"T", kTera},
                                {"KiB", kKilo}, {"MiB", kMega}, {"GiB", kGiga}, {"TiB", kTera}};
constexpr Unit kTimes[] = {{"us", 1}, {"ms", 1e3}, {"s", 1e6}, {"min", 60e6}, {"h", 3600e6}, {"d", 86400e6}};

/// It leaves room to count a time in nanoseconds, and to add it to a clock's.
constexpr double kLargest = 4e15;

std::optional<uint64_t> parse(std::string_view text, std::span<const Unit> units) {
  double number = 0;
  const char* end = text.data() + text.size();
  auto [rest, error] = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  while (rest != end && *rest == ' ') ++rest;
  const std::string name(rest, end);
  for (const Unit& unit : units) {
    if (strcasecmp(unit.name, name.c_str()) != 0 || number * unit.factor > kLargest) continue;
    return static_cast<uint64_t>(std::llround(number * unit.factor));
  }
  return std::nullopt;
}

std::string format(double amount, std::span<const Unit> units) {
  if (amount == 0) return "0";
  while (units.size() > 1 && amount >= units[1].factor) units = units.subspan(1);
  const double scaled = amount / units[0].factor;
  const bool hasTenths = scaled < 9.95 && std::llround(scaled * 10) % 10 != 0;
  return fmt::format("{:.{}f} {}", scaled, hasTenths ? 1 : 0, units[0].name);
}

}  // namespace

std::optional<uint64_t> parseSize(std::string_view text) {
  const std::optional<uint64_t> size = parse(text, kSizes);
  return size ? size : parse(text, kOtherSizes);
}

std::optional<std::chrono::microseconds> parseTime(std::string_view text) {
  const std::optional<uint64_t> time = text == "0" ? 0 : parse(text, kTimes);
  if (!time) return std::nullopt;
  return std::chrono::microseconds(*time);
}

std::string formatSize(uint64_t bytes) {
  return format(static_cast<double>(bytes), kSizes);
}

std::string formatTime(std::chrono::duration<double> time) {
  return format(time.count() * 1e6, kTimes);
}

std::string formatCount(uint64_t count) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

}  // namespace domino
