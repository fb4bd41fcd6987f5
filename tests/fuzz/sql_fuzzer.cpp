// Any script gets plans or a refusal, and never a crash or another exception.

#include "frontend/script.h"
#include "frontend/snapshot/declarations.h"
#include "ir/lower.h"
#include "ir/print.h"

namespace domino {
namespace {

void compile(const frontend::ScriptItem& item, frontend::SnapshotCatalog& catalog,
             frontend::Declarations& declarations) {
  if (item.kind == frontend::ScriptItem::Kind::Sql) {
    frontend::translateYMatrix(item.text);
    declarations.apply(item.text);
  }
  if (item.kind != frontend::ScriptItem::Kind::Stream) return;
  const frontend::StreamStatement statement = frontend::parseStreamStatement(item.text);
  const auto* create = std::get_if<frontend::CreateStream>(&statement);
  if (!create) return;
  const frontend::BoundStream bound =
      frontend::bind(*create, catalog, {.dialect = frontend::Dialect::Extended});
  declarations.addStream(*create, bound);
  ir::print(ir::lower(ir::optimize(bound.query)));
}

void compile(std::string_view script) {
  frontend::SnapshotCatalog catalog;
  frontend::Declarations declarations(catalog);
  for (const frontend::ScriptItem& item : frontend::splitScript(script)) {
    try {
      compile(item, catalog, declarations);
    } catch (const frontend::Refusal& refusal) {
      for (const auto& diagnostic : refusal.diagnostics)
        frontend::render(diagnostic, "fuzzed", script, item.offset);
    } catch (const ir::Unsupported&) {
      continue;
    }
  }
}

}  // namespace
}  // namespace domino

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  domino::compile({reinterpret_cast<const char*>(data), size});
  return 0;
}
