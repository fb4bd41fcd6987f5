// The one calling convention between generated code and SQL functions.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/context.h"
#include "kernel/environment.h"

namespace domino::kernel {

/// What is known about one call of a function before any row is seen.
struct CallShape {
  std::vector<Type> arguments;
  /// For each argument that is a constant other than NULL, its binary transfer format.
  std::vector<std::optional<std::string>> constants;
  Type result;
  Collation collation;  ///< The one that the function works under.
};

/// What a function works out once for a call: a collator, a time zone, a parsed pattern.
struct Prepared {
  virtual ~Prepared() = default;
};

struct Site {
  CallShape shape;
  Environment* environment = nullptr;
  std::unique_ptr<const Prepared> prepared;
};

/// `nulls` is only set for a function that is not strict. The result may point into the arguments.
using Kernel = Status (*)(Context& context, const Site& site, const Datum* arguments, const bool* nulls,
                          Datum& result);

}  // namespace domino::kernel
