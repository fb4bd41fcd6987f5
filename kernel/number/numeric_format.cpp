// Numeric's two forms, and what can be read off its digits without arithmetic.
#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>

#include "kernel/endian.h"
#include "kernel/number/decimal.h"
#include "kernel/number/integers.h"

namespace domino::kernel::numeric {

namespace {

constexpr uint32_t kBase = 10000;
constexpr size_t kHeaderSize = 8;
constexpr uint16_t kPositive = 0, kNegative = 0x4000, kNaN = 0xC000, kInfinity = 0xD000,
                   kNegativeInfinity = 0xF000;

/// A view of the transfer format: four big-endian 16-bit fields, then the groups from the highest.
/// Neither the first group nor the last is zero.
struct Groups {
  const char* wire;

  int32_t count() const { return loadBigEndian<uint16_t>(wire); }
  /// The power of 10000 of the first group.
  int32_t weight() const { return loadBigEndian<int16_t>(wire + 2); }
  uint16_t sign() const { return loadBigEndian<uint16_t>(wire + 4); }
  int32_t scale() const { return loadBigEndian<uint16_t>(wire + 6); }
  uint32_t operator[](ptrdiff_t index) const {
    return loadBigEndian<uint16_t>(wire + kHeaderSize + 2 * index);
  }

  size_t size() const { return kHeaderSize + 2 * static_cast<size_t>(count()); }
  /// The groups, read as one integer, must be multiplied by 10 to this power to give the coefficient.
  int32_t shift() const { return kGroupDigits * (weight() + 1 - count()) + scale(); }
  /// The coefficient has this many digits, or up to three fewer.
  int32_t precision() const { return kGroupDigits * (weight() + 1) + scale(); }
};

void writeHeader(char* wire, size_t count, int64_t weight, bool negative, int32_t scale) {
  storeBigEndian(wire, static_cast<uint16_t>(count));
  storeBigEndian(wire + 2, static_cast<int16_t>(count == 0 ? 0 : weight));
  storeBigEndian(wire + 4, negative ? kNegative : kPositive);
  storeBigEndian(wire + 6, static_cast<uint16_t>(scale));
}

/// The zeros that fill up the fraction's last group.
int32_t paddingOf(int32_t scale) {
  return -scale & (kGroupDigits - 1);
}

uint32_t smallPowerOfTen(int32_t exponent) {
  return static_cast<uint32_t>(kPowersOfTen[exponent]);
}

/// The transfer format of a machine integer with a scale, without allocating.
class LocalWire {
 public:
  LocalWire(const LocalWire&) = delete;

  explicit LocalWire(Numeric value) {
    if (value.size != 0) {
      groups_.wire = value.wide;
    } else {
      write(integers::magnitude(value.coefficient), value.coefficient < 0, value.scale);
    }
  }

  LocalWire(__int128 coefficient, int32_t scale) {
    write(coefficient < 0 ? -static_cast<unsigned __int128>(coefficient) : coefficient, coefficient < 0,
          scale);
  }

  Groups groups() const { return groups_; }
  std::string_view bytes() const { return {groups_.wire, groups_.size()}; }

 private:
  template <typename Unsigned>
  void write(Unsigned magnitude, bool negative, int32_t scale) {
    char* const end = buffer_ + sizeof buffer_;
    char* first = end;
    int32_t weight = -(scale + paddingOf(scale)) / kGroupDigits - 1;
    const auto prepend = [&](uint32_t group) {
      ++weight;
      if (group != 0 || first != end) storeBigEndian(first -= 2, static_cast<uint16_t>(group));
    };
    if (const int32_t padding = paddingOf(scale); padding != 0) {
      const uint32_t unit = smallPowerOfTen(kGroupDigits - padding);
      prepend(static_cast<uint32_t>(magnitude % unit) * smallPowerOfTen(padding));
      magnitude /= unit;
    }
    for (; magnitude != 0; magnitude /= kBase) prepend(static_cast<uint32_t>(magnitude % kBase));
    writeHeader(first - kHeaderSize, (end - first) / 2, weight, negative, scale);
    groups_.wire = first - kHeaderSize;
  }

  char buffer_[kHeaderSize + size_t{2} * (kInt128Digits / kGroupDigits + 2)];
  Groups groups_;
};

Numeric wide(std::string_view wire) {
  Numeric value{};
  value.wide = wire.data();
  value.size = static_cast<uint32_t>(wire.size());
  return value;
}

bool fitsShortForm(__int128 coefficient) {
  return coefficient == static_cast<int64_t>(coefficient);
}

/// There is at least one group, and the precision is at most kInt128Digits.
__int128 coefficientOf(Groups groups) {
  const int32_t last = groups.count() - 1;
  const int32_t shift = groups.shift();
  __int128 value = 0;
  for (int32_t i = 0; i < last; ++i) value = value * kBase + groups[i];
  value = shift >= 0 ? (value * kBase + groups[last]) * kPowersOfTen[shift]
                     : value * smallPowerOfTen(kGroupDigits + shift) + groups[last] / smallPowerOfTen(-shift);
  return groups.sign() == kNegative ? -value : value;
}

bool isWellFormed(Groups groups) {
  if (groups.scale() > kMaxScale || (groups.sign() != kPositive && groups.sign() != kNegative)) return false;
  if (groups.count() == 0) return true;
  for (int32_t i = 0; i < groups.count(); ++i) {
    if (groups[i] >= kBase) return false;
  }
  const uint32_t last = groups[groups.count() - 1];
  const int32_t hidden = -groups.shift();
  return groups[0] != 0 && last != 0 &&
         (hidden <= 0 || (hidden < kGroupDigits && last % smallPowerOfTen(hidden) == 0));
}

[[noreturn, gnu::cold]] void throwMalformed() {
  throw std::runtime_error("a binary numeric value is malformed");
}

/// The digits of the coefficient's magnitude, without leading zeros.
std::string digitsOf(Numeric value) {
  if (value.size == 0) return std::to_string(integers::magnitude(value.coefficient));
  const Groups groups{value.wide};
  std::string digits = std::to_string(groups[0]);
  for (int32_t i = 1; i < groups.count(); ++i) {
    for (uint32_t unit = kBase / 10; unit != 0; unit /= 10)
      digits += static_cast<char>('0' + groups[i] / unit % 10);
  }
  digits.resize(digits.size() + groups.shift(), '0');
  return digits;
}

int32_t compareMagnitudes(Groups a, Groups b) {
  if (a.weight() != b.weight()) return integers::compare(a.weight(), b.weight());
  const size_t common = std::min(a.size(), b.size()) - kHeaderSize;
  const int order = std::memcmp(a.wire + kHeaderSize, b.wire + kHeaderSize, common);
  return order != 0 ? integers::compare(order, 0) : integers::compare(a.count(), b.count());
}

}  // namespace

Kind kindOf(Numeric value) {
  switch (value.size == 0 ? kPositive : Groups{value.wide}.sign()) {
    case kNaN:
      return Kind::NaN;
    case kInfinity:
      return Kind::Infinity;
    case kNegativeInfinity:
      return Kind::NegativeInfinity;
    default:
      return Kind::Finite;
  }
}

Numeric special(Kind kind) {
  // The server sends the infinities with a scale of 32, which means nothing.
  const char* wire = kind == Kind::NaN        ? "\0\0\0\0\xC0\0\0\0"
                     : kind == Kind::Infinity ? "\0\0\0\0\xD0\0\0\x20"
                                              : "\0\0\0\0\xF0\0\0\x20";
  return wide({wire, kHeaderSize});
}

int32_t displayScale(Numeric value) {
  if (value.size == 0) return value.scale;
  return isFinite(value) ? Groups{value.wide}.scale() : 0;
}

int signOf(Numeric value) {
  if (value.size == 0) return integers::compare(value.coefficient, 0);
  const uint16_t sign = Groups{value.wide}.sign();
  return sign == kNaN ? 0 : sign == kPositive || sign == kInfinity ? 1 : -1;
}

LeadingGroup leadingGroup(Numeric value) {
  if (signOf(value) == 0) return {};
  const LocalWire wire(value);
  return {wire.groups().weight(), static_cast<int32_t>(wire.groups()[0])};
}

int32_t integerDigits(Numeric value) {
  const auto [weight, group] = leadingGroup(value);
  return kGroupDigits * weight + 1 + (group >= 10) + (group >= 100) + (group >= 1000);
}

std::optional<__int128> coefficientAt(Numeric value, int32_t scale) {
  constexpr int32_t kShortDigits = std::numeric_limits<int64_t>::digits10 + 1;
  const Groups groups{value.size == 0 ? nullptr : value.wide};
  const int32_t shift = scale - displayScale(value);
  if ((value.size == 0 ? kShortDigits : groups.precision()) + shift > kInt128Digits) return std::nullopt;
  return (value.size == 0 ? value.coefficient : coefficientOf(groups)) * kPowersOfTen[shift];
}

Numeric fromScaled(Arena& arena, __int128 coefficient, int32_t scale) {
  if (fitsShortForm(coefficient)) return {{static_cast<int64_t>(coefficient)}, scale, 0};
  return wide(arena.copy(LocalWire(coefficient, scale).bytes()));
}

Numeric fromWire(std::string_view wire) {
  const Groups groups{wire.data()};
  if (wire.size() < kHeaderSize || wire.size() != groups.size()) throwMalformed();
  if (!isWellFormed(groups)) {
    if (isFinite(wide(wire))) throwMalformed();
    return special(kindOf(wide(wire)));
  }
  if (groups.count() == 0) return {{0}, groups.scale(), 0};
  if (groups.precision() <= kInt128Digits) {
    const __int128 coefficient = coefficientOf(groups);
    if (fitsShortForm(coefficient)) return {{static_cast<int64_t>(coefficient)}, groups.scale(), 0};
  }
  return wide(wire);
}

void appendWire(std::string& wire, Numeric value) {
  wire.append(LocalWire(value).bytes());
}

Decimal Decimal::of(Numeric value) {
  const int32_t scale = displayScale(value);
  if (const auto coefficient = coefficientAt(value, scale)) return {*coefficient, scale};
  const BigInteger magnitude = BigInteger::fromDigits(digitsOf(value));
  return {signOf(value) < 0 ? -magnitude : magnitude, scale};
}

Status overflow(Context& context) {
  return context.fail("22003", "value overflows numeric format");
}

Status pack(Context& context, const Decimal& value, Numeric& result) {
  if (value.scale < 0) return pack(context, {value.at(0), 0}, result);
  if (value.scale > kMaxScale) return overflow(context);
  if (const auto coefficient = value.coefficient.toInt128()) {
    result = fromScaled(context.arena, *coefficient, value.scale);
    return Status::Ok;
  }
  std::string digits = value.coefficient.digits();
  int32_t whole = static_cast<int32_t>(digits.size()) - value.scale;
  if (whole > kMaxIntegerDigits) return overflow(context);
  digits.insert(0, paddingOf(whole), '0');
  whole += paddingOf(whole);
  const size_t count = digits.find_last_not_of('0') / kGroupDigits + 1;
  digits.resize(count * kGroupDigits, '0');

  char* wire = context.arena.allocate(kHeaderSize + 2 * count);
  writeHeader(wire, count, whole / kGroupDigits - 1, value.coefficient.sign() < 0, value.scale);
  for (size_t i = 0; i < count; ++i) {
    uint16_t group = 0;
    std::from_chars(digits.data() + kGroupDigits * i, digits.data() + kGroupDigits * (i + 1), group);
    storeBigEndian(wire + kHeaderSize + 2 * i, group);
  }
  result = wide({wire, kHeaderSize + 2 * count});
  return Status::Ok;
}

void print(std::string& text, Numeric value) {
  if (signOf(value) < 0) text += '-';
  if (!isFinite(value)) {
    text += kindOf(value) == Kind::NaN ? "NaN" : "Infinity";
    return;
  }
  const std::string digits = digitsOf(value);
  const size_t scale = displayScale(value);
  if (digits.size() <= scale) text.append(scale + 1 - digits.size(), '0');
  text += digits;
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
}

int32_t compare(Numeric a, Numeric b) {
  if (a.size == 0 && b.size == 0 && a.scale == b.scale)
    return integers::compare(a.coefficient, b.coefficient);
  if (!isFinite(a) || !isFinite(b)) return integers::compare(kindOf(a), kindOf(b));
  const int sign = signOf(a);
  if (sign == 0 || sign != signOf(b)) return integers::compare(sign, signOf(b));
  if (a.size == 0 && b.size == 0) {
    const int32_t scale = std::max(a.scale, b.scale);
    const auto left = coefficientAt(a, scale);
    const auto right = coefficientAt(b, scale);
    if (left && right) return integers::compare(*left, *right);
  }
  return sign * compareMagnitudes(LocalWire(a).groups(), LocalWire(b).groups());
}

Numeric normalize(Arena& arena, Numeric value) {
  if (value.size == 0) {
    if (value.coefficient == 0) return fromInteger(0);
    for (; value.scale > 0 && value.coefficient % 10 == 0; --value.scale) value.coefficient /= 10;
    return value;
  }
  if (!isFinite(value)) return value;
  const Groups groups{value.wide};
  int32_t scale = groups.scale() - groups.shift();
  for (uint32_t last = groups[groups.count() - 1]; last % 10 == 0; last /= 10) --scale;
  scale = std::max(scale, 0);
  if (scale == groups.scale()) return value;
  char* wire = arena.allocate(value.size);
  std::memcpy(wire, value.wide, value.size);
  writeHeader(wire, groups.count(), groups.weight(), groups.sign() == kNegative, scale);
  return fromWire({wire, value.size});
}

}  // namespace domino::kernel::numeric
