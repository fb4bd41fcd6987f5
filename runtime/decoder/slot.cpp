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

}  // namespace

SlotStatus readSlotStatus(pg::Connection& connection, const std::string& slot) {
  // A role without pg_read_all_stats sees no sync_state, and can only tell that the wildcard would match us.
  pg::Result result = connection.execute(fmt::format(
      R"(SELECT extract(epoch FROM pg_catalog.pg_postmaster_start_time()), pg_catalog.pg_current_wal_flush_lsn(),
                coalesce(s.restart_lsn, '0/0'), coalesce(s.confirmed_flush_lsn, '0/0'), s.active,
                r.pid IS NOT NULL AND coalesce(r.sync_state IN ('sync', 'quorum'),
                                               pg_catalog.current_setting('synchronous_standby_names') LIKE '%*%')
         FROM pg_catalog.pg_replication_slots s LEFT JOIN pg_catalog.pg_stat_replication r ON r.pid = s.active_pid
         WHERE s.slot_name = {})",
      pg::quoteLiteral(slot)));
  if (result.rows() == 0)
    throw pg::Error(fmt::format("replication slot \"{}\" does not exist", slot), "42704");
  return {.server = result.text(0, 0),
          .walEnd = pg::parseLsn(result.view(0, 1)),
          .restart = pg::parseLsn(result.view(0, 2)),
          .confirmed = pg::parseLsn(result.view(0, 3)),
          .isActive = result.boolean(0, 4),
          .isSynchronousStandby = result.boolean(0, 5)};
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

std::string startReplicationSql(const Options& options, Lsn position) {
  return fmt::format(
      "START_REPLICATION SLOT {} LOGICAL {} "
      "(proto_version '1', binary 'true', messages 'true', publication_names {})",
      pg::quoteIdentifier(options.slot), pg::formatLsn(position), quoteOption(publicationList(options)));
}

std::string bulkReadSql(const Options& options, Lsn until) {
  return fmt::format(
      "COPY (SELECT data FROM pg_catalog.pg_logical_slot_peek_binary_changes({}, '{}', NULL, "
      "'proto_version', '1', "
      "'binary', 'true', 'messages', 'true', 'publication_names', {})) TO STDOUT (FORMAT binary)",
      pg::quoteLiteral(options.slot), pg::formatLsn(until), pg::quoteLiteral(publicationList(options)));
}

}  // namespace domino::decoder
