// A prefilter: a loop of vector instructions that strikes out the rows of a batch that a stage's first filter
// is sure to refuse. The stage reads only the others, and tests those in full.
#pragma once

#include <vector>

#include "codegen/stage.h"

namespace domino::codegen {

/// Terms of the filter, in its order. They are made of a Source's integer, float, date, time and boolean
/// columns, constants, arithmetic, comparisons, IS NULL, AND, OR and NOT.
using PrefilterTerms = std::vector<ir::ExprPtr>;

/// None if the stage gets no prefilter.
PrefilterTerms prefilterTerms(const delta::Plan& plan, const Stage& stage);

/// Its `begin` and `end` count in units of kernel::kPrefilterRows.
void emitPrefilter(Emitter& e, const delta::Plan& plan, const Stage& stage, const PrefilterTerms& terms);

}  // namespace domino::codegen
