// The nodes that one database's streams read. It finds them, sets them up, and cuts their changes into the
// database's WAL. While no stream reads a node, it does nothing.
#pragma once

#include "runtime/shards/cutter.h"
#include "runtime/shards/snapshots.h"

namespace domino::shards {

/// Any thread may use it.
class Cluster {
 public:
  struct Setting {
    pg::ConnectionPool& catalog;
    std::filesystem::path directory;
    decoder::Options decoder;
    std::stop_token stopping;
    /// presentFor() or troubleOf() may say something else.
    std::function<void()> onChange;
    /// It is of no more use.
    std::function<void(std::exception_ptr)> onFailure;
  };
  explicit Cluster(Setting setting) : setting_(std::move(setting)) {}
  /// Call it before any decoder of the database meets a cut.
  void start();

  /// As decoder::Options::splice.
  uint64_t splice(std::string_view cut, tlog::Commit commit, tlog::Log& log);

  /// A position in this database's WAL, not before a marker of domino.sync, that also follows all that the
  /// stream's nodes had committed by then. Nothing while it is not known.
  std::optional<Lsn> presentFor(catalog::StreamId stream, Lsn marker);
  /// A node of the stream's that is not being read.
  std::optional<Node::Status> troubleOf(catalog::StreamId stream) const;
  std::map<NodeId, Node::Status> statuses() const;

  /// Of the nodes that have rows of these tables, of which it needs those columns. While `whileHeld` runs,
  /// the cuts have exactly the transactions that they see. Throws TryAgain, or why a table cannot be
  /// followed.
  Snapshots snapshot(const std::map<Oid, std::set<std::string>>& tables, const std::function<void()>& poll,
                     const std::function<void()>& whileHeld);

 private:
  using Nodes = std::map<NodeId, std::shared_ptr<Node>>;

  Round requestRound(bool surveys);
  Nodes nodes() const;
  std::shared_ptr<const Demand> demand() const;
  /// Waits until all is cut that these tables' nodes have committed, and gives those.
  Nodes awaitPresent(const std::set<Oid>& tables, const std::function<void()>& poll);
  void run(const std::stop_token& stop);

  // These need `cutting_`.
  void refresh();
  void announce();
  Cutter::Outcome cut(const std::set<NodeId>& nodes);
  void noteRounds();
  void cutAsSeen(const Snapshots& snapshots, const std::function<void()>& poll);

  const Setting setting_;
  std::string prefix_;
  std::atomic<Round> round_ = 1;
  std::atomic<Round> surveyRound_ = 1;
  Alarm alarm_;

  mutable std::mutex mutex_;
  Nodes nodes_;
  std::shared_ptr<const Demand> demand_ = std::make_shared<Demand>();
  Round demandRound_ = 0;
  /// By a marker of domino.sync, a round that was asked for after it.
  std::map<Lsn, Round> syncs_;
  /// For each node, a position that follows the cuts of each of its last rounds.
  std::map<NodeId, std::map<Round, Lsn>> cutRounds_;

  std::timed_mutex cutting_;
  std::atomic<int> waiting_ = 0;
  Cutter cutter_{setting_.catalog, round_};
  Round announced_ = 0;
  Round lastSurveyRound_ = 0;
  bool hasFailed_ = false;
  std::jthread thread_;
};

}  // namespace domino::shards
