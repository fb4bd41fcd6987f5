// What the parts of Connection share: connection.cpp, copy.cpp and statements.cpp.
#pragma once

#include <libpq-fe.h>

#include <unordered_map>

#include "runtime/postgres/connection.h"

namespace domino::pg {

/// While it lasts, the connection counts as waiting for the server; or, inside another, as not waiting.
class Waiting {
 public:
  explicit Waiting(Socket& socket) : socket_(socket) { socket_.toggleWaiting(); }
  Waiting(const Waiting&) = delete;
  ~Waiting() { socket_.toggleWaiting(); }

 private:
  Socket& socket_;
};

struct Connection::State {
  PGconn* live() const;
  void close();
  /// For a failure that leaves the protocol in an unknown state.
  [[noreturn]] void abandon();
  Result check(PGresult* raw) const;
  /// Ends a COPY that nobody is there to feed or read.
  Result complete(PGresult* raw);

  // These are in copy.cpp.
  void startCopy(const std::string& sql, ExecStatusType direction);
  Result receiveCopy(const std::function<void(std::string_view)>& consume);
  void sendCopy(std::string_view data);
  Result finishCopy();

  // These are in statements.cpp.
  void boundStatements();
  /// Names are never used twice, so a statement that was forgotten here collides with none.
  ///
  /// A user's function that runs on this connection must not be able to PREPARE a statement of its own under
  /// one of them. The server cuts a name from the protocol after 63 bytes, and one from SQL between
  /// characters. So no SQL can spell a name whose 63rd byte begins a character of two.
  std::string newStatementName();
  /// The next result of a pipeline; none for a command that was skipped, or that set `failure`.
  std::optional<Result> nextInPipeline(std::optional<Error>& failure);
  /// The implicit transaction commits at a pipeline's sync, and may fail there. Gives false if no sync is to
  /// come: after a failed write, libpq has no more results, but still calls the connection sound.
  bool reachSync(std::optional<Error>& failure) const;

  std::shared_ptr<Socket> socket;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection{nullptr, PQfinish};
  std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> canceller{nullptr, PQfreeCancel};
  std::function<void(std::string_view, std::string_view)> noticeHandler;
  /// Names by text. Only what the server has accepted stays here.
  std::unordered_map<std::string, std::string> statements;
  size_t statementsOnServer = 0;
  uint64_t statementsNamed = 0;
};

}  // namespace domino::pg
