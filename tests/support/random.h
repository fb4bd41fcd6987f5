// Seeded choices, the same on every machine.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace domino::testing {

/// A number from the environment, such as DOMINO_SEED.
inline uint64_t numberFromEnvironment(const char* name, uint64_t fallback) {
  const char* text = std::getenv(name);
  return text && *text ? std::stoull(text) : fallback;
}

inline uint64_t firstSeed() {
  return numberFromEnvironment("DOMINO_SEED", 1);
}

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  size_t below(size_t limit) { return engine_() % limit; }
  bool chance(int percent) { return between(1, 100) <= percent; }

  template <typename Item>
  Item among(const std::vector<Item>& items) {
    return items.at(engine_() % items.size());
  }
  std::string among(std::initializer_list<const char*> texts) { return among(std::vector(texts)); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace domino::testing
