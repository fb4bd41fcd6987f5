// real and double precision as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace domino::kernel::floats {

/// Appends what the server prints while extra_float_digits is positive, as it is by default.
void print(std::string& text, float value);
void print(std::string& text, double value);

/// Decimal notation, NaN or an infinity, with spaces around it. Absent for anything else, and for what is out
/// of range. T is float or double.
template <typename T>
std::optional<T> parse(std::string_view text);

}  // namespace domino::kernel::floats
