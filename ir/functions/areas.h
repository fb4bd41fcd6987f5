// The parts of the function table. Each is a file of this folder.
#pragma once

namespace domino::ir::functions {

class Table;

void addNumberFunctions(Table& table);
void addTextFunctions(Table& table);
void addPrintingFunctions(Table& table);
void addOrderingFunctions(Table& table);
void addTimeFunctions(Table& table);
void addJsonbFunctions(Table& table);
void addArrayFunctions(Table& table);
void addRecordFunctions(Table& table);

inline constexpr void (*kAreas[])(Table&) = {
    addNumberFunctions, addTextFunctions,  addPrintingFunctions, addOrderingFunctions,
    addTimeFunctions,   addJsonbFunctions, addArrayFunctions,    addRecordFunctions,
};

}  // namespace domino::ir::functions
