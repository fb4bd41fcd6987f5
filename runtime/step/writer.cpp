#include "runtime/step/writer.h"

#include <utility>

#include "kernel/endian.h"
#include "runtime/catalog/results.h"
#include "runtime/server/errors.h"
#include "runtime/sink/transport.h"

namespace domino::step {
namespace {

using kernel::Record;
using server::SlowQueries;

/// More errors and groups than this do not go in one round trip.
constexpr uint64_t kSmallNotes = 1 << 20;
constexpr const char* kWriting = "the server to write its table";

void sendNotes(catalog::StreamId id, Changes& changes,
               const std::function<void(pg::Connection::Request)>& send) {
  using sink::ArrayParameter;
  changes.errors.drain([&](std::span<const Record> records) {
    ArrayParameter identities(kernel::oid::Bytea), weights(kernel::oid::Int8);
    ArrayParameter states(kernel::oid::Text), messages(kernel::oid::Text), inputs(kernel::oid::Text);
    for (const Record& record : records) {
      const SkippedRow row = SkippedRow::decode(record.row.view());
      identities.addWire(record.key.view());
      states.addWire(row.sqlState);
      messages.addWire(row.message);
      inputs.addWire(row.input);
      weights.addInt64(record.weight);
    }
    send(catalog::addErrors(
        id, {identities.take(), states.take(), messages.take(), inputs.take(), weights.take()}));
  });
  changes.groups.drain([&](std::span<const Record> records) {
    ArrayParameter places(kernel::oid::Int8), keys(kernel::oid::Bytea), states(kernel::oid::Bytea);
    for (const Record& record : records) {
      places.addInt64(kernel::load<int64_t>(record.key.data));
      keys.addWire(record.key.view().substr(sizeof(int64_t)));
      states.addWire(record.row.view());
    }
    send(catalog::putGroups(id, {places.take(), keys.take(), states.take()}));
  });
}

}  // namespace

sink::Sink& Writer::sink() {
  if (!sink_) sink_.emplace(*target_.connections.acquire(), entry_.id(), plan_);
  return *sink_;
}

void Writer::subtractTable(state::NetBuffer& rows) {
  const sink::Sink& table = sink();
  table.readPresent(*target_.connections.acquire(), rows);
}

Writer::Outcome Writer::commit(Step& step, CommitOptions options) {
  for (sink::Mode mode = sink::Mode::Fast;;) {
    try {
      // A row that a user's trigger keeps from being deleted would otherwise fail every rebuild.
      sink().tolerateMissingRows(isPurged_ || step.replacesTable);
      const std::optional<sink::Written> written = write(step, options, mode);
      if (!written) return Outcome::Empty;
      activity_.gauges().update([&](server::Figures& figures) { figures.rowsOut += written->total(); });
      return Outcome::Written;
    } catch (const pg::Error& error) {
      if (server::isLockWait(error)) return Outcome::Locked;
      if (error.sqlState == sink::kDrifted) {
        if (isPurged_ || !entry_.wasPurged()) throw server::Drift(error.what());
        isPurged_ = true;
      } else if (!sink::needsCare(error) || std::exchange(mode, sink::Mode::Careful) == sink::Mode::Careful) {
        throw;
      }
    }
  }
}

std::optional<sink::Written> Writer::write(Step& step, CommitOptions options, sink::Mode mode) {
  if (step.changes.noteBytes() > kSmallNotes) return writeLarge(step, mode);
  sink::Requests requests = step.advanceRequests;
  const std::optional<sink::Written> written = sink().gather(step.changes.rows, requests, mode);
  if (!written) return writeLarge(step, mode);
  sendNotes(entry_.id(), step.changes,
            [&](pg::Connection::Request request) { requests.push_back(std::move(request)); });
  if (!step.isMandatory && !step.movesClock && requests.size() == step.advanceRequests.size())
    return std::nullopt;
  activity_.watch(kWriting, /*mayYield=*/true, [&](SlowQueries::Query& query) {
    if (options.mayShare && written->total() <= GroupCommit::kMostRows)
      return target_.groupCommit.commit(target_.member, entry_.record().table, requests, options.isDurable,
                                        query.backend);
    const auto connection = target_.connections.acquire();
    query.backend = connection->backendPid();
    sink::commitRequests(*connection, std::move(requests), options.isDurable);
  });
  return written;
}

sink::Written Writer::writeLarge(Step& step, sink::Mode mode) {
  const auto observe = [&](uint64_t done, uint64_t total) {
    activity_.poll();
    activity_.gauges().update([&](server::Figures& figures) {
      if (!figures.backfillRows) return;
      figures.backfillWritten = done;
      figures.backfillChanges = total;
    });
  };
  sink::Written written;
  activity_.watch(kWriting, /*mayYield=*/false, [&](SlowQueries::Query& query) {
    const auto connection = target_.connections.acquire();
    query.backend = connection->backendPid();
    pg::Transaction transaction(*connection);
    connection->pipeline(step.advanceRequests);
    writeNotes(*connection, entry_.id(), step.changes);
    written = sink().write(*connection, step.changes.rows, mode, observe);
    transaction.commit();
  });
  return written;
}

void writeNotes(pg::Connection& connection, catalog::StreamId id, Changes& changes) {
  sendNotes(id, changes, [&](const pg::Connection::Request& request) {
    connection.prepared(request.sql, request.parameters);
  });
}

void replaceRows(pg::Connection& connection, catalog::StreamId id, const delta::Plan& plan, Step& step) {
  sink::Sink table(connection, id, plan);
  table.tolerateMissingRows(true);
  table.readPresent(connection, step.changes.rows);
  connection.pipeline(step.advanceRequests);
  writeNotes(connection, id, step.changes);
  connection.execute("SAVEPOINT fast");
  try {
    table.write(connection, step.changes.rows);
  } catch (const pg::Error& error) {
    if (!sink::needsCare(error)) throw;
    connection.execute("ROLLBACK TO fast");
    table.write(connection, step.changes.rows, sink::Mode::Careful);
  }
}

}  // namespace domino::step
