#include "cli/commands.h"
#include "cli/shell/shell.h"

namespace domino::cli {

int sql(const std::string& db, const std::vector<SqlInput>& inputs) {
  Signals signals;
  Shell shell(db, signals);
  if (inputs.empty()) return shell.interact() ? kSuccess : kFailure;
  for (const SqlInput& input : inputs) {
    if (shell.hasQuit()) break;
    const bool isFile = input.kind == SqlInput::Kind::File;
    if (!(isFile ? shell.runFile(input.text) : shell.runText("<command>", input.text))) return kFailure;
  }
  return kSuccess;
}

}  // namespace domino::cli
