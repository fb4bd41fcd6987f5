#include "runtime/decoder/copy_channel.h"

#include <libpq-fe.h>

#include <utility>

namespace domino::decoder {

CopyChannel::CopyChannel(pg::Connection& connection, const std::string& sql)
    : connection_(connection.handle()), socket_(connection.socket()) {
  if (!PQsendQuery(connection_, sql.c_str())) failConnection();
}

size_t CopyChannel::receive(const std::function<void(std::string_view)>& consume) {
  if (!PQconsumeInput(connection_)) failConnection();
  if (phase_ == Phase::Starting) takeResults();
  size_t count = 0;
  while (phase_ == Phase::Copying) {
    char* data = nullptr;
    int size = PQgetCopyData(connection_, &data, 1);
    if (size == 0) break;
    if (size < -1) failConnection();
    if (size == -1) {
      phase_ = Phase::Ending;
      break;
    }
    std::unique_ptr<char, decltype(&PQfreemem)> owner(data, PQfreemem);
    noteWaiting(false);
    consume({data, static_cast<size_t>(size)});
    ++count;
  }
  if (phase_ == Phase::Ending) takeResults();
  if (count == 0) noteWaiting(true);
  return count;
}

void CopyChannel::noteWaiting(bool waits) {
  if (std::exchange(waits_, waits) != waits) socket_->toggleWaiting();
}

void CopyChannel::takeResults() {
  while (!PQisBusy(connection_)) {
    PGresult* raw = PQgetResult(connection_);
    pg::Result owner(raw);
    ExecStatusType status = PQresultStatus(raw);
    // A replication stream that the server has ended is left open for our side alone.
    if (!raw || status == PGRES_COPY_IN) {
      phase_ = Phase::Done;
      return;
    }
    if (status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
      phase_ = Phase::Copying;
      return;
    }
    if (status == PGRES_FATAL_ERROR) throw pg::errorOf(connection_, raw);
  }
}

void CopyChannel::send(std::string_view message) {
  if (PQputCopyData(connection_, message.data(), static_cast<int>(message.size())) < 0 ||
      PQflush(connection_) < 0) {
    failConnection();
  }
}

int CopyChannel::socket() const {
  return PQsocket(connection_);
}

void CopyChannel::failConnection() const {
  throw pg::errorOf(connection_, nullptr);
}

}  // namespace domino::decoder
