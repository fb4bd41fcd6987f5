// From a delta plan to machine code for this CPU.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "ir/delta_plan.h"

namespace domino::codegen {

/// A plan with its stages' machine code. Immutable. The code is freed with it.
class Program;

/// Any thread may call it. It must outlive its programs.
class Compiler {
 public:
  /// Object code is kept in `cache`, unless that is empty, and loaded from there when the same plan comes
  /// again.
  explicit Compiler(std::filesystem::path cache = {});
  ~Compiler();

  std::shared_ptr<const Program> compile(std::shared_ptr<const delta::Plan> plan);

  /// After optimisation.
  std::string printLlvm(const delta::Plan& plan);
  std::string printAssembly(const delta::Plan& plan);

 private:
  struct Jit;
  std::unique_ptr<Jit> jit_;
};

}  // namespace domino::codegen
