// Fills the draft of CREATE OR REPLACE STREAM while the old stream goes on, and then gives it the table.
#pragma once

#include "ir/succession.h"
#include "runtime/catalog/streams.h"
#include "runtime/stream/context.h"
#include "runtime/stream/lifecycle/actions.h"

namespace domino::stream {

/// How a plan would keep the old stream's history. Nothing if that has none; throws pg::Error if it cannot.
std::optional<delta::Succession> planSuccession(const catalog::StoredStream& old, const delta::Plan& plan);

/// Only its last transaction changes the table or the old stream.
void replaceStream(Context& context, const Replacement& replacement);

}  // namespace domino::stream
