// The one thing that the WAL cannot tell: the stored text of an xml value.
//
// Logical decoding prints such a value as a client sees it, which is without its XML declaration. A cast to
// text gives the declaration too. A stream that depends on it reads the column as text from its table, and is
// computed anew at each change.
#pragma once

#include "ir/delta_plan.h"

namespace domino::ir {

/// Whether a value of an xml column is cast to text, or given to a user's function.
bool usesStoredXml(const Query& query);

/// Whether the plan was made to read xml as text, so that it can take no change from the WAL.
bool readsStoredXml(const delta::Plan& plan);

}  // namespace domino::ir
