// An integer of any size. It wraps GMP's C interface, whose header costs far less to compile than gmpxx.h.
#pragma once

#include <gmp.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace domino::kernel {

class BigInteger {
 public:
  BigInteger() { mpz_init(value_); }
  BigInteger(__int128 value);
  BigInteger(const BigInteger& other) { mpz_init_set(value_, other.value_); }
  BigInteger(BigInteger&& other) noexcept : BigInteger() { mpz_swap(value_, other.value_); }
  BigInteger& operator=(BigInteger other) noexcept {
    mpz_swap(value_, other.value_);
    return *this;
  }
  ~BigInteger() { mpz_clear(value_); }

  /// Digits alone, at least one.
  static BigInteger fromDigits(const std::string& digits, int base = 10);
  static BigInteger powerOfTen(int64_t exponent);
  /// Limbs are 64-bit words in two's complement, the lowest first.
  static BigInteger fromLimbs(std::string_view limbs);

  std::vector<uint64_t> toLimbs() const;
  std::optional<__int128> toInt128() const;
  /// The magnitude in decimal.
  std::string digits() const;
  /// The nearest T to this * 2^exponent, with ties to even. It may be infinite. T is float or double.
  template <typename T>
  T toFloat(int64_t exponent) const;

  int sign() const { return mpz_sgn(value_); }
  BigInteger abs() const { return sign() < 0 ? -*this : *this; }
  /// Rounded down.
  BigInteger squareRoot() const;

  BigInteger operator-() const { return BigInteger() - *this; }
  BigInteger operator+(const BigInteger& other) const { return apply(mpz_add, other); }
  BigInteger operator-(const BigInteger& other) const { return apply(mpz_sub, other); }
  BigInteger operator*(const BigInteger& other) const { return apply(mpz_mul, other); }
  /// Toward zero, as for the built-in integers.
  BigInteger operator/(const BigInteger& other) const { return apply(mpz_tdiv_q, other); }
  BigInteger operator%(const BigInteger& other) const { return apply(mpz_tdiv_r, other); }
  BigInteger operator<<(int64_t bits) const;
  bool operator<(const BigInteger& other) const { return mpz_cmp(value_, other.value_) < 0; }

 private:
  BigInteger apply(void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr), const BigInteger& other) const;
  int64_t bitWidth() const { return static_cast<int64_t>(mpz_sizeinbase(value_, 2)); }

  mpz_t value_;
};

}  // namespace domino::kernel
