// Text that is being run, and errors that point into it.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "frontend/diagnostic.h"
#include "runtime/postgres/connection.h"

namespace domino::cli {

/// An error of one statement, ready to print.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Script {
  std::string name;
  std::string text;
  bool isTyped = false;  ///< An error with no place of its own then needs none.
};

/// One statement of a script.
struct Place {
  std::string_view text() const { return std::string_view(script->text).substr(offset, size); }

  /// Their spans and positions count from the statement's start.
  Failure failure(const std::vector<frontend::Diagnostic>& diagnostics) const;
  Failure failure(const pg::Error& error) const;
  Failure failure(const std::string& message, const std::string& hint = {}) const;

  std::shared_ptr<const Script> script;
  size_t offset;
  size_t size;
};

}  // namespace domino::cli
