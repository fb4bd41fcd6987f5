#include "runtime/catalog/entry.h"

#include "runtime/catalog/sources.h"
#include "runtime/catalog/streams.h"

namespace domino::catalog {
namespace {

pg::Connection::Request stateRequest(StreamId id, State state, const std::optional<Failure>& failure) {
  pg::Connection::Request request{"SELECT domino_private.set_state($1, $2, $3, $4, $5)", {id, nameOf(state)}};
  if (failure) {
    request.parameters.insert(request.parameters.end(),
                              {nameOf(failure->reason), failure->summary, failure->withValues});
  } else {
    request.parameters.insert(request.parameters.end(), 3, std::nullopt);
  }
  return request;
}

}  // namespace

std::optional<std::string> Entry::read() {
  std::optional<StoredStream> stored = readStream(*catalog_.acquire(), id_);
  if (!stored) return std::nullopt;
  record_ = std::move(stored->record);
  return std::move(stored->plan);
}

bool Entry::isCurrent() {
  const std::optional<StoredStream> stored = readStream(*catalog_.acquire(), id_);
  if (!stored) return false;
  // Other threads change these, and nothing that is open rests on them.
  record_.name = stored->record.name;
  record_.isBehind = stored->record.isBehind;
  record_.hasCreator = stored->record.hasCreator;
  return record_ == stored->record;
}

void Entry::followMissedDdl() const {
  followMissed(*catalog_.acquire());
}

bool Entry::isOutdated() const {
  const auto connection = catalog_.acquire();
  followMissed(*connection);
  const std::optional<StoredStream> stored = readStream(*connection, id_);
  return !stored ||
         (record_.id != 0 && !stored->record.isSevered() && stored->record.revision != record_.revision);
}

bool Entry::awaitRevision() const {
  const auto connection = catalog_.acquire();
  // A commit is decoded before it is visible. Until then, it holds the row that it revised.
  connection->prepared("SELECT FROM domino_private.streams WHERE id = $1 FOR SHARE", {id_});
  followMissed(*connection);
  const std::optional<StoredStream> stored = readStream(*connection, id_);
  return !stored || stored->record.needsPlanning();
}

void Entry::setState(State state, const std::optional<Failure>& failure) {
  catalog_.acquire()->pipeline({stateRequest(id_, state, failure)});
  noteState(state, failure);
}

void Entry::noteState(State state, const std::optional<Failure>& failure) {
  record_.isBuilding = false;
  if (record_.isSevered()) return;
  record_.state = state;
  record_.failure = failure;
}

void Entry::setBuilding(bool isBuilding) {
  catalog_.acquire()->prepared(
      "UPDATE domino_private.streams SET building = $2 WHERE id = $1 AND building <> $2", {id_, isBuilding});
  record_.isBuilding = isBuilding;
}

void Entry::sever(const std::string& reason) {
  setState(State::Failed, Failure{FailureReason::Severed, reason});
}

void Entry::setBehind(bool isBehind) const {
  catalog_.acquire()->prepared("UPDATE domino_private.streams SET behind = $2 WHERE id = $1 AND behind <> $2",
                               {id_, isBehind});
}

bool Entry::noteDrift() {
  return catalog_.acquire()->query("SELECT domino_private.note_drift($1)", {id_}).boolean(0, 0);
}

bool Entry::noteZone(const std::string& zone, const std::string& rulesDigest) const {
  return catalog_.acquire()
      ->prepared("SELECT domino_private.note_zone($1, $2, $3)", {id_, zone, rulesDigest})
      .boolean(0, 0);
}

bool Entry::wasPurged() const {
  const auto connection = catalog_.acquire();
  followMissed(*connection);
  return connection->query("SELECT FROM domino_private.streams WHERE id = $1 AND purged", {id_}).rows() > 0;
}

void Entry::renewSink(bool canWiden, const std::function<void(pg::Connection&)>& install) {
  const auto connection = catalog_.acquire();
  pg::Transaction transaction(*connection);
  connection->query(
      "UPDATE domino_private.streams SET owner = relowner, old_sink = false, can_widen = $2"
      " FROM pg_class c WHERE c.oid = relation AND id = $1",
      {id_, canWiden});
  install(*connection);
  openSink(*connection, id_);
  transaction.commit();
  record_.needsNewSink = false;
}

std::vector<pg::Connection::Request> Entry::requestsFor(const Advance& advance) const {
  std::vector<pg::Connection::Request> requests;
  for (const auto& [source, next] : advance.progress) {
    const Progress& last = record_.progress.at(source);
    requests.push_back(
        {"SELECT domino_private.advance($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
         {id_, source, record_.generation, pg::formatLsn(last.lsn), advance.generation,
          pg::formatLsn(next.lsn), next.epoch, next.systemId, next.timeline,
          next.layouts == last.layouts ? std::nullopt : std::optional(next.layouts), record_.plannedRevision,
          nameOf(record_.state), advance.clock ? std::optional(std::to_string(*advance.clock)) : std::nullopt,
          advance.lastCommit}});
  }
  if (!advance.outcome) return requests;
  if (advance.outcome->replacesAll)
    requests.push_back({"SELECT domino_private.forget_result($1, $2)", {id_, advance.outcome->keepsErrors}});
  requests.push_back(stateRequest(id_, advance.outcome->state, advance.outcome->failure));
  return requests;
}

void Entry::noteCommitted(const Advance& advance) {
  if (record_.generation != advance.generation) record_.hasFormerPlan = false;
  record_.generation = advance.generation;
  record_.progress = advance.progress;
  record_.clock = advance.clock;
  if (advance.outcome) noteState(advance.outcome->state, advance.outcome->failure);
}

}  // namespace domino::catalog
