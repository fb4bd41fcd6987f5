// Writes the result of a new query over that of the old one.
#pragma once

#include "runtime/step/writer.h"

namespace domino::step {

/// Makes the table hold just the step's rows, which are a whole result, in the open transaction. The streams
/// that read the table are not told of rows that change only in `newColumns`, which none of them can use. The
/// step cannot be used again.
void replaceRows(pg::Connection& connection, catalog::StreamId id, const delta::Plan& plan,
                 const std::set<std::string>& newColumns, Step& step);

}  // namespace domino::step
