// A slot, its decoder and its TLog, with the streams that wait for its changes.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <unordered_map>

#include "runtime/catalog/record.h"
#include "runtime/decoder/decoder.h"
#include "runtime/feed/lineage.h"
#include "runtime/postgres/connection_pool.h"

namespace domino::feed {

using kernel::Oid;
using pg::Lsn;

struct FeedOptions {
  catalog::SourceId source = catalog::kLocalSource;
  int64_t id;  ///< catalog::kSharedFeed, or its version 1 stream.
  std::filesystem::path directory;
  decoder::Options decoder;  ///< The feed fills in the slot, the publications and the events table.
  tlog::LogOptions log;
  std::function<void(std::string_view content, Lsn commitEnd)> onMessage;
  /// The end has moved.
  std::function<void()> onAdvance;
  /// The decoder has stopped, and the feed is of no more use.
  std::function<void(std::exception_ptr)> onFailure;
};

class Feed : private decoder::Listener {
 public:
  /// Opens the log and checks it against the server. Its streams can read it before start().
  /// `connections` lead to its source, as does `connection`.
  Feed(pg::ConnectionPool& connections, pg::Connection& connection, FeedOptions options);
  ~Feed() override;

  /// Whether start() will empty a log that streams could still read.
  bool endsAtGap() const;
  /// Whether the server has all that the log has. If not, a stream may read only up to its table's position.
  bool isSound() const;
  /// Starts the decoder. It uses the constructor's connection for the last time.
  void start();
  void stop();
  /// Reads the slot up to a position, if that is quickly done, then stops and confirms all that it may.
  void stopAt(pg::Connection& connection, Lsn position);

  catalog::SourceId source() const { return options_.source; }
  pg::ConnectionPool& connections() { return connections_; }
  tlog::Log& log() { return log_; }
  const Lineage& lineage() const { return lineage_; }
  const std::string& slot() const { return options_.decoder.slot; }
  /// Why start() emptied the log; empty if it did not.
  const std::string& gap() const { return gap_; }
  /// How far the slot was confirmed at start().
  Lsn firstConfirmed() const { return firstConfirmed_; }
  decoder::Counters counters() const { return decoder_->counters(); }

  /// How far streams may read: all that have changes before it have been woken.
  Lsn end() const;
  /// Emits a marker, and gives a position after everything that has committed. Calls `poll` while it waits.
  Lsn awaitPresent(const std::function<void()>& poll);
  /// Makes every commit so far safe from a crash of the server, and from a failover that the slot survives.
  void flushCommits(const std::function<void()>& poll);
  /// Whether the decoder has much of the server's WAL still to read.
  bool isBacklogged() const;
  bool hasReaders(Oid table) const;
  /// Whether a segment could go if no stream needed this position.
  bool couldTrimPast(Lsn position) const;

  /// Removes the segments that no stream needs, and those past `keepSize` whoever needs them.
  /// `makeCheckpointsDurable` is called first, if any is to go.
  void trim(uint64_t keepSize, const std::function<void()>& makeCheckpointsDurable);

  /// One stream's place in the feed. Any thread may use it.
  class Subscription {
   public:
    /// `wake` is called under the feed's lock.
    Subscription(Feed& feed, std::function<void()> wake);
    Subscription(const Subscription&) = delete;
    ~Subscription();

    /// Says that the stream has applied everything before `position`, and that only these tables matter to
    /// it.
    void follow(const std::set<Oid>& tables, Lsn position);
    /// Among those tables, it stands for every table.
    static constexpr Oid kAnyTable = 0;
    /// Likewise, for every table that no stream follows by name.
    static constexpr Oid kUnreadTable = 1;
    void advance(Lsn position);
    /// Says that the stream stands still at a position, whatever comes.
    void stand(Lsn position);
    /// Before this position nothing is left that matters to the stream.
    Lsn reached() const;
    bool isCaughtUp() const;
    /// Keeps the log from here on; or, with nothing, not at all.
    void pin(std::optional<Lsn> position);
    /// Whether the slot must not be confirmed past reached().
    void holdSlot(bool hold);

   private:
    friend class Feed;
    static constexpr Lsn kAnywhere = ~Lsn{0};
    Lsn reachedLocked() const { return wanted_ <= applied_ ? std::max(applied_, feed_.end_) : applied_; }
    void leaveTables();

    Feed& feed_;
    const std::function<void()> wake_;
    std::set<Oid> tables_;
    Lsn applied_ = 0;
    /// The end of the last tick that matters to it. While it follows no table, any may.
    Lsn wanted_ = kAnywhere;
    std::optional<Lsn> pin_ = 0;
  };

 private:
  size_t onTick(Lsn end, std::span<const Oid> tables) override;
  void onAdvance(Lsn end) override;
  void onMessage(std::string_view content, Lsn commitEnd) override;
  void onSynchronousStandby(bool isOne) override;
  Lsn confirmLimit() override;

  pg::ConnectionPool& connections_;
  FeedOptions options_;
  tlog::Log log_;
  std::unique_ptr<LineageCheck> check_;
  Lineage lineage_;
  std::string gap_;
  Lsn firstConfirmed_ = 0;
  /// The server gives the decoder only what its standbys have.
  bool followsStandbys_ = false;
  std::unique_ptr<decoder::Decoder> decoder_;

  mutable std::mutex mutex_;
  std::condition_variable moved_;
  Lsn end_ = 0;
  std::set<Subscription*> subscriptions_;
  std::set<Subscription*> holdingSlot_;
  std::unordered_map<Oid, std::set<Subscription*>> readers_;

  std::jthread thread_;
};

}  // namespace domino::feed
