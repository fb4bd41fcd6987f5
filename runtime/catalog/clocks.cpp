#include "runtime/catalog/clocks.h"

#include <fmt/core.h>

#include "ir/clock/terms.h"
#include "kernel/wire_reader.h"

namespace domino::catalog {

int64_t serverTime(pg::Connection& connection) {
  const pg::Result now = connection.prepared("SELECT clock_timestamp()", {}, pg::Format::Binary);
  return kernel::WireReader(now.view(0, 0)).read<int64_t>();
}

void moveClocks(pg::Connection& connection, const std::vector<StreamId>& streams) {
  connection.prepared("SELECT domino_private.move_clocks($1, clock_timestamp())", {pg::arrayOf(streams)});
}

std::string readClock(pg::Connection& connection, StreamId id) {
  return connection
      .query(
          "SELECT to_json(coalesce(timestamptz '2000-01-01 00:00+00'"
          " + clock * interval '1 microsecond', now())) #>> '{}'"
          " FROM domino_private.progress WHERE stream = $1",
          {id})
      .text(0, 0);
}

void setClockPeriod(pg::Connection& connection, StreamId id, const std::string& period) {
  try {
    const pg::Result changed = connection.query(
        "UPDATE domino_private.streams SET clock_period = $2"
        " WHERE id = $1 AND $2::interval BETWEEN '100 ms' AND '1 year'",
        {id, period});
    if (changed.affectedRows() > 0) return;
  } catch (const pg::Error& error) {
    if (!error.sqlState.starts_with("22")) throw;
  }
  throw pg::Error(fmt::format("invalid value for option \"clock\": \"{}\"", period), "22023", "",
                  "Use an interval from '100 ms' to '1 year', such as '10 s'.");
}

std::optional<std::string> clockNotice(pg::Connection& connection, StreamId id, const delta::Plan& plan,
                                       bool namesPeriod) {
  const ir::ClockPace pace = ir::clockPaceOf(plan);
  if (pace == ir::ClockPace::Periodic) {
    return fmt::format(
        "the stream recomputes the rows that use the clock each time that it moves, which is every {}; "
        "EXPLAIN STREAM shows the periodic uses, and WITH (clock = '10 s') sets the period",
        connection.query("SELECT clock_period FROM domino_private.streams WHERE id = $1", {id}).view(0, 0));
  }
  if (!namesPeriod) return std::nullopt;
  return fmt::format("option \"clock\" has no effect: {}",
                     pace == ir::ClockPace::None ? "the stream does not read the clock"
                                                 : "the stream's clock moves whenever a row is due");
}

}  // namespace domino::catalog
