// Gathers pgoutput's messages into transactions, and those into ticks.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/decoder/batcher.h"
#include "runtime/decoder/decoder.h"
#include "runtime/decoder/recoder.h"
#include "runtime/decoder/ticker.h"

namespace domino::decoder {

/// Serves one decoding session, from the log's end on: it drops the transactions that the log already has.
/// What it has not published when it goes is abandoned.
class Assembler {
 public:
  /// `options` must outlive it. It adds to `counters` as it goes. With `readsText`, the messages have their
  /// values as text.
  Assembler(const Options& options, tlog::Log& log, Listener& listener, Counters& counters,
            bool readsText = false);
  Assembler(const Assembler&) = delete;
  ~Assembler();

  /// Takes one message, and publishes if a tick is due. Safe on any bytes; throws std::runtime_error.
  void consume(std::string_view message);
  /// The server has sent all that committed before `position`. Inside a transaction this is ignored.
  void reach(Lsn position);

  /// When publish() should be called if no more input comes; none if there is nothing that it could show.
  std::optional<Clock::time_point> dueWhenDry() const;
  /// Shows all up to position() in the log, and tells the listener. Inside a transaction it does nothing.
  void publish();

  const std::optional<Recoder>& recoder() const { return recoder_; }
  Lsn position() const { return position_; }
  bool inTransaction() const { return transaction_.has_value(); }
  /// All zero before the first transaction.
  const pgoutput::Begin& latestBegin() const { return begin_; }

 private:
  struct Transaction {
    bool isNew;
    size_t firstMarker;
  };
  struct Marker {
    std::string content;
    Lsn commitEnd;
  };

  /// Gives false if the message is not for the recoder, which then has no change left.
  bool recode(std::string_view message, const pgoutput::Message& parsed);
  void take(const pgoutput::Begin& begin);
  void take(const pgoutput::Commit& commit);
  void take(const pgoutput::Prepare& prepare);
  void take(const pgoutput::Outcome& outcome);
  void take(const pgoutput::Change& change);
  void take(const pgoutput::Truncate& truncate);
  void take(const pgoutput::Emitted& emitted);
  void take(const pgoutput::Type& type) { batcher_.define(type); }
  void take(const pgoutput::Relation& relation);
  /// The commit time of a replicated transaction is the other server's.
  void take(const pgoutput::Origin&) { isReplicated_ = true; }
  void takeEvent(const pgoutput::Change& insert);
  void note(std::string_view kind, std::string_view payload);
  void noteName(Oid table);

  const Transaction& current() const;
  /// Counts the current transaction among those with a part in the tick.
  tlog::Commit joinTick();

  const Options& options_;
  tlog::Log& log_;
  Listener& listener_;
  Counters& counters_;
  pgoutput::Parser parser_;
  std::optional<Recoder> recoder_;
  Batcher batcher_;
  Ticker ticker_;
  std::map<Oid, std::string> unnoted_;  ///< The names that are yet to be noted.

  Lsn position_;
  pgoutput::Begin begin_{};
  std::optional<Transaction> transaction_;
  bool isReplicated_ = false;
  size_t messageSize_ = 0;

  // What is not published yet.
  std::vector<tlog::TimedCommit> commits_;
  int64_t firstCommitTime_ = 0;
  uint64_t bytes_ = 0;
  std::vector<Marker> markers_;
};

}  // namespace domino::decoder
