// Runs scripts and what is typed: statements, and the backslash commands between them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/shell/session.h"

namespace domino::cli {

/// Each run prints its first error, stops there, and gives false.
class Shell {
 public:
  Shell(std::string conninfo, Signals& signals) : signals_(signals), session_(std::move(conninfo), signals) {}

  bool runText(std::string name, std::string text);
  bool runFile(const std::string& path);
  /// Runs each statement as soon as it has arrived.
  bool runStandardInput();
  /// As runStandardInput(); but at a terminal it gives a prompt, which goes on after errors.
  bool interact();

  /// Whether \q was given.
  bool hasQuit() const { return hasQuit_; }

 private:
  struct Statement {
    frontend::ScriptItem item;
    Place place;
  };

  /// From `begin` to the script's present end.
  bool report(const std::shared_ptr<const Script>& script, size_t begin = 0);
  /// These throw Failure.
  void run(const std::shared_ptr<const Script>& script, size_t begin);
  void runLast();
  void runBackslash(const Place& place);
  void include(const Place& place, const std::string& path);
  void watch(const Place& place, const std::string& arguments);
  void describe(const std::string& table);

  void prompt();
  std::vector<std::string> completions(const std::string& prefix);

  Signals& signals_;
  Session session_;
  /// What \g and \watch repeat.
  std::optional<Statement> last_;
  bool timing_ = false;
  bool hasQuit_ = false;
  int includeDepth_ = 0;
};

}  // namespace domino::cli
