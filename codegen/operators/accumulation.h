// The generated code that adds rows to an Aggregate's groups.
#pragma once

#include "codegen/operators/aggregate.h"
#include "codegen/row.h"

namespace domino::codegen {

/// Writes the loop that adds each input record to its group's words and accumulators.
void emitAccumulation(Emitter& e, const delta::Plan& plan, const delta::Aggregate& aggregate,
                      const AggregateLayout& layout, std::vector<LinkSpec>& links);

/// For the stage before an Aggregate whose layout `absorbs`: if Frame::recent has the row's group, adds the
/// row to it and jumps to `done`.
void emitAbsorption(Emitter& e, const delta::Aggregate& aggregate, const AggregateLayout& layout,
                    Links& links, Row& row, const Label& done);

}  // namespace domino::codegen
