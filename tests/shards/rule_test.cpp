// The rule of the cut, on generated histories of a Citus cluster that are read at uneven speeds.
#include "runtime/shards/cut/rule.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <set>
#include <variant>

#include "tests/support/random.h"

namespace domino::testing {
namespace {

using shards::Place;
using shards::Round;
using shards::Transaction;
using Kind = Transaction::Kind;

constexpr int kNodes = 4;

class History {
 public:
  explicit History(uint64_t seed) : random_(seed) {
    for (int group = 0; group < kNodes; ++group) backlogs_[group] = &nodes_[group].backlog;
  }

  void run() {
    for (int turn = 0; turn < 1500; ++turn) {
      const int action = random_.between(0, 99);
      if (action < 15) begin();
      if (action >= 15 && action < 65 && !running_.empty())
        proceed(random_.between(0, static_cast<int>(running_.size()) - 1));
      if (action >= 65 && action < 92) read(random_.between(0, kNodes - 1), random_.between(1, 5));
      if (action == 92) mark();
      if (action > 92) cut();
    }
    while (!running_.empty()) proceed(0);
    for (int pass = 0; pass < 2; ++pass) {
      mark();
      for (int group = 0; group < kNodes; ++group) read(group, INT32_MAX);
      cut();
    }
    for (const Whole& whole : wholes_) EXPECT_EQ(whole.applied, whole.commits ? whole.parts : 0);
    for (const Node& node : nodes_) EXPECT_TRUE(node.backlog.transactions.empty());
  }

 private:
  /// A transaction of the cluster. Each of its records has its number as the xid.
  struct Whole {
    bool commits = true;
    bool isOrdered = false;
    size_t parts = 0;  ///< The records that have changes.
    size_t applied = 0;
  };
  struct Node {
    std::deque<std::variant<Transaction, Round>> wal;
    shards::Backlog backlog;
    std::vector<uint32_t> finished;
    std::set<uint32_t> applied;
  };
  using Script = std::deque<std::pair<int, Transaction>>;

  void begin() {
    const auto id = static_cast<uint32_t>(wholes_.size());
    Whole& whole =
        wholes_.emplace_back(Whole{.commits = random_.chance(90), .isOrdered = random_.chance(30)});
    const int initiator = random_.between(0, kNodes - 1);
    Transaction decision{.commit = {0, id}, .isOrdered = whole.isOrdered};
    Script script;
    Script ends;
    for (int part = random_.chance(30) ? 0 : random_.between(1, 4); part > 0; --part) {
      const int group = random_.between(0, kNodes - 1);
      const std::string gid = fmt::format("citus_{}_1_{}_{}", initiator, id, part);
      decision.parts.push_back({group, gid});
      // A part that changed nothing may lack its PREPARE, or both records.
      const int shown = random_.between(0, 9);
      if (shown > 1) script.push_back({group, {Kind::Prepare, {0, id}, gid}});
      if (shown > 0)
        ends.push_back(
            {group, {whole.commits ? Kind::CommitPrepared : Kind::RollbackPrepared, {0, id}, gid}});
    }
    whole.parts = script.size() + 1;
    if (whole.commits) script.emplace_back(initiator, decision);
    script.insert(script.end(), ends.begin(), ends.end());
    if (!script.empty()) running_.push_back(std::move(script));
  }

  void proceed(int index) {
    auto [group, record] = running_[index].front();
    running_[index].pop_front();
    if (running_[index].empty()) running_.erase(running_.begin() + index);
    Node& node = nodes_[group];
    const uint32_t id = record.commit.xid;
    if (hasChanges(record)) {
      for (const uint32_t earlier : node.finished) before_[{group, id, record.gid}].insert(earlier);
      written_.insert({group, id, record.gid});
    }
    if (record.kind == Kind::Commit ||
        (record.kind == Kind::CommitPrepared && written_.contains({group, id, record.gid})))
      node.finished.push_back(id);
    node.wal.emplace_back(std::move(record));
  }

  static bool hasChanges(const Transaction& one) {
    return one.kind == Kind::Commit || one.kind == Kind::Prepare;
  }

  void mark() {
    ++round_;
    for (Node& node : nodes_) node.wal.emplace_back(round_);
  }

  void read(int group, int count) {
    Node& node = nodes_[group];
    for (; count > 0 && !node.wal.empty(); --count, node.wal.pop_front()) {
      if (const auto* round = std::get_if<Round>(&node.wal.front())) {
        node.backlog.round = *round;
      } else {
        node.backlog.transactions.emplace_back(std::get<Transaction>(node.wal.front())).round = round_;
      }
    }
  }

  void cut() {
    const shards::Choice choice = shards::chooseCut(backlogs_, round_);
    for (const std::vector<Place>& step : choice.steps) {
      for (const Place place : step) {
        const Transaction& one = nodes_[place.group].backlog.transactions[place.index];
        if (!hasChanges(one)) continue;
        Whole& whole = wholes_[one.commit.xid];
        ++whole.applied;
        if (whole.isOrdered) {
          EXPECT_EQ(step.size(), whole.parts);
        }
        for (const uint32_t earlier : before_[{place.group, one.commit.xid, one.gid}])
          ASSERT_TRUE(nodes_[place.group].applied.contains(earlier)) << "it is out of its node's order";
        nodes_[place.group].applied.insert(one.commit.xid);
      }
    }
    for (const Whole& whole : wholes_)
      ASSERT_TRUE(whole.applied == 0 || (whole.commits && whole.applied == whole.parts));
    const std::set<Place> taken(choice.taken.begin(), choice.taken.end());
    ASSERT_EQ(taken.size(), choice.taken.size());
    for (auto place = taken.rbegin(); place != taken.rend(); ++place) {
      std::deque<Transaction>& left = nodes_[place->group].backlog.transactions;
      left.erase(left.begin() + static_cast<ptrdiff_t>(place->index));
    }
  }

  using Record = std::tuple<int, uint32_t, std::string>;

  Random random_;
  std::array<Node, kNodes> nodes_;
  shards::Backlogs backlogs_;
  std::vector<Whole> wholes_;
  std::vector<Script> running_;
  std::set<Record> written_;
  /// The transactions that had committed on its node when it was written, and so may have freed a row for it.
  std::map<Record, std::set<uint32_t>> before_;
  Round round_ = 1;
};

TEST(Rule, ACutSplitsNoTransactionKeepsEachNodesOrderAndLeavesNothingBehind) {
  const uint64_t first = firstSeed();
  for (uint64_t seed = first; seed < first + numberFromEnvironment("DOMINO_SEEDS", 100) && !HasFailure();
       ++seed) {
    SCOPED_TRACE(seed);
    History(seed).run();
  }
}

}  // namespace
}  // namespace domino::testing
