#include "codegen/llvm/target.h"

#include <fmt/core.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>

namespace domino::codegen {

namespace {

constexpr const char* kPasses = "function(early-cse,simplifycfg,instsimplify,adce,sink)";

/// The careful instruction selector and register allocator take more than linear time. Past this many
/// instructions in one function, the quick ones are used.
constexpr size_t kLargeFunction = 4000;

std::string take(char* message) {
  std::string text = message != nullptr ? message : "";
  LLVMDisposeMessage(message);
  return text;
}

size_t largestFunction(LLVMModuleRef module) {
  size_t largest = 0;
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f != nullptr; f = LLVMGetNextFunction(f)) {
    size_t size = 0;
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(f); b != nullptr; b = LLVMGetNextBasicBlock(b)) {
      for (LLVMValueRef i = LLVMGetFirstInstruction(b); i != nullptr; i = LLVMGetNextInstruction(i)) ++size;
    }
    largest = std::max(largest, size);
  }
  return largest;
}

}  // namespace

void check(LLVMOpaqueError* error) {
  if (error == nullptr) return;
  char* message = LLVMGetErrorMessage(error);
  const std::string text = message;
  LLVMDisposeErrorMessage(message);
  throw std::runtime_error("LLVM: " + text);
}

/// LLVM's target machine, which only one thread may use.
class Target::Backend {
 public:
  Backend(const Target& target, Effort effort) {
    LLVMTargetRef found = nullptr;
    char* message = nullptr;
    if (LLVMGetTargetFromTriple(target.triple_.c_str(), &found, &message)) {
      throw std::runtime_error("LLVM: " + take(message));
    }
    machine_ =
        LLVMCreateTargetMachine(found, target.triple_.c_str(), target.cpu_.c_str(), target.features_.c_str(),
                                effort == Effort::Low ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess,
                                LLVMRelocPIC, LLVMCodeModelSmall);
  }
  Backend(const Backend&) = delete;
  ~Backend() { LLVMDisposeTargetMachine(machine_); }

  LLVMTargetMachineRef get() const { return machine_; }

 private:
  LLVMTargetMachineRef machine_;
};

Target::Target()
    : triple_(take(LLVMGetDefaultTargetTriple())),
      cpu_(take(LLVMGetHostCPUName())),
      features_(take(LLVMGetHostCPUFeatures())) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
  });
}

std::string Target::identity() const {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return fmt::format("{}.{}.{} {} {} {} {}", major, minor, patch, triple_, cpu_, features_, kPasses);
}

void Target::optimize(Module& module) const {
  char* message = nullptr;
  const bool broken = LLVMVerifyModule(module.handle(), LLVMReturnStatusAction, &message);
  const std::string flaw = take(message);
  if (broken) throw std::logic_error("generated code is not valid: " + flaw);

  const Backend backend(*this, Effort::Normal);
  LLVMSetTarget(module.handle(), triple_.c_str());
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(backend.get());
  LLVMSetModuleDataLayout(module.handle(), layout);
  LLVMDisposeTargetData(layout);

  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(module.handle(), kPasses, backend.get(), options);
  LLVMDisposePassBuilderOptions(options);
  check(error);
}

std::string Target::translate(Module& module, Format format) const {
  const Backend backend(*this,
                        largestFunction(module.handle()) > kLargeFunction ? Effort::Low : Effort::Normal);
  const LLVMCodeGenFileType type = format == Format::Object ? LLVMObjectFile : LLVMAssemblyFile;
  char* message = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(backend.get(), module.handle(), type, &message, &buffer)) {
    throw std::runtime_error("LLVM: " + take(message));
  }
  std::string result(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMemoryBuffer(buffer);
  return result;
}

}  // namespace domino::codegen
