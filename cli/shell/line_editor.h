// Reading lines from a terminal, with editing, history and completion.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/signals.h"

namespace domino::cli {

/// The history is kept in the file that DOMINO_HISTORY names, or else in ~/.domino_history.
class LineEditor {
 public:
  /// Gives the words that start with a prefix, sorted.
  using Completer = std::function<std::vector<std::string>(const std::string& prefix)>;

  LineEditor(const Signals& signals, Completer complete);
  ~LineEditor();

  /// With its newline. Nothing at the end of input, or at an interrupt.
  std::optional<std::string> read(std::string prompt);
  void remember(std::string entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace domino::cli
