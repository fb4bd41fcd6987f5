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

void Writer::watch(bool mayYield, const std::function<void(SlowQueries::Query&)>& run) {
  const auto began = std::chrono::steady_clock::now();
  activity_.watch(kWriting, mayYield, run);
  time_ += std::chrono::steady_clock::now() - began;
}

void Writer::subtractTable(state::NetBuffer& rows) {
  const sink::Sink& table = sink();
  table.readPresent(*target_.connections.acquire(), rows);
}

Writer::Outcome Writer::commit(Step& step, CommitOptions options) {
  while (true) {
    try {
      if (!write(step, options)) return Outcome::Empty;
      finishStep();
      return Outcome::Written;
    } catch (const pg::Error& error) {
      if (server::isLockWait(error)) return Outcome::Locked;
      adaptTo(error);
    }
  }
}

void Writer::adaptTo(const pg::Error& error) {
  if (error.sqlState == sink::kDrifted) {
    if (isPurged_ || !entry_.wasPurged()) throw server::Drift(error.what());
    isPurged_ = true;
  } else if (error.sqlState == "42501" && !std::exchange(wasDenied_, true)) {
    // Row security may have been forced on the table, unseen by any event trigger.
    entry_.followMissedDdl();
  } else if (!sink::needsCare(error) || std::exchange(mode_, sink::Mode::Careful) == sink::Mode::Careful) {
    std::rethrow_exception(std::current_exception());
  }
}

void Writer::finishStep() {
  const uint64_t rows = std::exchange(written_, {}).total();
  activity_.gauges().update([&](server::Figures& figures) { figures.rowsOut += rows; });
  rowsWritten_ += rows;
  mode_ = sink::Mode::Fast;
  wasDenied_ = false;
}

std::optional<sink::Written> Writer::gather(Step& step, sink::Requests& requests) {
  // A row that a user's trigger keeps from being deleted would otherwise fail every rebuild.
  sink().tolerateMissingRows(isPurged_ || step.replacesTable);
  if (step.changes.noteBytes() > kSmallNotes) return std::nullopt;
  requests = step.advanceRequests;
  const std::optional<sink::Written> written = sink().gather(step.changes.rows, requests, mode_);
  if (!written) return std::nullopt;
  sendNotes(entry_.id(), step.changes,
            [&](pg::Connection::Request request) { requests.push_back(std::move(request)); });
  return written;
}

bool Writer::write(Step& step, CommitOptions options) {
  sink::Requests requests;
  const std::optional<sink::Written> small = gather(step, requests);
  if (small && !step.isMandatory && !step.movesClock && requests.size() == step.advanceRequests.size())
    return false;
  written_ = small.value_or(sink::Written{});
  if (isDistributed()) {
    options.isDurable = true;
    options.mayShare = false;
  }
  const auto awaitState = [&] {
    if (step.stateStored.valid()) step.stateStored.get();
  };
  if (small) awaitState();
  watch(/*mayYield=*/small.has_value(), [&](SlowQueries::Query& query) {
    if (small && options.mayShare && small->total() <= GroupCommit::kMostRows)
      return target_.groupCommit.commit(target_.member, entry_.record().table, requests, options.isDurable,
                                        query.backend);
    const auto connection = target_.connections.acquire();
    query.backend = connection->backendPid();
    if (small)
      return static_cast<void>(sink::commitRequests(*connection, std::move(requests), options.isDurable));
    pg::Transaction transaction(*connection);
    written_ = writeLarge(*connection, step);
    awaitState();
    transaction.commit();
  });
  return true;
}

void Writer::writeIn(pg::Connection& connection, Step& step) {
  sink::Requests requests;
  const std::optional<sink::Written> small = gather(step, requests);
  watch(/*mayYield=*/false, [&](SlowQueries::Query& query) {
    query.backend = connection.backendPid();
    if (small) connection.pipeline(requests);
    written_ = small ? *small : writeLarge(connection, step);
  });
}

sink::Written Writer::writeLarge(pg::Connection& connection, Step& step) {
  const auto observe = [&](uint64_t done, uint64_t total) {
    activity_.poll();
    activity_.gauges().update([&](server::Figures& figures) {
      if (!figures.backfillRows) return;
      figures.backfillWritten = done;
      figures.backfillChanges = total;
    });
  };
  connection.pipeline(step.advanceRequests);
  writeNotes(connection, entry_.id(), step.changes);
  return sink().write(connection, step.changes.rows, mode_, observe);
}

void writeNotes(pg::Connection& connection, catalog::StreamId id, Changes& changes) {
  sendNotes(id, changes, [&](const pg::Connection::Request& request) {
    connection.prepared(request.sql, request.parameters);
  });
}

}  // namespace domino::step
