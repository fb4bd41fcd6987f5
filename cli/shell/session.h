// A user's connection, which takes stream statements as well as PostgreSQL's.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "cli/shell/progress_bar.h"
#include "cli/shell/script.h"
#include "cli/signals.h"
#include "frontend/script.h"

namespace domino::cli {

/// It prints results on standard output, and notices on standard error. An interrupt cancels what it runs.
class Session {
 public:
  Session(std::string conninfo, Signals& signals);
  Session(const Session&) = delete;
  ~Session();

  /// Any item but a backslash command. Throws Failure.
  void execute(const frontend::ScriptItem& item, const Place& place);
  void print(const pg::Result& result) const;
  /// Replaces a connection that was lost. Throws pg::Error.
  void reconnect();

  pg::Connection& connection() { return connection_; }
  const std::string& database() const { return database_; }

  bool expanded = false;  ///< Whether rows are printed with a line for each value.

 private:
  struct Request {
    int64_t id;
    std::string tag;    ///< Such as CREATE STREAM.
    std::string table;  ///< The stream's name.
    Place place;
  };

  void attach();
  void executeSql(const frontend::ScriptItem& item, const Place& place);
  void distribute(const frontend::Translation::Distribution& wanted);
  void submit(const Place& place);
  void await(const Request& request);
  Failure failureOf(const Request& request, pg::Error error);

  std::string conninfo_;
  Signals& signals_;
  pg::Connection connection_;
  std::string database_;
  /// Those of a transaction block stay here until it ends.
  std::deque<Request> submitted_;
  std::optional<ProgressBar> progress_;
};

}  // namespace domino::cli
