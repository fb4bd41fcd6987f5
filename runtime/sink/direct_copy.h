// Inserting by COPY, which is faster than any function but runs the table's triggers under our own role.
#pragma once

#include <functional>
#include <string_view>

#include "runtime/sink/layout.h"

namespace domino::sink {

using RowWriter = std::function<void(std::string_view row, int64_t copies)>;

/// Inserts what `produce` writes, in the open transaction. Does nothing and gives false if a type is a
/// domain or has no binary format, or if the table belongs to another role than ours.
bool copyDirectly(pg::Connection& connection, const Layout& layout,
                  const std::function<void(const RowWriter&)>& produce);

}  // namespace domino::sink
