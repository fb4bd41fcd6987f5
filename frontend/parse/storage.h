// The storage methods and options of YMatrix, which PostgreSQL lacks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace domino::frontend {

bool isYMatrixMethod(std::string_view method);
bool isYMatrixOption(std::string_view option);
/// Whether a heap takes this storage parameter.
bool isHeapOption(std::string_view option);

std::string methodNotice(std::string_view method);
std::string optionsNotice(const std::vector<std::string>& options);
/// For DISTRIBUTED and ORDER BY.
std::string clauseNotice(std::string_view clause);

}  // namespace domino::frontend
