#include "runtime/postgres/connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "runtime/postgres/connect.h"
#include "runtime/postgres/connection_state.h"

namespace domino::pg {

namespace {

constexpr const char* kConnectionFailure = "08006";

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

}  // namespace

Error errorOf(const pg_conn* connection, const pg_result* result) {
  Error error = reportIn(result);
  if (error.sqlState.empty()) return {oneLine(PQerrorMessage(connection)), kConnectionFailure};
  return error;
}

PGconn* Connection::State::live() const {
  if (!connection) throw Error("the connection is closed", kConnectionFailure);
  return connection.get();
}

void Connection::State::close() {
  connection.reset();
  if (socket) socket->cut();
}

void Connection::State::abandon() {
  std::string message = oneLine(PQerrorMessage(connection.get()));
  close();
  throw Error(message, kConnectionFailure);
}

Result Connection::State::check(PGresult* raw) const {
  Result result(raw);
  if (PQresultStatus(raw) == PGRES_FATAL_ERROR || PQresultStatus(raw) == PGRES_BAD_RESPONSE) {
    throw errorOf(connection.get(), raw);
  }
  return result;
}

Result Connection::State::complete(PGresult* raw) {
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
