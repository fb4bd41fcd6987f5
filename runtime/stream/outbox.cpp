#include "runtime/stream/outbox.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/sink/transport.h"
#include "runtime/stream/signals.h"

namespace domino::stream {

namespace {

using kernel::Bytes;
using kernel::Record;

/// More errors and groups than this do not go in one round trip.
constexpr uint64_t kSmallNotes = 1 << 20;
/// With more, the commit is the lesser cost, and other streams should not wait for the rows.
constexpr uint64_t kMostSharedRows = 100;
constexpr size_t kSqlStateSize = 5;
constexpr const char* kWriting = "the server to write its table";

struct ErrorText {
  std::string_view sqlState;
  std::string_view message;
  std::string_view input;
};

ErrorText splitError(std::string_view row) {
  const size_t end = row.find('\0');
  return {row.substr(0, kSqlStateSize), row.substr(kSqlStateSize, end - kSqlStateSize), row.substr(end + 1)};
}

}  // namespace

Outbox::Outbox(Job& job, state::Database& state) : job_(job), open_(state), sealed_(state) {}

void Outbox::output(std::span<const Record> records) {
  if (!silent_) open_.rows.add(records);
}

void Outbox::error(const driver::RowError& error) {
  if (silent_) return;
  const std::string row = error.error.sqlState + error.error.message + '\0' + error.row;
  open_.errors.add({error.weight, Bytes::of(error.identity), Bytes::of(row)});
}

void Outbox::groupChanged(delta::OperatorId aggregate, std::string_view key, std::string_view state) {
  const auto& mirrored = job_.survival.mirrored;
  const auto found = std::ranges::find(mirrored, aggregate);
  if (silent_ || found == mirrored.end()) return;
  const auto place = static_cast<int64_t>(found - mirrored.begin());
  std::string fullKey(reinterpret_cast<const char*>(&place), sizeof place);
  fullKey += key;
  open_.groups.add({1, Bytes::of(fullKey), Bytes::of(state)});
}

std::vector<driver::ServerAnswer> Outbox::callServer(delta::OperatorId call,
                                                     std::span<const kernel::Bytes> arguments) {
  const sink::ServerFunction& function =
      functions_.try_emplace(call, job_.id, *job_.plan, call).first->second;
  std::vector<driver::ServerAnswer> answers;
  answers.reserve(arguments.size());
  job_.ask("the server to compute " + std::get<delta::ServerCall>(job_.plan->operators[call].node).sql,
           [&](pg::Connection& connection) {
             for (sink::Answer& answer : function.call(connection, arguments))
               answers.push_back({std::move(answer.value), std::move(answer.error)});
           });
  return answers;
}

void Outbox::checkErrors() {
  if (job_.record.skipErrors || open_.errors.empty()) return;
  open_.errors.drain([](std::span<const Record> records) {
    for (const Record& record : records) {
      if (record.weight < 0) continue;
      const ErrorText text = splitError(record.row.view());
      throw RowFault(std::string(text.message), std::string(text.sqlState),
                     text.input.empty() ? "" : "Failing row has " + std::string(text.input) + ".");
    }
  });
}

const sink::Sink& Outbox::sink(pg::Connection& connection) {
  if (!sink_) sink_.emplace(connection, job_.id, *job_.plan);
  sink_->tolerateMissingRows(isPurged_ || subtractsTable_);
  return *sink_;
}

void Outbox::subtractTable(pg::Connection& connection) {
  // What a user's trigger keeps from being deleted would otherwise fail every rebuild.
  subtractsTable_ = true;
  sink(connection).readPresent(connection, open_.rows);
}

void Outbox::seal() {
  sealed_ = std::exchange(open_, Parcel(sealed_.rows.database()));
}

void Outbox::unseal() {
  for (const auto buffer : {&Parcel::rows, &Parcel::errors, &Parcel::groups})
    (open_.*buffer).drain([&](std::span<const Record> records) { (sealed_.*buffer).add(records); });
  open_ = std::exchange(sealed_, Parcel(sealed_.rows.database()));
}

void Outbox::drainNotes(const std::function<void(pg::Connection::Request)>& send) {
  using sink::ArrayParameter;
  sealed_.errors.drain([&](std::span<const Record> records) {
    ArrayParameter identities(kernel::oid::Bytea), weights(kernel::oid::Int8);
    ArrayParameter states(kernel::oid::Text), messages(kernel::oid::Text), inputs(kernel::oid::Text);
    for (const Record& record : records) {
      const ErrorText text = splitError(record.row.view());
      identities.addWire(record.key.view());
      states.addWire(text.sqlState);
      messages.addWire(text.message);
      inputs.addWire(text.input);
      weights.addInt64(record.weight);
    }
    send({"SELECT domino_private.add_errors($1, $2, $3, $4, $5, $6)",
          {job_.id, identities.take(), states.take(), messages.take(), inputs.take(), weights.take()}});
  });
  sealed_.groups.drain([&](std::span<const Record> records) {
    ArrayParameter places(kernel::oid::Int8), keys(kernel::oid::Bytea), states(kernel::oid::Bytea);
    for (const Record& record : records) {
      int64_t place = 0;
      std::memcpy(&place, record.key.view().data(), sizeof place);
      places.addInt64(place);
      keys.addWire(record.key.view().substr(sizeof place));
      states.addWire(record.row.view());
    }
    send({"SELECT domino_private.put_groups($1, $2, $3, $4)",
          {job_.id, places.take(), keys.take(), states.take()}});
  });
}

std::optional<sink::Written> Outbox::write(sink::Requests requests, bool forced, bool durable,
                                           sink::Mode mode) {
  if (sealed_.noteBytes() > kSmallNotes) return writeLarge(requests, mode);
  if (!sink_) sink(*job_.facilities.connections.acquire());
  sink_->tolerateMissingRows(isPurged_ || subtractsTable_);
  const size_t given = requests.size();
  const std::optional<sink::Written> written = sink_->gather(sealed_.rows, requests, mode);
  if (!written) return writeLarge(requests, mode);
  drainNotes([&](pg::Connection::Request request) { requests.push_back(std::move(request)); });
  if (!forced && requests.size() == given) return std::nullopt;
  job_.watch(kWriting, /*mayYield=*/true, [&](SlowQueries::Query& query) {
    if (!forced && job_.record.version != 1 && written->total() <= kMostSharedRows)
      return job_.facilities.committer.commit(job_.standing, job_.record.table, requests, durable,
                                              query.backend);
    const auto connection = job_.facilities.connections.acquire();
    query.backend = connection->backendPid();
    sink::commitRequests(*connection, std::move(requests), durable);
  });
  return written;
}

sink::Written Outbox::writeLarge(const sink::Requests& requests, sink::Mode mode) {
  sink::Written written;
  job_.watch(kWriting, /*mayYield=*/false, [&](SlowQueries::Query& query) {
    const auto connection = job_.facilities.connections.acquire();
    query.backend = connection->backendPid();
    written = writeLarge(*connection, requests, mode);
  });
  return written;
}

sink::Written Outbox::writeLarge(pg::Connection& connection, const sink::Requests& requests,
                                 sink::Mode mode) {
  pg::Transaction transaction(connection);
  connection.pipeline(requests);
  drainNotes([&](const pg::Connection::Request& request) { catalog::run(connection, request); });
  const sink::Written written =
      sink(connection).write(connection, sealed_.rows, mode, [&](uint64_t done, uint64_t total) {
        poll();
        job_.gauges.update([&](Figures& figures) {
          if (!figures.backfillRows) return;
          figures.backfillWritten = done;
          figures.backfillChanges = total;
        });
      });
  transaction.commit();
  return written;
}

bool Outbox::wasPurged() {
  const auto connection = job_.facilities.connections.acquire();
  catalog::followMissed(*connection);
  return connection->query("SELECT FROM domino_private.streams WHERE id = $1 AND purged", {job_.id}).rows() >
         0;
}

bool Outbox::commit(const sink::Requests& requests, bool forced, bool durable) {
  std::optional<sink::Written> written;
  for (sink::Mode mode = sink::Mode::Fast;;) {
    try {
      written = write(requests, forced, durable, mode);
      break;
    } catch (const pg::Error& error) {
      if (error.sqlState == sink::kDrifted) {
        if (isPurged_ || !(isPurged_ = wasPurged())) throw Drift(error.what());
      } else if (!sink::needsCare(error) || std::exchange(mode, sink::Mode::Careful) == sink::Mode::Careful) {
        throw;
      }
    }
  }
  subtractsTable_ = false;
  sealed_ = Parcel(sealed_.rows.database());
  if (!written) return false;
  job_.gauges.update([&](Figures& all) { all.rowsOut += written->total(); });
  return true;
}

}  // namespace domino::stream
