// Reads a database's replication slot into its TLog.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/postgres/endpoint.h"
#include "runtime/tlog/log.h"

namespace domino::decoder {

using tlog::Lsn;
using tlog::Oid;

/// Stands for the table in the events that the decoder itself adds. They are in no order with the rows.
inline constexpr Oid kNotes = 6;
/// Their kinds. These three have a gid, and make their transaction that step of a two-phase commit.
inline constexpr std::string_view kPrepareNote = "prepare";
inline constexpr std::string_view kCommitNote = "commit";
inline constexpr std::string_view kRollbackNote = "rollback";
/// It has a table's OID, and then its name.
inline constexpr std::string_view kNameNote = "name";

struct Options {
  pg::Endpoint endpoint;
  std::string slot;
  std::vector<std::string> publications;
  /// Under load a tick ends at the first commit past this many bytes, or past this time.
  uint64_t tickSize = uint64_t{4} << 20;
  std::chrono::microseconds tickInterval = std::chrono::milliseconds(20);
  /// An INSERT into this table, whose first columns are (relation oid, kind text, payload bytea), becomes an
  /// Event frame of `relation`. Its other changes are dropped.
  Oid eventsTable = 0;
  /// `splice` gets each event of this table, puts frames in its place, and gives their size. Without it,
  /// those are dropped.
  Oid splicedTable = 0;
  std::function<uint64_t(std::string_view payload, tlog::Commit commit, tlog::Log& log)> splice;
  /// The slot gives prepared transactions before they commit.
  bool readsPrepared = false;
  /// Each table gets a kNameNote in the tick of its first change, or earlier.
  bool notesNames = false;
  /// While end() is ahead of durable(), the log is synced and the slot confirmed this often.
  std::chrono::milliseconds syncInterval = std::chrono::milliseconds(500);
  /// This many bytes of WAL behind the server, the decoder catches up in bulk. 0 turns that off.
  uint64_t bulkThreshold = uint64_t{32} << 20;
  /// The most WAL that one bulk read covers. The server holds that read's changes in a temporary file.
  uint64_t bulkChunk = uint64_t{512} << 20;
  /// How often the server is asked, on a short connection, about its WAL and its synchronous standbys.
  std::chrono::milliseconds watchInterval = std::chrono::seconds(30);
};

/// Called on the thread of Decoder::run(), in the WAL's order, after the log shows what is reported.
/// An exception ends the run.
class Listener {
 public:
  virtual ~Listener() = default;
  /// `tables` has each frame's table once. Gives how many will read the tick.
  virtual size_t onTick(Lsn end, std::span<const Oid> tables) = 0;
  /// The log's end moved, with no frame.
  virtual void onAdvance(Lsn end) = 0;
  /// A transactional message with the prefix "domino". Any role can send one, so it is only a hint.
  /// It is not logged: one that a run has passed is not heard again.
  virtual void onMessage(std::string_view content, Lsn commitEnd) = 0;
  /// synchronous_standby_names has begun to match the decoder, as `*` does, or has ceased to. Meanwhile the
  /// decoder keeps commits from waiting for it, at the cost of reconnecting each watchInterval to advance the
  /// slot.
  virtual void onSynchronousStandby(bool isOne) = 0;
  /// The slot is confirmed no further than this, nor than what is durable. It is asked often.
  /// Holding it back delays no shutdown of the server.
  virtual Lsn confirmLimit() = 0;
};

/// Totals since the Decoder was made.
struct Counters {
  uint64_t rows = 0;   ///< Inserts, updates and deletes.
  uint64_t bytes = 0;  ///< Of pgoutput's messages.
  uint64_t transactions = 0;
  uint64_t ticks = 0;
  uint64_t bulkBytes = 0;  ///< The part of `bytes` that was read in bulk.
  Lsn serverEnd = 0;       ///< The end of the server's WAL, as last known.
};

class Decoder {
 public:
  Decoder(Options options, tlog::Log& log, Listener& listener);
  ~Decoder();

  /// Connects, and is the log's writer from log.end() on, until it is asked to stop. The caller must have
  /// checked that the slot is not confirmed past that position. Throws pg::Error if the connection is lost or
  /// refused, and std::system_error if the log cannot be written. However it ends, the log is whole, and it
  /// may run again.
  void run(std::stop_token stop);

  /// Any thread may call it.
  Counters counters() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace domino::decoder
