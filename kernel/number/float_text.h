// real and double precision as text.
#pragma once

#include <string>

namespace domino::kernel::floats {

/// Appends what the server prints while extra_float_digits is positive, as it is by default.
void print(std::string& text, float value);
void print(std::string& text, double value);

}  // namespace domino::kernel::floats
