// Errors that point at a place in the user's SQL.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace domino::frontend {

/// Byte offsets into the text that was parsed.
struct Span {
  size_t begin = 0;
  size_t end = 0;
};

struct Diagnostic {
  std::string rule;  ///< The restriction's name, if one was broken.
  std::string message;
  Span span;
  std::string hint;
  std::string sqlState = "0A000";
};

/// Why a statement is refused: one fault, or every rule that it breaks.
struct Refusal : std::runtime_error {
  explicit Refusal(std::vector<Diagnostic> all)
      : std::runtime_error(all.at(0).message), diagnostics(std::move(all)) {}
  explicit Refusal(Diagnostic one) : Refusal(std::vector{std::move(one)}) {}
  std::vector<Diagnostic> diagnostics;
};

/// The message, then file, line and column, the line with a caret, and the hint. `offset` is added to the
/// span, for a statement that was cut from `source`.
std::string render(const Diagnostic& diagnostic, std::string_view file, std::string_view source,
                   size_t offset = 0);

}  // namespace domino::frontend
