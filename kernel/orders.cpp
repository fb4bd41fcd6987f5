#include "kernel/orders.h"

#include <algorithm>
#include <compare>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "kernel/wire_reader.h"

namespace domino::kernel {
namespace {

template <typename Value>
int threeWay(const Value& a, const Value& b) {
  return a < b ? -1 : int{b < a};
}

/// Its bytes are the address family, the length of the mask, two that do not count, and the address.
struct Inet {
  explicit Inet(std::string_view wire)
      : family(wire[0]), maskBits(static_cast<uint8_t>(wire[1])), address(wire.substr(4)) {}

  std::string firstBits(size_t bits) const {
    std::string prefix(address.substr(0, (bits + 7) / 8));
    if (bits % 8 != 0) prefix.back() = static_cast<char>(prefix.back() & (0xFF00 >> bits % 8));
    return prefix;
  }

  char family;
  size_t maskBits;
  std::string_view address;
};

/// All that the server compares of a tsvector, in its order of weight.
struct Tsvector {
  /// Whether it lacks positions; its text; and, negated, the number of positions and each with its weight.
  using Lexeme = std::tuple<bool, std::string_view, std::vector<int>>;

  explicit Tsvector(std::string_view wire) {
    constexpr int kPositionBits = 14;
    WireReader reader(wire);
    count = reader.read<int32_t>();
    for (int32_t i = 0; i < count; ++i) {
      const std::string_view text = reader.string();
      const auto positions = reader.read<uint16_t>();
      std::vector<int> numbers{-positions};
      for (int n = 0; n < positions; ++n) {
        const auto packed = reader.read<uint16_t>();
        numbers.insert(numbers.end(), {-(packed % (1 << kPositionBits)), -(packed >> kPositionBits)});
      }
      storedBytes += sizeof(int32_t) + text.size();
      if (positions > 0) storedBytes += storedBytes % 2 + sizeof(uint16_t) * (1 + positions);
      lexemes.emplace_back(positions == 0, text, std::move(numbers));
    }
  }

  size_t storedBytes = 0;
  int32_t count;
  std::vector<Lexeme> lexemes;
};

}  // namespace

int compareInets(std::string_view a, std::string_view b) {
  const Inet left(a);
  const Inet right(b);
  const size_t common = std::min(left.maskBits, right.maskBits);
  const auto key = [&](const Inet& inet) {
    return std::tuple(inet.family, inet.firstBits(common), inet.maskBits, inet.address);
  };
  return threeWay(key(left), key(right));
}

// The format is a version and the text. A dot ends a label, and so comes before every character of one.
int compareLtrees(std::string_view a, std::string_view b) {
  const auto [left, right] = std::ranges::mismatch(a, b);
  const auto rank = [](auto place, std::string_view text) {
    return place == text.end() ? -2 : *place == '.' ? -1 : static_cast<uint8_t>(*place);
  };
  return threeWay(rank(left, a), rank(right, b));
}

int compareTsvectors(std::string_view a, std::string_view b) {
  const Tsvector left(a);
  const Tsvector right(b);
  return threeWay(std::tie(left.storedBytes, left.count, left.lexemes),
                  std::tie(right.storedBytes, right.count, right.lexemes));
}

}  // namespace domino::kernel
