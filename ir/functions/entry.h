// Makes a line of the function table from a plainly typed C++ function.
//
// The function's parameters may be, in any order:
//   bool, int16_t, int32_t, int64_t, float, double,
//   Interval, Numeric, std::string_view or Datum     the next SQL argument
//   Context&, const Site&                            those of the call
//   const P&, where P derives from Prepared          what `prepare` made
//   T&, where T is one of the argument types         the result
// It either returns its result, and then cannot fail, or returns a Status and has a result parameter.
#pragma once

#include <array>
#include <deque>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

#include "ir/function_table.h"

namespace domino::ir::functions {

using kernel::Context;
using kernel::Datum;
using kernel::Site;
using kernel::Status;
using Signature = std::initializer_list<Oid>;

/// A line of the table. It refers to its name and signature, and so lasts only until Table::add returns.
struct Entry {
  using Accepts = decltype(Function::accepts);
  using Prepare = decltype(Function::prepare);

  std::string_view name;
  Signature signature;
  Oid result;
  kernel::Kernel kernel;
  bool strict = true;
  bool fallible = true;
  Inline inlinedAs = Inline::None;
  Accepts acceptsCall = nullptr;
  Prepare prepareCall = nullptr;

  Entry inlined(Inline as) const;
  Entry accepts(Accepts test) const;
  Entry prepare(Prepare make) const;
  /// For a kernel that returns a Status, but Status::Error for no value that a table can hold.
  Entry infallible() const;
  /// The kernel is also called with NULL arguments.
  Entry nonStrict() const;
};

class Table {
 public:
  void add(std::initializer_list<Entry> entries);
  std::span<const Function> functions() const { return functions_; }

 private:
  std::deque<std::string> names_;
  std::vector<Function> functions_;
};

namespace thunk {

template <typename T>
auto& slot(auto& datum) {
  if constexpr (std::is_same_v<T, bool>) return datum.boolean;
  if constexpr (std::is_same_v<T, int16_t>) return datum.int16;
  if constexpr (std::is_same_v<T, int32_t>) return datum.int32;
  if constexpr (std::is_same_v<T, int64_t>) return datum.int64;
  if constexpr (std::is_same_v<T, float>) return datum.float32;
  if constexpr (std::is_same_v<T, double>) return datum.float64;
  if constexpr (std::is_same_v<T, kernel::Interval>) return datum.interval;
  if constexpr (std::is_same_v<T, kernel::Numeric>) return datum.numeric;
  if constexpr (std::is_same_v<T, Datum>) return datum;
}

template <typename T>
void store(Datum& datum, T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    datum.bytes = kernel::Bytes::of(value);
  } else {
    slot<T>(datum) = value;
  }
}

template <typename P>
inline constexpr bool kIsArgument = !std::is_reference_v<P>;

template <typename... Parameters>
struct Last {
  using Type = typename decltype((std::type_identity<Parameters>{}, ...))::type;
};

template <typename P, typename Result>
[[gnu::always_inline]] inline P pass(Context& context, const Site& site, const Datum* argument,
                                     Result& result) {
  if constexpr (std::is_same_v<P, std::string_view>) {
    return argument->bytes.view();
  } else if constexpr (kIsArgument<P>) {
    return slot<P>(*argument);
  } else if constexpr (std::is_same_v<P, Context&>) {
    return context;
  } else if constexpr (std::is_same_v<P, const Site&>) {
    return site;
  } else if constexpr (std::is_same_v<P, Result&>) {
    return result;
  } else {
    return static_cast<P>(*site.prepared);
  }
}

template <auto F, typename = decltype(F)>
struct Of;

template <auto F, typename R, typename... Parameters, bool NoThrow>
struct Of<F, R (*)(Parameters...) noexcept(NoThrow)> {
  static constexpr bool kFallible = std::is_same_v<R, Status>;
  using Result = std::conditional_t<kFallible, std::remove_cvref_t<typename Last<R, Parameters...>::Type>, R>;

  /// How many SQL arguments come before a parameter.
  static consteval size_t argumentsBefore(size_t parameter) {
    size_t position = 0;
    size_t count = 0;
    ((count += position++ < parameter && kIsArgument<Parameters>), ...);
    return count;
  }

  template <size_t... I>
  [[gnu::always_inline]] static R apply(Context& context, const Site& site, const Datum* arguments,
                                        Result& result, std::index_sequence<I...>) {
    return F(pass<Parameters>(context, site, arguments + argumentsBefore(I), result)...);
  }

  static Status kernel(Context& context, const Site& site, const Datum* arguments, const bool*,
                       Datum& result) {
    Result value{};
    Status status = Status::Ok;
    if constexpr (kFallible) {
      status = apply(context, site, arguments, value, std::index_sequence_for<Parameters...>{});
    } else {
      value = apply(context, site, arguments, value, std::index_sequence_for<Parameters...>{});
    }
    store(result, value);
    return status;
  }
};

/// `Compare` gives an int32_t order. The bits of `Holds` stand for less, equal and greater.
template <auto Compare, unsigned Holds>
Status comparison(Context& context, const Site& site, const Datum* arguments, const bool* nulls,
                  Datum& result) {
  Datum order;
  const Status status = Of<Compare>::kernel(context, site, arguments, nulls, order);
  result.boolean = (Holds & (order.int32 < 0 ? 1U : order.int32 == 0 ? 2U : 4U)) != 0;
  return status;
}

}  // namespace thunk

/// A function that gives NULL for any NULL argument.
template <auto F>
Entry strict(std::string_view name, Signature signature, Oid result) {
  return {name, signature, result, &thunk::Of<F>::kernel, true, thunk::Of<F>::kFallible};
}

/// A kernel that reads its arguments itself: a variadic one, or with `nonStrict` one that takes NULLs.
inline Entry raw(std::string_view name, Signature signature, Oid result, kernel::Kernel kernel) {
  return {name, signature, result, kernel};
}

/// The kernels of =, <>, <, <=, > and >=, in this order.
struct Comparisons {
  std::array<kernel::Kernel, 6> kernels;
  bool fallible;
};

/// From one function whose int32_t result is negative, zero or positive.
template <auto Compare>
inline constexpr Comparisons comparisons{
    {&thunk::comparison<Compare, 2>, &thunk::comparison<Compare, 5>, &thunk::comparison<Compare, 1>,
     &thunk::comparison<Compare, 3>, &thunk::comparison<Compare, 4>, &thunk::comparison<Compare, 6>},
    thunk::Of<Compare>::kFallible};

struct ComparisonOptions {
  bool inlined = false;
  bool infallible = false;  ///< As Entry::infallible.
  Entry::Accepts accepts = nullptr;
  Entry::Prepare prepare = nullptr;
};

/// Adds six lines. Their names are `pattern` with its `%` replaced by eq, ne, lt, le, gt and ge.
void addComparisons(Table& table, std::string_view pattern, Signature signature, const Comparisons& kernels,
                    const ComparisonOptions& options = {});

}  // namespace domino::ir::functions
