// Chooses between streaming the slot and reading it in bulk.
#include "runtime/decoder/decoder.h"

#include <fmt/core.h>

#include "runtime/decoder/bulk_read.h"
#include "runtime/decoder/streamer.h"
#include "runtime/postgres/lsn.h"

namespace domino::decoder {

namespace {

using namespace std::chrono_literals;

/// How long the server may take to notice that the slot's last reader has gone.
constexpr Clock::duration kSlotPatience = 3s;

/// "No binary output function available for type".
constexpr std::string_view kNoBinaryForm = "42883";

/// One replication connection, and the bulk reads before its stream.
class Attempt {
 public:
  /// `server` is the one that the run's earlier connections reached, or empty.
  Attempt(Session& session, std::string& server)
      : session_(session), options_(session.options), server_(server), connection_(connect(options_, true)) {}

  void run() {
    SlotStatus status = awaitFreeSlot(connection_);
    if (status.isSynchronousStandby) {
      pg::Connection ordinary = connect(options_);
      advanceSlot(session_, ordinary);
    }
    if (session_.mayReadInBulk && planBulkRead(options_, status, session_.log.end())) {
      try {
        catchUp();
      } catch (const pg::Error& error) {
        if (error.sqlState == kNoBinaryForm && !session_.readsText) throw;
        // The next attempt streams. If the trouble is not with bulk reading alone, it shows there.
        session_.mayReadInBulk = false;
        return;
      }
    }
    if (session_.waiter.isStopped()) return;
    if (!stream_) startStream(session_.log.end());
    Streamer(session_, *stream_).run();
  }

 private:
  SlotStatus awaitFreeSlot(pg::Connection& connection) {
    Clock::time_point patience = Clock::now() + kSlotPatience;
    SlotStatus status = readSlotStatus(connection, options_.slot);
    while (status.isActive && Clock::now() < patience && !session_.waiter.isStopped()) {
      session_.waiter.wait(10ms);
      status = readSlotStatus(connection, options_.slot);
    }
    if (server_.empty()) server_ = status.server;
    if (status.server != server_) throw pg::Error("the server has restarted or failed over", "08006");
    // Asked for an earlier position, the server would skip ahead without a word.
    if (Lsn end = session_.log.end(); end != 0 && status.confirmed > end) {
      throw pg::Error(fmt::format("replication slot \"{}\" is at {}, past the TLog's end at {}",
                                  options_.slot, pg::formatLsn(status.confirmed), pg::formatLsn(end)),
                      "55000");
    }
    session_.note(status);
    session_.report();
    return status;
  }

  void catchUp() {
    pg::Connection bulk = connect(options_);
    while (!session_.waiter.isStopped()) {
      SlotStatus status = awaitFreeSlot(bulk);
      std::optional<Lsn> until = planBulkRead(options_, status, session_.log.end());
      if (!until) return;
      bool isLast = *until + options_.bulkThreshold > status.walEnd;
      read(bulk, status, *until, isLast);
      if (isLast || session_.waiter.isStopped()) return;
      advanceSlot(session_, bulk);
    }
  }

  /// With a slot to spare, a second backend decodes the later part while the first is decoded and taken.
  void read(pg::Connection& bulk, const SlotStatus& status, Lsn until, bool isLast) {
    const bool mayCopy = !status.followsStandbys;
    std::optional<pg::Connection> second;
    if (mayCopy) awaitFreeSlot(second.emplace(connect(options_)));
    const Lsn from = std::max(session_.log.end(), status.confirmed);
    Lsn middle = until;
    std::optional<BulkRead> later;
    if (const std::optional<std::string> copy = mayCopy ? copySlot(*second, options_.slot) : std::nullopt) {
      middle = from + (until - from) / 2;
      later.emplace(session_, *second, BulkRange{*copy, until, middle});
    }
    // The walsender must go over the same WAL before it sends anything, and can do that meanwhile: from the
    // start if we read a copy of the slot, and otherwise once the server has decoded all.
    const std::optional<std::string> copy = isLast && mayCopy ? copySlot(bulk, options_.slot) : std::nullopt;
    if (copy) startStream(until);
    BulkRead(session_, bulk, {copy.value_or(options_.slot), middle}).finish([&] {
      if (isLast && !copy) startStream(until);
    });
    if (later) later->finish([] {});
  }

  void startStream(Lsn position) {
    stream_.emplace(connection_, startReplicationSql(options_, position, session_.readsText));
  }

  Session& session_;
  const Options& options_;
  std::string& server_;
  pg::Connection connection_;
  std::optional<CopyChannel> stream_;
};

}  // namespace

struct Decoder::State {
  Options options;
  tlog::Log& log;
  Listener& listener;
  bool isSynchronousStandby = false;
  Counters counters;  ///< Of the running thread alone.
  std::mutex mutex;
  Counters shown;
};

Decoder::Decoder(Options options, tlog::Log& log, Listener& listener)
    : state_(new State{std::move(options), log, listener}) {}

Decoder::~Decoder() = default;

void Decoder::run(std::stop_token stop) {
  State& state = *state_;
  auto showCounters = [&state] {
    std::lock_guard lock(state.mutex);
    state.shown = state.counters;
  };
  Session session{.options = state.options,
                  .log = state.log,
                  .listener = state.listener,
                  .counters = state.counters,
                  .isSynchronousStandby = state.isSynchronousStandby,
                  .showCounters = showCounters,
                  .waiter = Waiter(stop),
                  .syncer = Periodic(state.options.syncInterval, [&state] { state.log.sync(); })};
  std::string server;
  while (!stop.stop_requested()) {
    try {
      Attempt(session, server).run();
    } catch (const pg::Error& error) {
      if (error.sqlState != kNoBinaryForm || std::exchange(session.readsText, true)) throw;
    }
  }
  showCounters();
}

Counters Decoder::counters() const {
  std::lock_guard lock(state_->mutex);
  return state_->shown;
}

}  // namespace domino::decoder
