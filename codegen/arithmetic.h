// The short ways of comparisons, arithmetic and casts, which are written in place of a kernel's call.
#pragma once

#include <optional>
#include <span>

#include "codegen/sql_value.h"
#include "ir/function_table.h"

namespace domino::codegen {

struct Shortcut {
  SqlValue value;
  /// If set and true, the value is of no use, and the kernel must be asked.
  std::optional<Value> missed;
};

/// Its code is harmless for any bits, so the caller may see to NULLs afterwards. Absent if there is no short
/// way for this call.
std::optional<Shortcut> emitShortcut(Emitter& e, ir::Inline operation, const ir::Expression& call,
                                     std::span<const SqlValue> arguments);

/// Whether emitShortcut() has a way for this call whose arguments may be vectors.
bool hasVectorShortcut(ir::Inline operation, const ir::Expression& call);

}  // namespace domino::codegen
