#include "kernel/number/float_text.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>

namespace domino::kernel::floats {

namespace {

/// A positive number in the form d.ddde+xx.
struct Scientific {
  std::string text;
  std::string digits;
  int exponent;

  /// Without a precision, it has the fewest digits that read back as the value.
  template <typename T>
  explicit Scientific(T value, auto... precision) {
    char buffer[32];
    text.assign(
        buffer,
        std::to_chars(buffer, std::end(buffer), value, std::chars_format::scientific, precision...).ptr);
    const size_t mark = text.find('e');
    digits = text.substr(0, mark).erase(1, 1);
    exponent = std::stoi(text.substr(mark + 1));
  }

  /// Whether it is an integer with one significant bit more than T has, and so halfway between two Ts.
  template <typename T>
  bool isHalfway() const {
    const int zeros = exponent + 1 - static_cast<int>(digits.size());
    if (zeros < 0 || digits == "0") return false;
    uint64_t odd = std::stoull(digits);
    odd >>= std::countr_zero(odd);
    for (int i = 0; i < zeros; ++i) {
      if (__builtin_mul_overflow(odd, 5, &odd)) return false;
    }
    return std::bit_width(odd) == std::numeric_limits<T>::digits + 1;
  }

  template <typename T>
  bool readsAs(T value) const {
    T read = 0;
    std::from_chars(text.data(), text.data() + text.size(), read);
    return read == value;
  }
};

/// The server never prints a number that reads back only by rounding a tie: 1e23 is 9.999999999999999e+22.
template <typename T>
Scientific shortest(T value) {
  Scientific number(value);
  if (!number.isHalfway<T>()) return number;
  do {
    number = Scientific(value, static_cast<int>(number.digits.size()));
  } while (number.isHalfway<T>() || !number.readsAs(value));
  return number;
}

template <typename T>
void printFloat(std::string& text, T value) {
  constexpr int kLeastPlainExponent = -4;
  if (std::isnan(value)) {
    text += "NaN";
    return;
  }
  if (std::signbit(value)) text += '-';
  if (std::isinf(value)) {
    text += "Infinity";
    return;
  }
  const Scientific number = shortest(std::fabs(value));
  const int whole = number.exponent + 1;
  if (number.exponent < kLeastPlainExponent || number.exponent >= std::numeric_limits<T>::digits10) {
    text += number.text;
  } else if (whole <= 0) {
    text.append("0.").append(-whole, '0').append(number.digits);
  } else if (number.digits.size() <= static_cast<size_t>(whole)) {
    text.append(number.digits).append(whole - number.digits.size(), '0');
  } else {
    text.append(number.digits, 0, whole).append(".").append(number.digits, whole);
  }
}

}  // namespace

void print(std::string& text, float value) {
  printFloat(text, value);
}

void print(std::string& text, double value) {
  printFloat(text, value);
}

}  // namespace domino::kernel::floats
