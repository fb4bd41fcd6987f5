#include "runtime/monitor/metrics.h"

#include <fmt/format.h>

namespace domino::monitor {
namespace {

using nlohmann::json;

struct Metric {
  std::string_view name;  ///< A counter's ends in `_total`.
  const char* view;
  const char* column;
  const char* help;
};

constexpr Metric kMetrics[] = {
    {"stream_lag_bytes", "streams", "lag_bytes",
     "WAL past the stream's position, if any of it concerns the stream."},
    {"stream_lag_seconds", "streams", "lag_seconds",
     "Age of the oldest change that the stream has not applied."},
    {"stream_rows_in_total", "streams", "rows_in", "Changes that the stream has taken."},
    {"stream_rows_out_total", "streams", "rows_out", "Changes written to the stream's table."},
    {"stream_steps_total", "streams", "steps", "Commits of the stream."},
    {"stream_step_seconds_total", "streams", "step_seconds", "Time that the stream's steps took."},
    {"stream_drifts_total", "streams", "drifts", "Times that the stream was found to differ from its query."},
    {"stream_skipped_rows", "streams", "skipped_rows",
     "Rows that on_error = skip leaves out, until they are corrected."},
    {"stream_state_bytes", "streams", "state_bytes", "Size of the stream's state."},
    {"stream_backfill_rows", "streams", "backfill_rows", "Rows that a running backfill has read."},
    {"decoder_lag_bytes", "decoder", "lag_bytes", "WAL past the slot's confirmed position."},
    {"decoder_wal_retained_bytes", "decoder", "wal_retained_bytes",
     "WAL that the server keeps for the slot."},
    {"decoder_transactions_total", "decoder", "transactions", "Transactions decoded."},
    {"decoder_rows_total", "decoder", "rows", "Changes decoded."},
    {"node_up", "nodes", "running", "Whether the node is being read."},
    {"node_lag_bytes", "nodes", "lag_bytes", "WAL of the node that is yet to be decoded."},
    {"node_wal_retained_bytes", "nodes", "wal_retained_bytes", "WAL that the node keeps for its slot."},
    {"node_rows_total", "nodes", "rows", "Changes decoded on the node."},
    {"tlog_bytes", "tlog", "bytes", "Size of the TLog on disk."},
    {"failed_requests", "requests", "failed", "Statements from domino.submit that failed in the last week."},
    {"workers", "workers", "workers", "Threads that run streams."},
    {"cache_bytes", "workers", "cache_bytes", "Memory that holds state and buffers."},
};

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

std::string labelsOf(const json& database, const json& row) {
  std::string labels = label("database", database.value("database", ""));
  if (database.contains("server")) labels += "," + label("server", database["server"].get<std::string>());
  // Both a node and a stream have a name, but only a node has an arrangement.
  if (row.contains("arrangement")) return labels + "," + label("node", row["name"].get<std::string>());
  if (row.contains("name")) labels += "," + label("stream", row["name"].get<std::string>());
  if (row.contains("slot")) labels += "," + label("slot", row["slot"].get<std::string>());
  return labels;
}

std::string heading(std::string_view name, std::string_view help) {
  return fmt::format("# HELP domino_{0} {1}\n# TYPE domino_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

}  // namespace

std::string formatMetrics(const json& databases) {
  std::string text = heading("up", "Whether the database is being served.");
  for (const json& database : databases) {
    text += fmt::format("domino_up{{{}}} {:d}\n", labelsOf(database, {}), database.value("serving", false));
  }
  text += heading("disconnected", "Whether domino.disconnect keeps the service away.");
  for (const json& database : databases) {
    text += fmt::format("domino_disconnected{{{}}} {:d}\n", labelsOf(database, {}),
                        database.value("disconnected", false));
  }
  text += heading("stream_state", "1 for the state that the stream is in.");
  for (const json& database : databases) {
    for (const json& row : database.value("streams", json::array())) {
      for (const char* state : {"backfilling", "running", "paused", "failed"}) {
        text += fmt::format("domino_stream_state{{{},{}}} {:d}\n", labelsOf(database, row),
                            label("state", state), row["state"] == state);
      }
    }
  }
  for (const Metric& metric : kMetrics) {
    text += heading(metric.name, metric.help);
    for (const json& database : databases) {
      for (const json& row : database.value(metric.view, json::array())) {
        json value = row.at(metric.column);
        if (value.is_boolean()) value = value.get<bool>() ? 1 : 0;
        if (!value.is_number()) continue;
        text += fmt::format("domino_{}{{{}}} {}\n", metric.name, labelsOf(database, row), value.dump());
      }
    }
  }
  return text;
}

}  // namespace domino::monitor
