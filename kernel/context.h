// What a kernel may touch while it runs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernel/arena.h"

namespace domino::kernel {

/// How a kernel ended. Kernels never throw or block.
enum class Status : int32_t { Ok, Null, Error };

/// An error as PostgreSQL would raise it.
struct Error {
  std::string sqlState;
  std::string message;
};

/// Scratch space of one running stage.
struct Context {
  Arena arena;  ///< Holds the results of variable length.
  Error error;  ///< Set by the last kernel that returned Status::Error.

  [[gnu::cold]] Status fail(std::string_view sqlState, std::string_view message) {
    error = {std::string(sqlState), std::string(message)};
    return Status::Error;
  }
};

}  // namespace domino::kernel
