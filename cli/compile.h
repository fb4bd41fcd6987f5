// `domino compile`: checks the streams of a script, and prints their plans.
#pragma once

#include <optional>
#include <string>

namespace domino::cli {

struct CompileOptions {
  std::string file;            ///< `-` is standard input.
  std::string emit = "delta";  ///< ir, delta, llvm, asm, dot or json.
  std::string dialect = "standard";
  std::optional<std::string> db;  ///< With it, tables come from that database, and not from the script.
};

/// Gives the exit status.
int compile(const CompileOptions& options);

}  // namespace domino::cli
