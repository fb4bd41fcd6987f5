// Optimises a module, and translates it for this machine's CPU.
#pragma once

#include <string>

#include "codegen/llvm/emitter.h"

struct LLVMOpaqueError;

namespace domino::codegen {

/// Throws std::runtime_error unless `error` is null.
void check(LLVMOpaqueError* error);

/// Any thread may use it.
class Target {
 public:
  enum class Format { Object, Assembly };

  Target();

  /// All that object code depends on, besides the module.
  std::string identity() const;
  void optimize(Module& module) const;
  /// Takes an optimised module.
  std::string translate(Module& module, Format format) const;

 private:
  enum class Effort { Low, Normal };
  class Backend;

  std::string triple_;
  std::string cpu_;
  std::string features_;
};

}  // namespace domino::codegen
