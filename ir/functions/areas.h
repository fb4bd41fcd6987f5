// The parts of the function table. Each is a file of this folder.
#pragma once

namespace domino::ir::functions {

class Table;

void addNumberFunctions(Table& table);

inline constexpr void (*kAreas[])(Table&) = {
    addNumberFunctions,
};

}  // namespace domino::ir::functions
