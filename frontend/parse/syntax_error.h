// What to say when the grammar cannot go on.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/parse/scanner.h"

namespace domino::frontend {

struct SyntaxFault {
  std::span<const Token> tokens;
  size_t index;             ///< Of the first token that nothing allows.
  bool isReserved = false;  ///< Whether that token is a keyword that cannot be a name.
  /// The keywords and symbols that would have done, if they are known and few.
  std::vector<std::string> expected;
};

[[noreturn]] void refuse(const SyntaxFault& fault);

/// Refuses a call of one of SQL/JSON's or SQL/XML's constructs, and passes any other name.
void refuseJsonOrXmlSyntax(const Token& function);

}  // namespace domino::frontend
