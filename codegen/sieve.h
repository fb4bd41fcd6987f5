// A sieve: a loop of vector instructions that strikes out the rows of a batch that a stage's first filter is
// sure to refuse. The stage reads only the others, and tests those in full.
#pragma once

#include <vector>

#include "codegen/stage.h"

namespace domino::codegen {

/// Terms of the filter, in its order. They are made of a Source's integer, float, date, time and boolean
/// columns, constants, arithmetic, comparisons, IS NULL, AND, OR and NOT.
using Meshes = std::vector<ir::ExprPtr>;

/// None if the stage gets no sieve.
Meshes meshesOf(const delta::Plan& plan, const Stage& stage);

/// Its `begin` and `end` count in units of kernel::kSieveRows.
void emitSieve(Emitter& e, const delta::Plan& plan, const Stage& stage, const Meshes& meshes);

}  // namespace domino::codegen
