// A database with a slot, a TLog, and a decoder between them.
#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "runtime/decoder/decoder.h"
#include "tests/support/cluster.h"

namespace domino::decoder {

class Rig : public Listener {
 public:
  using Lines = std::vector<std::string>;
  /// Each row is its values in the binary transfer format.
  using Contents = std::multiset<std::vector<std::optional<std::string>>>;

  /// Every table of `schema` is published, with its whole old rows.
  explicit Rig(const std::string& schema, testing::Cluster& cluster = testing::sharedCluster());
  ~Rig() override;

  /// Runs a new decoder, on `options`.
  void start();
  /// Gives the error that ended the run, if one did.
  std::string stop();
  bool hasEnded() const { return ended_; }
  void reopenLog(const tlog::LogOptions& logOptions = {});

  /// Waits until the log holds all that has been committed, and gives the end of the marker that proves it.
  Lsn catchUp();
  std::string ask(const std::string& query) { return sql.execute(query).text(0, 0); }
  Lsn confirmed();
  Counters counters() const { return decoder_->counters(); }
  std::vector<std::string> messages();

  std::vector<std::shared_ptr<const tlog::Tick>> ticks() const;
  /// A line for each change, as in "+ t (1, 'a')".
  Lines changes();
  /// What the logged changes leave in a table that was empty, and what the server has in it.
  Contents replayed(const std::string& table);
  Contents stored(const std::string& table);

  testing::Database database;
  pg::Connection sql = database.connect();
  testing::TemporaryFolder folder;
  std::optional<tlog::Log> log;
  Options options;
  std::atomic<Lsn> limit = UINT64_MAX;
  std::atomic<bool> isSynchronousStandby = false;
  /// Whoever holds it stalls the decoder at its next tick.
  std::mutex gate;

 private:
  size_t onTick(Lsn end, std::span<const Oid> tables) override;
  void onAdvance(Lsn end) override;
  void onMessage(std::string_view content, Lsn commitEnd) override;
  void onSynchronousStandby(bool isOne) override { isSynchronousStandby = isOne; }
  Lsn confirmLimit() override { return limit; }

  std::mutex mutex_;
  std::vector<std::string> messages_;
  std::atomic<Lsn> marked_ = 0;
  std::atomic<bool> ended_ = false;
  std::string failure_;
  std::optional<Decoder> decoder_;
  std::jthread thread_;
};

}  // namespace domino::decoder
