// COPY on a Connection, in both directions.
#include <algorithm>

#include "runtime/postgres/connection_state.h"

namespace domino::pg {

namespace {

constexpr size_t kCopyChunk = size_t{256} * 1024;

}  // namespace

void Connection::State::startCopy(const std::string& sql, ExecStatusType direction) {
  PGresult* raw = PQexec(live(), sql.c_str());
  if (PQresultStatus(raw) == direction) return PQclear(raw);
  complete(raw);
  throw std::logic_error("the statement is not the expected kind of COPY");
}

Result Connection::State::receiveCopy(const std::function<void(std::string_view)>& consume) {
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

void Connection::State::sendCopy(std::string_view data) {
  for (size_t at = 0; at < data.size(); at += kCopyChunk) {
    int size = static_cast<int>(std::min(kCopyChunk, data.size() - at));
    if (PQputCopyData(live(), data.data() + at, size) < 0) abandon();
  }
}

Result Connection::State::finishCopy() {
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

}  // namespace domino::pg
