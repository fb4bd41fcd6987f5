// The compiler, without a server.
#pragma once

#include <memory>
#include <string>

#include "codegen/compiler.h"
#include "ir/catalog.h"

namespace domino::bench {

/// From the text of an extended-dialect CREATE STREAM to machine code, with no cache.
std::shared_ptr<const codegen::Program> compileStream(const std::string& statement, ir::Catalog& catalog,
                                                      codegen::Compiler& compiler);

std::unique_ptr<ir::Catalog> catalogOf(const std::string& schema);

/// In milliseconds.
double timeCompilation(const std::string& statement, const std::string& schema);

}  // namespace domino::bench
