#include "runtime/postgres/connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <unordered_map>

#include "runtime/postgres/connect.h"

namespace domino::pg {

namespace {

constexpr const char* kConnectionFailure = "08006";
constexpr size_t kMaxStatements = 4096;
constexpr size_t kLongestName = 63;
constexpr size_t kCopyChunk = size_t{256} * 1024;

/// libpq's own messages have several lines and a trailing newline.
std::string oneLine(std::string_view message) {
  std::string line;
  for (char c : message) {
    if (c != '\n' && c != '\t') {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  while (line.ends_with(' ')) line.pop_back();
  return line;
}

std::string field(const PGresult* result, int code) {
  const char* value = PQresultErrorField(result, code);
  return value ? value : "";
}

Error reportIn(const PGresult* result) {
  Error error(field(result, PG_DIAG_MESSAGE_PRIMARY), field(result, PG_DIAG_SQLSTATE),
              field(result, PG_DIAG_MESSAGE_DETAIL), field(result, PG_DIAG_MESSAGE_HINT));
  error.context = field(result, PG_DIAG_CONTEXT);
  error.position = std::atoi(field(result, PG_DIAG_STATEMENT_POSITION).c_str());
  return error;
}

/// Parameters as libpq takes them.
struct Arguments {
  explicit Arguments(const std::vector<Parameter>& parameters) : count(static_cast<int>(parameters.size())) {
    for (const Parameter& parameter : parameters) {
      if (parameter.value && !parameter.isBinary && parameter.value->find('\0') != std::string::npos) {
        throw Error("invalid byte sequence for encoding \"UTF8\": 0x00", "22021");
      }
      values.push_back(parameter.value ? parameter.value->c_str() : nullptr);
      lengths.push_back(parameter.value ? static_cast<int>(parameter.value->size()) : 0);
      formats.push_back(parameter.isBinary);
    }
  }

  int count;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
};

/// Whether the error may come of a prepared statement that is gone, or that DDL has outdated.
bool suggestsStaleStatement(const Error& error) {
  return error.sqlState == "26000" || error.sqlState == "0A000" || error.sqlState.starts_with("42");
}

/// While it lasts, the connection counts as waiting for the server; or, inside another, as not waiting.
class Waiting {
 public:
  explicit Waiting(Socket& socket) : socket_(socket) { socket_.toggleWaiting(); }
  Waiting(const Waiting&) = delete;
  ~Waiting() { socket_.toggleWaiting(); }

 private:
  Socket& socket_;
};

}  // namespace

Error errorOf(const pg_conn* connection, const pg_result* result) {
  Error error = reportIn(result);
  if (error.sqlState.empty()) return {oneLine(PQerrorMessage(connection)), kConnectionFailure};
  return error;
}

struct Connection::State {
  PGconn* live() const {
    if (!connection) throw Error("the connection is closed", kConnectionFailure);
    return connection.get();
  }

  void close() {
    connection.reset();
    if (socket) socket->cut();
  }

  /// For a failure that leaves the protocol in an unknown state.
  [[noreturn]] void abandon() {
    std::string message = oneLine(PQerrorMessage(connection.get()));
    close();
    throw Error(message, kConnectionFailure);
  }

  Result check(PGresult* raw) const {
    Result result(raw);
    if (PQresultStatus(raw) == PGRES_FATAL_ERROR || PQresultStatus(raw) == PGRES_BAD_RESPONSE) {
      throw errorOf(connection.get(), raw);
    }
    return result;
  }

  /// Ends a COPY that nobody is there to feed or read.
  Result complete(PGresult* raw) {
    ExecStatusType status = PQresultStatus(raw);
    Result result = check(raw);
    if (status == PGRES_COPY_IN) {
      PQputCopyEnd(live(), "there is no data to read here");
      return finishCopy();
    }
    if (status == PGRES_COPY_OUT) return receiveCopy([](std::string_view) {});
    if (result.commandTag() == "DISCARD ALL" || result.commandTag() == "DEALLOCATE ALL") {
      statements.clear();
      statementsOnServer = 0;
    }
    return result;
  }

  void startCopy(const std::string& sql, ExecStatusType direction) {
    PGresult* raw = PQexec(live(), sql.c_str());
    if (PQresultStatus(raw) == direction) return PQclear(raw);
    complete(raw);
    throw std::logic_error("the statement is not the expected kind of COPY");
  }

  Result receiveCopy(const std::function<void(std::string_view)>& consume) {
    char* data = nullptr;
    int size = 0;
    while ((size = PQgetCopyData(live(), &data, 0)) > 0) {
      std::unique_ptr<char, decltype(&PQfreemem)> owner(data, PQfreemem);
      try {
        const Waiting busy(*socket);
        consume({data, static_cast<size_t>(size)});
      } catch (...) {
        close();
        throw;
      }
    }
    if (size < -1) abandon();
    return finishCopy();
  }

  void sendCopy(std::string_view data) {
    for (size_t at = 0; at < data.size(); at += kCopyChunk) {
      int size = static_cast<int>(std::min(kCopyChunk, data.size() - at));
      if (PQputCopyData(live(), data.data() + at, size) < 0) abandon();
    }
  }

  Result finishCopy() {
    PGresult* outcome = PQgetResult(live());
    while (PGresult* rest = PQgetResult(live())) {
      ExecStatusType status = PQresultStatus(rest);
      PQclear(rest);
      if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
        PQclear(outcome);
        abandon();
      }
    }
    return check(outcome);
  }

  void boundStatements() {
    if (statementsOnServer < kMaxStatements || PQtransactionStatus(live()) == PQTRANS_INERROR) return;
    complete(PQexec(live(), "DEALLOCATE ALL"));
  }

  /// Names are never used twice, so a statement that was forgotten here collides with none.
  ///
  /// A user's function that runs on this connection must not be able to PREPARE a statement of its own under
  /// one of them. The server cuts a name from the protocol after 63 bytes, and one from SQL between
  /// characters. So no SQL can spell a name whose 63rd byte begins a character of two.
  std::string newStatementName() {
    ++statementsOnServer;
    std::string name = "domino_" + std::to_string(++statementsNamed);
    name.resize(kLongestName - 1, '_');
    return name + "\u00B7";
  }

  /// The next result of a pipeline; none for a command that was skipped, or that set `failure`.
  std::optional<Result> nextInPipeline(std::optional<Error>& failure) {
    PGresult* raw = PQgetResult(live());
    Result result(raw);
    ExecStatusType status = PQresultStatus(raw);
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) abandon();
    if (status == PGRES_FATAL_ERROR && !failure) failure = errorOf(connection.get(), raw);
    if (raw) PQclear(PQgetResult(live()));
    if (failure) return std::nullopt;
    return result;
  }

  /// The implicit transaction commits at a pipeline's sync, and may fail there. Gives false if no sync is to
  /// come: after a failed write, libpq has no more results, but still calls the connection sound.
  bool reachSync(std::optional<Error>& failure) const {
    for (int blanks = 0; blanks < 2 && PQstatus(connection.get()) == CONNECTION_OK;) {
      PGresult* raw = PQgetResult(connection.get());
      Result owner(raw);
      if (PQresultStatus(raw) == PGRES_PIPELINE_SYNC) return true;
      if (raw && !failure) failure = errorOf(connection.get(), raw);
      blanks = raw ? 0 : blanks + 1;
    }
    return false;
  }

  std::shared_ptr<Socket> socket;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection{nullptr, PQfinish};
  std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> canceller{nullptr, PQfreeCancel};
  std::function<void(std::string_view, std::string_view)> noticeHandler;
  /// Names by text. Only what the server has accepted stays here.
  std::unordered_map<std::string, std::string> statements;
  size_t statementsOnServer = 0;
  uint64_t statementsNamed = 0;
};

Connection::Connection(const std::string& conninfo, const ConnectOptions& options)
    : state_(std::make_unique<State>()) {
  state_->connection.reset(connect(conninfo, options));
  if (PQstatus(handle()) != CONNECTION_OK) state_->abandon();
  state_->socket = std::make_shared<Socket>(PQsocket(handle()));
  if (options.sockets) options.sockets->add(state_->socket);
  state_->canceller.reset(PQgetCancel(handle()));
  auto receive = [](void* state, const PGresult* notice) {
    const auto& handler = static_cast<State*>(state)->noticeHandler;
    if (handler) handler(field(notice, PG_DIAG_SEVERITY_NONLOCALIZED), reportIn(notice).full());
  };
  PQsetNoticeReceiver(handle(), receive, state_.get());
}

Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

Result Connection::execute(const std::string& sql) {
  const Waiting waiting(*state_->socket);
  return state_->complete(PQexec(state_->live(), sql.c_str()));
}

Result Connection::executeWithin(std::chrono::milliseconds limit, const std::string& sql) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  if (!PQsendQuery(state_->live(), sql.c_str())) state_->abandon();
  Result last(nullptr);
  std::optional<Error> failure;
  for (;;) {
    while (PQisBusy(handle())) {
      pollfd input{PQsocket(handle()), POLLIN, 0};
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
      if (poll(&input, 1, static_cast<int>(std::max<int64_t>(left.count(), 0))) == 0) {
        state_->close();
        throw Error("the server does not answer", kConnectionFailure);
      }
      if (!PQconsumeInput(handle()) && !failure) state_->abandon();
    }
    PGresult* raw = PQgetResult(handle());
    if (!raw) break;
    last = Result(raw);
    if (PQresultStatus(raw) == PGRES_FATAL_ERROR && !failure) failure = errorOf(handle(), raw);
  }
  if (failure) throw Error(*failure);
  return last;
}

Result Connection::query(const std::string& sql, const std::vector<Parameter>& parameters, Format format) {
  Arguments arguments(parameters);
  const Waiting waiting(*state_->socket);
  return state_->complete(PQexecParams(state_->live(), sql.c_str(), arguments.count, nullptr,
                                       arguments.values.data(), arguments.lengths.data(),
                                       arguments.formats.data(), format == Format::Binary));
}

Result Connection::prepared(const std::string& sql, const std::vector<Parameter>& parameters, Format format) {
  Arguments arguments(parameters);
  std::optional<Waiting> waiting(*state_->socket);
  state_->boundStatements();
  auto statement = state_->statements.find(sql);
  bool wasCached = statement != state_->statements.end();
  if (!wasCached) {
    std::string name = state_->newStatementName();
    state_->check(PQprepare(state_->live(), name.c_str(), sql.c_str(), 0, nullptr));
    statement = state_->statements.emplace(sql, std::move(name)).first;
  }
  try {
    return state_->complete(PQexecPrepared(state_->live(), statement->second.c_str(), arguments.count,
                                           arguments.values.data(), arguments.lengths.data(),
                                           arguments.formats.data(), format == Format::Binary));
  } catch (const Error& error) {
    if (!suggestsStaleStatement(error)) throw;
    state_->statements.erase(sql);
    if (!wasCached || inTransaction()) throw;
  }
  waiting.reset();
  return prepared(sql, parameters, format);
}

std::vector<Result> Connection::pipeline(const std::vector<Request>& requests) {
  std::vector<Arguments> arguments;
  arguments.reserve(requests.size());
  for (const Request& request : requests) arguments.emplace_back(request.parameters);
  const Waiting waiting(*state_->socket);
  state_->boundStatements();

  PGconn* connection = state_->live();
  if (!PQenterPipelineMode(connection)) state_->abandon();
  std::vector<bool> prepares;
  for (size_t i = 0; i < requests.size(); ++i) {
    auto [statement, isNew] = state_->statements.try_emplace(requests[i].sql);
    std::string& name = statement->second;
    prepares.push_back(isNew);
    if (isNew) {
      name = state_->newStatementName();
      if (!PQsendPrepare(connection, name.c_str(), requests[i].sql.c_str(), 0, nullptr)) state_->abandon();
    }
    if (!PQsendQueryPrepared(connection, name.c_str(), arguments[i].count, arguments[i].values.data(),
                             arguments[i].lengths.data(), arguments[i].formats.data(), 0)) {
      state_->abandon();
    }
  }
  if (!PQpipelineSync(connection)) state_->abandon();

  std::vector<Result> results;
  std::optional<Error> failure;
  for (size_t i = 0; i < requests.size(); ++i) {
    if (prepares[i] && !state_->nextInPipeline(failure)) state_->statements.erase(requests[i].sql);
    if (std::optional<Result> result = state_->nextInPipeline(failure)) {
      results.push_back(std::move(*result));
    } else if (suggestsStaleStatement(*failure)) {
      state_->statements.erase(requests[i].sql);
    }
  }
  if (!state_->reachSync(failure) || !PQexitPipelineMode(connection)) {
    if (!failure) state_->abandon();
    state_->close();
  }
  if (failure) throw Error(*failure);
  return results;
}

void Connection::copyOut(const std::string& sql, const std::function<void(std::string_view)>& consume) {
  const Waiting waiting(*state_->socket);
  state_->startCopy(sql, PGRES_COPY_OUT);
  state_->receiveCopy(consume);
}

void Connection::copyIn(const std::string& sql, const std::function<void(const CopyWriter&)>& produce) {
  const Waiting waiting(*state_->socket);
  state_->startCopy(sql, PGRES_COPY_IN);
  try {
    const Waiting busy(*state_->socket);
    produce([&](std::string_view data) {
      const Waiting sending(*state_->socket);
      state_->sendCopy(data);
    });
  } catch (...) {
    if (isOpen() && PQputCopyEnd(handle(), "the client gave up") > 0) {
      while (PGresult* refusal = PQgetResult(handle())) PQclear(refusal);
    } else {
      state_->close();
    }
    throw;
  }
  if (PQputCopyEnd(state_->live(), nullptr) < 0) state_->abandon();
  state_->finishCopy();
}

Result Connection::execute(const std::string& sql, std::string_view copyInput, const CopyWriter& copyOutput) {
  const Waiting waiting(*state_->socket);
  PGresult* raw = PQexec(state_->live(), sql.c_str());
  ExecStatusType status = PQresultStatus(raw);
  if (status != PGRES_COPY_IN && status != PGRES_COPY_OUT) return state_->complete(raw);
  PQclear(raw);
  if (status == PGRES_COPY_OUT) return state_->receiveCopy(copyOutput);
  state_->sendCopy(copyInput);
  if (PQputCopyEnd(state_->live(), nullptr) < 0) state_->abandon();
  return state_->finishCopy();
}

bool Connection::waitForNotification(int milliseconds, int wakeDescriptor) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(milliseconds);
  for (bool over = false;;) {
    if (!PQconsumeInput(state_->live())) state_->abandon();
    bool notified = false;
    while (PGnotify* notification = PQnotifies(handle())) {
      PQfreemem(notification);
      notified = true;
    }
    if (notified || over) return notified;
    int64_t left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    pollfd descriptors[] = {{PQsocket(handle()), POLLIN, 0}, {wakeDescriptor, POLLIN, 0}};
    int ready = poll(descriptors, 2, milliseconds < 0 ? -1 : static_cast<int>(std::max<int64_t>(left, 0)));
    over = ready == 0 || descriptors[1].revents != 0;
  }
}

void Connection::onNotice(std::function<void(std::string_view, std::string_view)> handler) {
  state_->noticeHandler = std::move(handler);
}

void Connection::cancel() noexcept {
  char ignored[256];
  if (state_ && state_->canceller) PQcancel(state_->canceller.get(), ignored, sizeof ignored);
}

bool Connection::isOpen() const {
  return state_ && PQstatus(handle()) == CONNECTION_OK;
}

bool Connection::inTransaction() const {
  PGTransactionStatusType status = PQtransactionStatus(handle());
  return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
}

int Connection::serverVersion() const {
  return PQserverVersion(state_->live());
}

int Connection::backendPid() {
  std::atomic<int>& backend = state_->socket->backend;
  if (backend == 0) backend = static_cast<int>(execute("SELECT pg_catalog.pg_backend_pid()").integer(0, 0));
  return backend;
}

const std::shared_ptr<Socket>& Connection::socket() const {
  return state_->socket;
}

std::string Connection::database() const {
  return PQdb(state_->live());
}

pg_conn* Connection::handle() const {
  return state_->connection.get();
}

}  // namespace domino::pg
