// A Connection's statements with parameters: unnamed, prepared, and in pipelines.
#include "kernel/type.h"
#include "runtime/postgres/connection_state.h"

namespace domino::pg {

namespace {

constexpr size_t kMaxStatements = 4096;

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

}  // namespace

void Connection::State::boundStatements() {
  if (statementsOnServer < kMaxStatements || PQtransactionStatus(live()) == PQTRANS_INERROR) return;
  complete(PQexec(live(), "DEALLOCATE ALL"));
}

std::string Connection::State::newStatementName() {
  ++statementsOnServer;
  std::string name = "domino_" + std::to_string(++statementsNamed);
  name.resize(kernel::kLongestName - 1, '_');
  return name + "\u00B7";
}

std::optional<Result> Connection::State::nextInPipeline(std::optional<Error>& failure) {
  PGresult* raw = PQgetResult(live());
  Result result(raw);
  ExecStatusType status = PQresultStatus(raw);
  if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) abandon();
  if (status == PGRES_FATAL_ERROR && !failure) failure = errorOf(connection.get(), raw);
  if (raw) PQclear(PQgetResult(live()));
  if (failure) return std::nullopt;
  return result;
}

bool Connection::State::reachSync(std::optional<Error>& failure) const {
  for (int blanks = 0; blanks < 2 && PQstatus(connection.get()) == CONNECTION_OK;) {
    PGresult* raw = PQgetResult(connection.get());
    Result owner(raw);
    if (PQresultStatus(raw) == PGRES_PIPELINE_SYNC) return true;
    if (raw && !failure) failure = errorOf(connection.get(), raw);
    blanks = raw ? 0 : blanks + 1;
  }
  return false;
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

}  // namespace domino::pg
