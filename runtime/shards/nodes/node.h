// Keeps one node set up, and reads its slot into a spool, through any fault of that node.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <thread>

#include "runtime/postgres/connection_pool.h"
#include "runtime/shards/nodes/site.h"
#include "runtime/system/alarm.h"

namespace domino::shards {

/// Any thread may use it.
class Node : private decoder::Listener {
 public:
  struct Setting {
    pg::ConnectionPool& catalog;
    std::filesystem::path directory;
    std::string prefix;
    decoder::Options decoder;
    /// There is news, or more in the spool.
    std::function<void()> onProgress;
  };
  Node(Setting setting, const catalog::NodeAddress& address, const catalog::NodeRecord& record,
       Survey survey);
  ~Node() override;

  struct Order {
    std::shared_ptr<const Demand> demand;
    Round round = 0;     ///< It is to get that round's marker.
    Round surveyed = 0;  ///< And a survey before, unless it has had one since this round.
  };
  void give(Order order);

  struct Marker {
    Round round;
    Lsn position;
  };
  /// A slot that begins anew.
  struct Start {
    int64_t epoch;
    Lsn position;
    Placements placements;
  };
  struct News {
    std::shared_ptr<const tlog::Log> spool;  ///< Null unless it continues the cuts.
    std::optional<Start> start;
    std::vector<Marker> markers;
    std::optional<std::pair<Survey, Marker>> survey;
  };
  News takeNews();

  /// The catalog now has that record.
  void noteCut(const catalog::NodeRecord& record);
  /// No cut will need what lies before the position again.
  void release(int64_t epoch, Lsn position);
  /// The spool cannot be read, so it must begin anew.
  void abandonSpool();
  /// Gives it once it has all before the position; null if it will not.
  std::shared_ptr<const tlog::Log> awaitSpool(int64_t epoch, Lsn position, const std::stop_token& stop);

  struct Status {
    std::string name;
    std::string slot;
    std::optional<pg::Error> error;  ///< Why it is not being read.
    double since = 0;                ///< Of that, in seconds since 1970.
    Round round = 0;                 ///< The last that was given when it was last tried.
    decoder::Counters counters;
    Lsn decoded = 0;
    int64_t retainedBytes = 0;
    std::string rights;      ///< As in its last Survey.
    bool isCleared = false;  ///< It has no readers, and nothing of ours.
  };
  Status status() const;
  Site site() const;
  /// The connection is cut if the node is given up.
  pg::Connection connect() const;

 private:
  class Visit;

  void run(const std::stop_token& stop);
  void clear(const Site& site);
  void noteError(std::optional<pg::Error> error, Round round);
  std::filesystem::path directoryOf(int64_t epoch) const;

  size_t onTick(Lsn end, std::span<const Oid> tables) override;
  void onAdvance(Lsn end) override { onTick(end, {}); }
  void onMessage(std::string_view, Lsn) override {}
  void onSynchronousStandby(bool) override {}
  Lsn confirmLimit() override;

  const Setting setting_;
  const NodeId id_;
  mutable std::mutex mutex_;
  std::condition_variable moved_;
  catalog::NodeAddress address_;
  std::optional<Site> former_;  ///< Where it was before its address changed.
  Order order_;
  catalog::NodeRecord record_;
  std::shared_ptr<tlog::Log> spool_;
  News news_;
  Status status_;
  Lsn released_ = 0;
  std::shared_ptr<pg::Sockets> sockets_;
  Survey survey_;  ///< Only its own thread uses it.
  Alarm alarm_;
  std::jthread thread_;
};

}  // namespace domino::shards
