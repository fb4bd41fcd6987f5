#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

void forEachKey(Workspace& workspace, state::Table::Scan scan,
                const std::function<void(const std::string&)>& visit) {
  for (auto cells = scan.next(); !cells.empty(); cells = scan.next()) {
    std::vector<std::string> keys;
    for (const state::Cell* cell : cells) keys.emplace_back(cell->key());
    for (const std::string& key : keys) visit(key);
    workspace.pollAndEvict();
  }
}

}  // namespace domino::dataflow
