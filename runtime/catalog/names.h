// Enumerations that the catalog stores by name.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string_view>

namespace domino::catalog {

/// `names` is in the order of the enumeration.
template <typename Enum>
Enum parseName(std::span<const std::string_view> names, std::string_view name, std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw std::runtime_error(fmt::format("the catalog has an unknown {}: {}", what, name));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace domino::catalog
