// Equality and order of values, as a type's default operator class has them.
#pragma once

#include <memory>

#include "kernel/context.h"
#include "kernel/environment.h"

namespace domino::kernel {

/// Whether this machine is sure to agree with the server on which values are equal.
bool hasEquality(const Type& type);
/// Whether it is sure to agree on their order.
bool hasOrder(const Type& type);
/// As hasOrder(), where a text::Delegate may compare the texts.
bool hasOrderWithDelegate(const Type& type);
/// The type under the C collation, which every machine has.
Type withPlainCollation(Type type);
/// Whether equal values are always spelled alike, so that the value serves as its own key.
bool isItsOwnKey(const Type& type);

class Comparer {
 public:
  Comparer(Environment& environment, const Type& type);
  Comparer(Comparer&&) noexcept;
  ~Comparer();

  /// Negative, zero or positive. Needs hasOrder, or hasOrderWithDelegate and a delegate.
  int compare(Context& context, Datum a, Datum b) const;
  /// Needs hasEquality.
  bool equal(Context& context, Datum a, Datum b) const;
  /// A value of the same Rep, whose row encoding is the same for exactly the values equal to this one.
  /// It is for keys alone, and may be no valid value of the type. Needs hasEquality.
  Datum key(Context& context, Datum value) const;

 private:
  struct Rules;
  std::unique_ptr<Rules> rules_;
};

}  // namespace domino::kernel
