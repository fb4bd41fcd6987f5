// Booleans and numbers from text, with the server's syntax and errors.
#pragma once

#include <string_view>

#include "kernel/context.h"
#include "kernel/datum.h"

namespace domino::kernel::input {

enum class Syntax {
  Portable,  ///< Only what every server takes.
  Before16,
  Since16,  ///< With underscores between digits, and integers in the bases 2, 8 and 16.
};

inline Syntax syntaxOf(int serverVersion) {
  return serverVersion >= 160000 ? Syntax::Since16 : Syntax::Before16;
}

Status read(Context& context, Syntax syntax, std::string_view text, bool& result);
Status read(Context& context, Syntax syntax, std::string_view text, int16_t& result);
Status read(Context& context, Syntax syntax, std::string_view text, int32_t& result);
Status read(Context& context, Syntax syntax, std::string_view text, int64_t& result);
Status read(Context& context, Syntax syntax, std::string_view text, float& result);
Status read(Context& context, Syntax syntax, std::string_view text, double& result);
Status read(Context& context, Syntax syntax, std::string_view text, Numeric& result);

std::string_view trimSpaces(std::string_view text);
/// `lower` is ASCII in lower case.
bool equalsIgnoringCase(std::string_view text, std::string_view lower);

}  // namespace domino::kernel::input
