// Dates and times as text, under DateStyle ISO and IntervalStyle postgres.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernel/datum.h"

namespace domino::kernel::time {

void appendDate(std::string& text, int32_t date);
void appendTime(std::string& text, int64_t time);
void appendTimestamp(std::string& text, int64_t timestamp);
/// As a clock shows it that is `offset` seconds east of UTC.
void appendTimestamptz(std::string& text, int64_t timestamp, int32_t offset = 0);
/// Servers before 17 have no infinite intervals.
void appendInterval(std::string& text, Interval interval, bool hasInfinities = true);

// These take only spellings that mean the same under every setting and on every server, and apply no type
// modifier. No result means that the server must be asked, not that the text is wrong.

/// `2024-02-29`, perhaps with `BC`; `infinity` and `-infinity`.
std::optional<int32_t> parseDate(std::string_view text);
/// `12:30`, perhaps with seconds and up to six decimals.
std::optional<int64_t> parseTime(std::string_view text);
/// A date, perhaps with a time.
std::optional<int64_t> parseTimestamp(std::string_view text);
/// A date, a time and an offset such as `+02`, `-03:30` or `Z`. With `inUtc`, the last two may be left out.
std::optional<int64_t> parseTimestamptz(std::string_view text, bool inUtc = false);
/// Whole numbers of units, perhaps followed by a time: `1 year 2 days 03:00`.
std::optional<Interval> parseInterval(std::string_view text);

}  // namespace domino::kernel::time
