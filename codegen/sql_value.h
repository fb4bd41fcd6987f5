// A SQL value in the registers of generated code.
#pragma once

#include "codegen/llvm/emitter.h"
#include "kernel/datum.h"

namespace domino::codegen {

using kernel::Rep;

/// The type of SqlValue::low.
Machine machineOf(Rep rep);
/// The bytes of a Datum that the Rep uses.
size_t sizeOf(Rep rep);
/// Bool counts.
bool isInteger(Rep rep);

/// While it is NULL, `low` and `high` mean nothing.
struct SqlValue {
  Rep rep;
  Value null;
  Value low;   ///< The whole value, or the first word of an Interval, Numeric or Bytes.
  Value high;  ///< The second word of those; else zero.

  static SqlValue of(Emitter& e, Rep rep, Value low) { return {rep, e.bit(false), low, e.word(0)}; }
  static SqlValue nullOf(Emitter& e, Rep rep);
  /// The bytes that it points at become part of the code.
  static SqlValue constant(Emitter& e, Rep rep, kernel::Datum value);
  /// From the layout of a Datum.
  static SqlValue load(Emitter& e, Rep rep, Value null, Value address);
  void store(Emitter& e, Value address) const;

  Value isTrue() const { return (!null) & low; }
  Value isFalse() const { return !(null | low); }
  /// Of a Numeric: zero for the short form, whose scale is then `high`.
  Value wideSize() const { return high >> 32; }
};

/// One value that is reached on several paths.
class Choice {
 public:
  Choice(Emitter& e, Rep rep);

  void giveIf(Value condition, const SqlValue& value);
  /// A label must be entered next.
  void give(const SqlValue& value);
  /// Ends the last path, and goes on where all of them meet.
  SqlValue otherwise(const SqlValue& value);

 private:
  Emitter& e_;
  Rep rep_;
  Label meeting_;
};

}  // namespace domino::codegen
