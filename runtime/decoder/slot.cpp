#include "runtime/decoder/slot.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/postgres/lsn.h"

namespace domino::decoder {

namespace {

std::string publicationList(const Options& options) {
  std::string list;
  for (const std::string& name : options.publications) {
    list += (list.empty() ? "" : ",") + pg::quoteIdentifier(name);
  }
  return list;
}

/// Replication commands know no backslash escapes.
std::string quoteOption(std::string_view text) {
  std::string quoted = "'";
  for (char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

std::string peekSql(const Options& options, const std::string& slot, Lsn until, bool asText) {
  return fmt::format(
      "pg_logical_slot_peek_binary_changes({}, '{}', NULL, 'proto_version', '1', 'binary', '{}',"
      " 'messages', 'true', 'publication_names', {})",
      pg::quoteLiteral(slot), pg::formatLsn(until), !asText, pg::quoteLiteral(publicationList(options)));
}

/// Citus's change capture puts a folder ahead in the path, whose pgoutput loses changes.
void useStockPlugin(pg::Connection& connection) {
  connection.executeWithin(pg::kLongestSilence, R"(
      SELECT set_config(name, regexp_replace(current_setting(name), '[^:]*citus_decoders/?:', ''), false) FROM concat('dynamic_library_path') name
      WHERE current_setting('citus.enable_change_data_capture', true) IN ('on', CASE current_setting('is_superuser') WHEN 'on' THEN 'off' END))");
}

}  // namespace

pg::Connection connect(const Options& options, bool replication) {
  pg::Connection connection =
      options.endpoint.connect({.applicationName = "domino decoder", .replication = replication});
  useStockPlugin(connection);
  return connection;
}

SlotStatus readSlotStatus(pg::Connection& connection, const std::string& slot) {
  pg::Result result = connection.execute(fmt::format(
      R"sql(SELECT extract(epoch FROM pg_postmaster_start_time()),
              least(pg_current_wal_flush_lsn(), (
                SELECT min(coalesce(standby.restart_lsn, '0/0'))
                FROM regexp_matches(lower(current_setting('synchronized_standby_slots', true)), '[a-z0-9_]+', 'g') name
                  LEFT JOIN pg_replication_slots standby ON standby.slot_name = name[1])),
              coalesce(restart_lsn, '0/0'), coalesce(confirmed_flush_lsn, '0/0'), active,
              EXISTS (SELECT FROM regexp_matches(lower(current_setting('synchronous_standby_names')),
                                                 '"([^"]*)"|([^[:space:],()]+)', 'g') name
                      WHERE coalesce(name[1], name[2]) IN ('*', lower(current_setting('application_name')))),
              current_setting('synchronized_standby_slots', true) <> ''
            FROM pg_replication_slots WHERE slot_name = {})sql",
      pg::quoteLiteral(slot)));
  if (result.rows() == 0)
    throw pg::Error(fmt::format("replication slot \"{}\" does not exist", slot), "42704");
  return {.server = result.text(0, 0),
          .walEnd = pg::parseLsn(result.view(0, 1)),
          .restart = pg::parseLsn(result.view(0, 2)),
          .confirmed = pg::parseLsn(result.view(0, 3)),
          .isActive = result.boolean(0, 4),
          .isSynchronousStandby = result.boolean(0, 5),
          .followsStandbys = result.boolean(0, 6)};
}

std::optional<std::string> copySlot(pg::Connection& connection, const std::string& slot) try {
  constexpr int kLeastFreeSlots = 3;
  const pg::Result copy = connection.query(
      "SELECT (pg_copy_logical_replication_slot($1, 'domino_bulk_' || pg_backend_pid(), true)).slot_name"
      " WHERE current_setting('max_replication_slots')::int"
      " - (SELECT count(*) FROM pg_replication_slots) >= $2",
      {slot, kLeastFreeSlots});
  return copy.rows() == 0 ? std::nullopt : std::optional(copy.text(0, 0));
} catch (const pg::Error&) {
  // Some releases make no temporary copy of a failover slot.
  if (!connection.isOpen()) throw;
  return std::nullopt;
}

std::optional<Lsn> planBulkRead(const Options& options, const SlotStatus& status, Lsn position) {
  position = std::max(position, status.confirmed);
  if (options.bulkThreshold == 0 || status.walEnd < position + options.bulkThreshold) return std::nullopt;
  uint64_t span = std::min(status.walEnd - position, options.bulkChunk);
  // Each read goes over the WAL since `restart` again, at about a third of the cost, and sends all since
  // `confirmed` again. Unchecked, that would make a series of reads quadratic.
  if (position - status.restart > 2 * span || position - status.confirmed > span / 2) return std::nullopt;
  return position + span;
}

std::string startReplicationSql(const Options& options, Lsn position, bool asText) {
  return fmt::format(
      "START_REPLICATION SLOT {} LOGICAL {} (proto_version {}, binary '{}', messages 'true', "
      "publication_names {})",
      pg::quoteIdentifier(options.slot), pg::formatLsn(position),
      options.readsPrepared ? "'3', two_phase 'true'" : "'1'", !asText,
      quoteOption(publicationList(options)));
}

std::string bulkReadSql(const Options& options, const BulkRange& range, bool asText) {
  const std::string advance = range.from
                                  ? fmt::format("SELECT pg_replication_slot_advance({}, '{}');",
                                                pg::quoteLiteral(range.slot), pg::formatLsn(*range.from))
                                  : "";
  return fmt::format("{} COPY (SELECT data FROM {}) TO STDOUT (FORMAT binary)", advance,
                     peekSql(options, range.slot, range.until, asText));
}

std::vector<pgoutput::Begin> peekTransactions(pg::Connection& connection, const Options& options, Lsn until) {
  useStockPlugin(connection);
  const pg::Result rows = connection.query(
      fmt::format("SELECT (array_agg(data) FILTER (WHERE kind = 'B'))[1] FROM {}, chr(get_byte(data, 0)) kind"
                  " GROUP BY xid::text HAVING bool_or(kind IN ('I', 'U', 'D', 'T')) ORDER BY 1",
                  peekSql(options, options.slot, until, /*asText=*/true)),
      {}, pg::Format::Binary);
  std::vector<pgoutput::Begin> begins;
  for (int row = 0; row < rows.rows(); ++row) {
    const auto begin = std::get<pgoutput::Begin>(pgoutput::Parser().parse(rows.view(row, 0)));
    if (begin.commit.lsn < until) begins.push_back(begin);
  }
  return begins;
}

}  // namespace domino::decoder
