#include "codegen/llvm/loader.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Orc.h>

#include "codegen/llvm/target.h"

namespace domino::codegen {

Loader::Loader() {
  check(LLVMOrcCreateLLJIT(&jit_, nullptr));
}

Loader::~Loader() {
  LLVMConsumeError(LLVMOrcDisposeLLJIT(jit_));
}

std::unique_ptr<Loader::Lease> Loader::load(const std::string& name, std::string_view object) {
  const std::lock_guard lock(mutex_);
  auto found = loaded_.find(name);
  if (found == loaded_.end()) {
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit_));
    LLVMErrorRef error = LLVMOrcLLJITAddObjectFileWithRT(
        jit_, tracker, LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), name.c_str()));
    if (error != nullptr) LLVMOrcReleaseResourceTracker(tracker);
    check(error);
    found = loaded_.emplace(name, Loaded{tracker, 0}).first;
  }
  ++found->second.leases;
  return std::make_unique<Lease>(*this, name);
}

void Loader::release(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = loaded_.find(name);
  if (--found->second.leases > 0) return;
  LLVMConsumeError(LLVMOrcResourceTrackerRemove(found->second.tracker));
  LLVMOrcReleaseResourceTracker(found->second.tracker);
  loaded_.erase(found);
  LLVMOrcSymbolStringPoolClearDeadEntries(
      LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(jit_)));
}

kernel::StageFunction Loader::Lease::find(const std::string& symbol) const {
  const std::lock_guard lock(loader_.mutex_);
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(loader_.jit_, &address, symbol.c_str()));
  return reinterpret_cast<kernel::StageFunction>(address);
}

}  // namespace domino::codegen
