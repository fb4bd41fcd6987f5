#include "runtime/catalog/reports.h"

#include <fmt/format.h>

#include "runtime/postgres/endpoint.h"

namespace domino::catalog {
namespace {

std::string_view nameOf(ReportKind kind) {
  constexpr std::string_view kKinds[] = {"stream", "feed", "workers", "node"};
  return kKinds[static_cast<size_t>(kind)];
}

}  // namespace

void ReportUpdate::clear() {
  requests_.push_back({"DELETE FROM domino_private.reports", {}});
  requests_.push_back({"DELETE FROM domino_private.barriers WHERE service <> $1", {servicePid_}});
}

void ReportUpdate::remove(ReportKind kind, int64_t id) {
  requests_.push_back({"DELETE FROM domino_private.reports WHERE kind = $1 AND id = $2", {nameOf(kind), id}});
  if (kind == ReportKind::Stream)
    requests_.push_back({"DELETE FROM domino_private.barriers WHERE stream = $1", {id}});
}

void ReportUpdate::put(ReportKind kind, int64_t id, std::string_view figures) {
  reports_.push_back(fmt::format(R"(["{}",{},{}])", nameOf(kind), id, figures));
}

void ReportUpdate::passBarrier(StreamId target, pg::Lsn marker) {
  opensGate_ = true;
  requests_.push_back(
      {"INSERT INTO domino_private.barriers VALUES ($1, $2, $3)"
       " ON CONFLICT (stream) DO UPDATE SET service = $2, lsn = $3",
       {target, servicePid_, pg::formatLsn(marker)}});
}

std::vector<pg::Connection::Request> ReportUpdate::requests() const {
  std::vector<pg::Connection::Request> all = requests_;
  if (!reports_.empty()) {
    all.push_back(
        {"INSERT INTO domino_private.reports"
         " SELECT r ->> 0, (r -> 1)::bigint, $1, r -> 2 FROM jsonb_array_elements($2) r"
         " ON CONFLICT (kind, id) DO UPDATE SET service = $1, figures = excluded.figures",
         {servicePid_, fmt::format("[{}]", fmt::join(reports_, ","))}});
  }
  if (opensGate_) all.push_back({"SELECT domino_private.open_gate()", {}});
  return all;
}

Heartbeat beat(pg::Connection& connection) {
  const pg::Result now = connection.executeWithin(
      pg::kLongestSilence,
      "SELECT pg_current_wal_flush_lsn(),"
      " setval('domino_private.heartbeat', (extract(epoch FROM now()) * 1e6)::bigint)");
  return {pg::parseLsn(now.view(0, 0)), static_cast<double>(now.integer(0, 1)) / 1e6};
}

// Names leave schema public out.
std::string readOverview(pg::Connection& connection) {
  return connection
      .executeWithin(pg::kLongestSilence, R"(
  SELECT jsonb_build_object(
    'database', current_database(), 'time', extract(epoch FROM clock_timestamp()),
    'disconnected', domino._is_disconnected(),
    'serving', (SELECT running AND workers IS NOT NULL FROM domino.workers),
    'streams', (SELECT coalesce(jsonb_agg(to_jsonb(s) || jsonb_build_object(
                  'name', shown, 'last_error', p.last_error,
                  'id', p.id, 'revision', p.planned_revision::text, 'lag_seconds', extract(epoch FROM lag),
                  'skipped_rows', (SELECT coalesce(sum(copies), 0) FROM (
                    SELECT copies FROM domino_private.errors WHERE stream = p.id LIMIT 100000) e),
                  'step_seconds', extract(epoch FROM time_per_step) * steps) ORDER BY shown), '[]')
                FROM domino.streams s JOIN domino_private.streams p ON p.relation::text = s.name,
                  regexp_replace(name, '^public[.]', '') shown),
    'sources', (SELECT coalesce(jsonb_agg(to_jsonb(v) || jsonb_build_object(
                  'name', regexp_replace(name, '^public[.]', ''), 'source', regexp_replace(source, '^public[.]', ''))), '[]')
                FROM domino.stream_sources v),
    'requests', (SELECT jsonb_build_array(jsonb_build_object('failed', count(*))) FROM domino_private.requests
                 WHERE state = 'failed' AND settings ? 'unattended'),
    'decoder', (SELECT jsonb_agg(v) FROM domino.decoder v), 'tlog', (SELECT jsonb_agg(v) FROM domino.tlog v),
    'nodes', (SELECT coalesce(jsonb_agg(v ORDER BY name), '[]') FROM domino.nodes v),
    'workers', (SELECT jsonb_agg(v) FROM domino.workers v)))")
      .text(0, 0);
}

std::string readPlan(pg::Connection& connection, StreamId id) {
  return connection
      .executeWithin(pg::kLongestSilence,
                     fmt::format("SELECT plan FROM domino_private.streams WHERE id = {}", id))
      .text(0, 0);
}

}  // namespace domino::catalog
