// Which SQL functions are compiled. What is not found here is computed by the server.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "ir/relation.h"
#include "kernel/accumulator.h"
#include "kernel/site.h"

namespace domino::ir {

/// What the code generator may write in place of a call. It calls the kernel where the short way does not
/// apply (overflow, a wide numeric, an infinite date), so the kernel alone defines results and errors.
/// The arguments of a comparison or of arithmetic are both integers (with bool, date, time and the
/// timestamps, where their order is the integers'), both floats, or both numerics. Widths may differ.
enum class Inline {
  None,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  Negate,
  Widen,  ///< A cast that cannot fail: an integer to a wider one, a float or numeric; real to double.
};

struct Function {
  std::string_view name;       ///< As Call::name.
  std::vector<Oid> signature;  ///< As Call::signature. For an "io cast", its argument's base type.
  Oid result;
  kernel::Kernel kernel;
  bool strict = true;
  bool fallible = true;
  Inline inlined = Inline::None;
  /// If set, tells whether the kernel is sure to agree with the server on this call.
  bool (*accepts)(const kernel::CallShape&, const kernel::Settings&) = nullptr;
  /// If set, makes Site::prepared.
  std::unique_ptr<const kernel::Prepared> (*prepare)(const kernel::CallShape&,
                                                     kernel::Environment&) = nullptr;
};

std::span<const Function> functionTable();

/// `expression` is a Call. Null if the server must compute it.
const Function* findFunction(const Expression& expression, const kernel::Settings& settings);

kernel::Site makeSite(const Function& function, const Expression& expression,
                      kernel::Environment& environment);

struct AggregateFunction {
  enum class Kind {
    Count,        ///< Generated.
    IntegerSum,   ///< Generated: the sum of smallint or integer, as a bigint.
    Accumulated,  ///< By `accumulator`, which is not given rows whose first argument is NULL.
    Least,        ///< The first value that is not NULL, in the type's order.
    Greatest,
    AnyValue,
    Ordered,  ///< By `accumulator`, over the whole group in order. It is given NULLs too.
    // The value at a fraction of the way through those that are not NULL, in the order of the call's one key:
    Percentile,  ///< that of percentile_disc,
    Below,       ///< or one of the two that percentile_cont lies between.
    Above,
  };
  std::string_view name;
  std::vector<Oid> signature;
  Kind kind;
  kernel::Accumulator accumulator{};
};

std::span<const AggregateFunction> aggregateTable();

/// Null if it is not compiled. count, min, max and any_value match any signature.
/// jsonb_agg takes jsonb alone: the binder wraps any other argument in to_jsonb.
const AggregateFunction* findAggregate(const AggregateCall& call);

/// Whether it keeps all of its group's values, even where nothing is retracted.
bool keepsValues(const AggregateCall& call);

kernel::Site makeSite(const AggregateCall& call, std::span<const ColumnInfo> columns,
                      kernel::Environment& environment);

}  // namespace domino::ir
