// The compiler, without a server.
#pragma once

#include <memory>
#include <string>

#include "codegen/compiler.h"
#include "ir/catalog.h"
#include "runtime/dataflow/host.h"

namespace domino::bench {

class OfflineHost : public dataflow::Host {
 public:
  void error(const dataflow::RowError& error) override { throw std::runtime_error(error.row); }
  std::vector<dataflow::ServerAnswer> callServer(delta::OperatorId, std::span<const kernel::Bytes>) override {
    throw std::logic_error("there is no server");
  }
  void groupChanged(delta::OperatorId, std::string_view, std::string_view) override {}
  void poll() override {}
};

/// From the text of an extended-dialect CREATE STREAM to machine code, with no cache.
std::shared_ptr<const codegen::Program> compileStream(const std::string& statement, ir::Catalog& catalog,
                                                      codegen::Compiler& compiler);

std::unique_ptr<ir::Catalog> catalogOf(const std::string& schema);

/// In milliseconds.
double timeCompilation(const std::string& statement, const std::string& schema);

}  // namespace domino::bench
