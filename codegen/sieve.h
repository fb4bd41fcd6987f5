// A sieve: a loop of vector instructions that strikes out the rows of a batch that a stage's first filter is
// sure to refuse. The stage reads only the others, and tests those in full.
#pragma once

#include <vector>

#include "codegen/stage.h"
#include "ir/function_table.h"

namespace domino::codegen {

/// A comparison of one of a Source's integer, date or time columns with a constant.
struct Mesh {
  size_t position;
  Rep rep;
  ir::Inline comparison;
  int64_t constant;
};

/// None if the stage gets no sieve.
std::vector<Mesh> meshesOf(const delta::Plan& plan, const Stage& stage);

/// Its `begin` and `end` count in units of kernel::kSieveRows.
void emitSieve(Emitter& e, const std::vector<Mesh>& meshes);

}  // namespace domino::codegen
