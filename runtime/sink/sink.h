// Writes the netted changes of a stream's result into its table.
//
// The table is reached through views, so it may be renamed or moved at any time. The connection needs
// search_path = pg_catalog and whatever the table's guard asks for, and no planner setting.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/sink/install.h"
#include "runtime/state/net_buffer.h"

namespace domino::sink {

using Requests = std::vector<pg::Connection::Request>;

enum class Mode {
  Fast,     ///< In a unique sink, a retraction and an addition of one key are an UPDATE.
  Careful,  ///< All deletes, then all inserts.
};

/// The SQLSTATE that says that something was retracted which had never been added.
inline constexpr std::string_view kDrifted = "DM405";

/// Whether a transaction that failed in Mode::Fast may succeed in Mode::Careful.
bool needsCare(const pg::Error& error);

/// Rows sent to the table.
struct Written {
  uint64_t deleted = 0;
  uint64_t updated = 0;
  uint64_t inserted = 0;

  uint64_t total() const { return deleted + updated + inserted; }
};

struct Layout;

/// No call changes the buffer's contents, so that any can be retried. A retraction that finds no row
/// fails with kDrifted.
class Sink {
 public:
  /// Needs installSink(). Afterwards any connection to the database will do.
  Sink(pg::Connection& connection, StreamId stream, const delta::Plan& plan);
  Sink(Sink&&) noexcept;
  Sink& operator=(Sink&&) noexcept;
  ~Sink();

  /// Citus commits its shards once the commit here has, so that must be durable.
  bool isDistributed() const;
  /// Whether a retraction that finds no row is ignored instead.
  void tolerateMissingRows(bool tolerates);

  /// If the changes are few, appends the request that writes them, for commitRequests().
  std::optional<Written> gather(state::NetBuffer& changes, Requests& requests, Mode mode = Mode::Fast) const;

  /// Is told now and then how many of how many rows are written. It may throw.
  using Observer = std::function<void(uint64_t written, uint64_t total)>;
  /// Writes any number of changes in the transaction that is open.
  Written write(pg::Connection& connection, state::NetBuffer& changes, Mode mode = Mode::Fast,
                const Observer& observe = {}) const;

  /// Adds the table's rows with weight -1, so that a recomputed result nets to its difference.
  void readPresent(pg::Connection& connection, state::NetBuffer& changes) const;

 private:
  std::unique_ptr<Layout> layout_;
};

/// Runs the requests as one transaction, in one round trip. Unless `durable`, the commit does not wait for
/// the WAL's flush.
std::vector<pg::Result> commitRequests(pg::Connection& connection, Requests requests, bool durable);

}  // namespace domino::sink
