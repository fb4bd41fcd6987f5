// Links object code into this process with ORC, and takes it out again.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "kernel/stage.h"

struct LLVMOrcOpaqueLLJIT;
struct LLVMOrcOpaqueResourceTracker;

namespace domino::codegen {

/// Any thread may use it. It must outlive what it has loaded.
class Loader {
 public:
  /// Keeps one object's code in memory.
  class Lease {
   public:
    Lease(Loader& loader, std::string name) : loader_(loader), name_(std::move(name)) {}
    Lease(const Lease&) = delete;
    ~Lease() { loader_.release(name_); }

    kernel::StageFunction find(const std::string& symbol) const;

   private:
    Loader& loader_;
    std::string name_;
  };

  /// Needs a Target to have been made.
  Loader();
  Loader(const Loader&) = delete;
  ~Loader();

  /// Objects of one name are the same, and are loaded once. Those of different names share no symbol.
  std::unique_ptr<Lease> load(const std::string& name, std::string_view object);

 private:
  struct Loaded {
    LLVMOrcOpaqueResourceTracker* tracker;
    size_t leases;
  };

  void release(const std::string& name);

  LLVMOrcOpaqueLLJIT* jit_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, Loaded> loaded_;
};

}  // namespace domino::codegen
