#include "kernel/number/big_integer.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace domino::kernel {

namespace {
constexpr int64_t kLimbBits = 64;
static_assert(GMP_NUMB_BITS == kLimbBits);
}  // namespace

BigInteger::BigInteger(__int128 value) : BigInteger() {
  const auto magnitude = value < 0 ? -static_cast<unsigned __int128>(value) : value;
  mp_limb_t* limbs = mpz_limbs_write(value_, 2);
  limbs[0] = static_cast<uint64_t>(magnitude);
  limbs[1] = static_cast<uint64_t>(magnitude >> kLimbBits);
  mpz_limbs_finish(value_, value < 0 ? -2 : 2);
}

BigInteger BigInteger::fromDigits(const std::string& digits, int base) {
  BigInteger result;
  mpz_set_str(result.value_, digits.c_str(), base);
  return result;
}

BigInteger BigInteger::powerOfTen(int64_t exponent) {
  BigInteger result;
  mpz_ui_pow_ui(result.value_, 10, exponent);
  return result;
}

BigInteger BigInteger::fromLimbs(std::string_view limbs) {
  BigInteger result;
  mpz_import(result.value_, limbs.size() / sizeof(uint64_t), -1, sizeof(uint64_t), 0, 0, limbs.data());
  const bool negative = !limbs.empty() && (limbs.back() & 0x80) != 0;
  return negative ? result - (BigInteger(1) << static_cast<int64_t>(limbs.size()) * 8) : result;
}

std::vector<uint64_t> BigInteger::toLimbs() const {
  std::vector<uint64_t> limbs(bitWidth() / kLimbBits + 1);
  mpz_export(limbs.data(), nullptr, -1, sizeof(uint64_t), 0, 0, value_);
  if (sign() < 0) mpn_neg(limbs.data(), limbs.data(), static_cast<mp_size_t>(limbs.size()));
  return limbs;
}

std::optional<__int128> BigInteger::toInt128() const {
  if (bitWidth() >= 2 * kLimbBits) return std::nullopt;
  return sign() * (static_cast<__int128>(mpz_getlimbn(value_, 1)) << kLimbBits | mpz_getlimbn(value_, 0));
}

std::string BigInteger::digits() const {
  std::string text(mpz_sizeinbase(value_, 10) + 2, '\0');
  mpz_get_str(text.data(), 10, value_);
  text.resize(text.find('\0'));
  return sign() < 0 ? text.substr(1) : text;
}

template <typename T>
T BigInteger::toFloat(int64_t exponent) const {
  using Limits = std::numeric_limits<T>;
  // Bits go that exceed the precision, or that lie below the least subnormal number.
  const int64_t dropped =
      std::max({int64_t{0}, bitWidth() - Limits::digits, Limits::min_exponent - Limits::digits - exponent});
  const BigInteger magnitude = abs();
  BigInteger kept;
  mpz_tdiv_q_2exp(kept.value_, magnitude.value_, dropped);
  uint64_t mantissa = mpz_getlimbn(kept.value_, 0);
  if (dropped > 0 && mpz_tstbit(magnitude.value_, dropped - 1) != 0) {
    const bool isTie = static_cast<int64_t>(mpz_scan1(magnitude.value_, 0)) == dropped - 1;
    mantissa += isTie ? mantissa % 2 : 1;
  }
  const T result = std::ldexp(static_cast<T>(mantissa), static_cast<int>(exponent + dropped));
  return sign() < 0 ? -result : result;
}

template float BigInteger::toFloat<float>(int64_t) const;
template double BigInteger::toFloat<double>(int64_t) const;

BigInteger BigInteger::squareRoot() const {
  BigInteger result;
  mpz_sqrt(result.value_, value_);
  return result;
}

BigInteger BigInteger::operator<<(int64_t bits) const {
  BigInteger result;
  mpz_mul_2exp(result.value_, value_, bits);
  return result;
}

BigInteger BigInteger::apply(void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr),
                             const BigInteger& other) const {
  BigInteger result;
  operation(result.value_, value_, other.value_);
  return result;
}

}  // namespace domino::kernel
