// What `accepts` and `prepare` read from a call's constant arguments.
#pragma once

#include <optional>

#include "kernel/site.h"
#include "kernel/wire.h"

namespace domino::ir::functions {

/// The argument's type must be integer.
inline std::optional<int32_t> constantInteger(const kernel::CallShape& shape, size_t argument) {
  if (!shape.constants[argument]) return std::nullopt;
  return kernel::fromWire(kernel::Rep::Int32, *shape.constants[argument]).int32;
}

}  // namespace domino::ir::functions
