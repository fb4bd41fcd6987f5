// Computes an expression of the clock, or of ir::variable, for one value of that. It calls the kernels in
// turn, with no generated code, for it runs when the clock moves and never for a row.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ir/expression.h"
#include "kernel/context.h"
#include "kernel/environment.h"

namespace domino::ir {

/// One thread uses it at a time.
class TimeFunction {
 public:
  /// The expression is made of calls and constants, and may use one column: the key. What has no kernel goes
  /// to Settings::compute. The environment must outlive this.
  TimeFunction(const ExprPtr& expression, kernel::Environment& environment);
  TimeFunction(TimeFunction&&) noexcept;
  ~TimeFunction();

  /// Whether the expression would need neither a key nor the server.
  static bool hasKernels(const Expression& expression, const kernel::Settings& settings);

  /// The last two are for an expression that rises.
  enum class Bound {
    Exact,
    Lowest,   ///< No value at this argument or a later one is below it.
    Highest,  ///< No value at this argument or an earlier one is above it.
  };
  struct Failure : std::runtime_error {
    explicit Failure(kernel::Error raised) : runtime_error(raised.message), error(std::move(raised)) {}
    kernel::Error error;
  };
  /// The key and the result are encoded as rows of one column. Throws Failure.
  std::string at(int64_t argument, Bound bound = Bound::Exact, std::string_view key = {});

 private:
  class Node;
  std::unique_ptr<Node> root_;
  kernel::Context context_;
};

/// The type is one that kernel::text::Printer prints.
ExprPtr makeConstant(const Type& type, kernel::Datum value);
/// Of an integer, a date or a timestamp.
ExprPtr makeConstant(const Type& type, int64_t value);

}  // namespace domino::ir
