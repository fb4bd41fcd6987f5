// What frames hold. Columns are stored as they lie in memory, so that loading a frame copies no value.
#pragma once

#include "runtime/tlog/log.h"
#include "runtime/tlog/rows_builder.h"
#include "runtime/tlog/segment.h"

namespace domino::tlog {

Body encodeRows(const RowsBuilder& rows);
/// Safe on any bytes: it throws Gap unless every value of the result lies inside the body.
Rows parseRows(const Body& body);

Body encodeEvent(const Event& event);
/// Safe on any bytes. Throws Gap.
Event parseEvent(const Body& body);

}  // namespace domino::tlog
