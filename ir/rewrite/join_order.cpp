#include "ir/rewrite/join_order.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/rewrite/passes.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"

namespace domino::ir {
namespace {

using Members = std::set<size_t>;
using Role = JoinGraph::Member::Role;

Members membersIn(JoinGraph::Range range) {
  Members members;
  for (size_t i = range.first; i < range.end; ++i) members.insert(i);
  return members;
}

struct Test {
  ExprPtr expression;
  bool fallible;
  Members uses;
  Members waitsFor;
  Members sides[2];  ///< Of an equation.
};

/// Members that have been joined. It has the place of one of them.
struct Cluster {
  RelationPtr relation;
  bool streams = false;
  double rows = 1;
  double share = 1;  ///< What filters have left of its rows.
  Members uses;      ///< Unless it is Plain.
  Members waitsFor;  ///< Likewise.
  std::vector<ExprPtr> condition;
};

/// How two clusters are related, the best first.
enum class Link { Key, FallibleKey, Predicate, None };

struct Step {
  int rank;
  double rows;
  size_t left;
  size_t right;
  Link link = Link::None;
  /// How many members' changes rewrite its rows, which the next join stores.
  double members = 1;

  std::pair<int, double> cost() const { return {rank, rows * members}; }
};

class Orderer {
 public:
  Orderer(Query& query, const JoinGraph& graph) : query_(query), graph_(graph) {
    for (size_t i = 0; i < graph.members.size(); ++i) {
      for (const ColumnId id : outputColumns(*graph.members[i].relation)) providers_[id] = i;
      clusterOf_.push_back(i);
      reads_.push_back(readsOf(*graph.members[i].relation));
      hasStream_ |= isPlain(i) && reads_[i].streams;
    }
    for (const JoinGraph::Predicate& predicate : graph.predicates) tests_.push_back(describe(predicate));
    hurryGuards();
    std::ranges::stable_partition(tests_, [](const Test& test) { return !test.fallible; });
    for (size_t i = 0; i < graph.members.size(); ++i) start(i);
  }

  RelationPtr run() {
    while (clusters_.size() > 1) take(best());
    return clusters_.begin()->second.relation;
  }

 private:
  bool isPlain(size_t member) const { return graph_.members[member].role == Role::Plain; }
  bool leads(size_t cluster) const {
    return isPlain(cluster) && (clusters_.at(cluster).streams || !hasStream_);
  }

  Members providersOf(const Expression& expression) const {
    Members members;
    for (const ColumnId id : usedColumns(expression)) members.insert(providers_.at(id));
    return members;
  }

  Test describe(const JoinGraph::Predicate& predicate) const {
    Test test{predicate.test, isFallible(*predicate.test, query_.settings), providersOf(*predicate.test)};
    const bool waits = test.fallible && !isTimeTest(*predicate.test, query_.settings);
    test.waitsFor = waits ? membersIn(predicate.written) : test.uses;
    if (const std::optional<Equation> equation = asEquation(*predicate.test)) {
      test.sides[0] = providersOf(*equation->left);
      test.sides[1] = providersOf(*equation->right);
    }
    return test;
  }

  /// A test of one member may be what keeps that member's key from failing, so it waits for no other.
  void hurryGuards() {
    ColumnSet keyed;
    for (const Test& test : tests_) {
      if (test.uses.size() > 1) keyed.merge(fallibleKeyColumns(*test.expression, query_.settings));
    }
    for (const JoinGraph::Member& member : graph_.members) {
      for (const ExprPtr& test : member.condition) keyed.merge(fallibleKeyColumns(*test, query_.settings));
    }
    for (const ColumnId id : keyed) {
      for (Test& test : tests_) {
        if (test.uses == Members{providers_.at(id)}) test.waitsFor = test.uses;
      }
    }
  }

  Members clustersOf(const Members& members) const {
    Members clusters;
    for (const size_t member : members) clusters.insert(clusterOf_[member]);
    return clusters;
  }

  bool within(const Members& members, size_t cluster) const {
    return std::ranges::all_of(members, [&](size_t member) { return clusterOf_[member] == cluster; });
  }

  /// Removes the tests that the cluster is ready for, and gives them. With `early`, a fallible key need not
  /// wait, and takes along the tests before it, which may be its guards.
  std::vector<ExprPtr> takeTests(size_t cluster, bool early = false) {
    size_t hurried = 0;
    for (size_t i = 0; early && i < tests_.size(); ++i) {
      if (!tests_[i].sides[0].empty() && !tests_[i].sides[1].empty() && within(tests_[i].uses, cluster))
        hurried = i + 1;
    }
    std::vector<ExprPtr> taken;
    std::vector<Test> left;
    for (size_t i = 0; i < tests_.size(); ++i) {
      if (within(i < hurried ? tests_[i].uses : tests_[i].waitsFor, cluster)) {
        taken.push_back(tests_[i].expression);
      } else {
        left.push_back(std::move(tests_[i]));
      }
    }
    tests_ = std::move(left);
    return taken;
  }

  void start(size_t index) {
    const JoinGraph::Member& member = graph_.members[index];
    Cluster& cluster = clusters_[index];
    cluster.streams = reads_[index].streams;
    const std::vector<ExprPtr> filters = isPlain(index) ? takeTests(index) : std::vector<ExprPtr>{};
    bool waitsForAll = member.role == Role::Elements || cluster.streams;
    cluster.condition = member.condition;
    for (const ExprPtr& conjunct : member.condition) {
      cluster.uses.merge(providersOf(*conjunct));
      waitsForAll |= isFallible(*conjunct, query_.settings);
    }
    std::ranges::stable_partition(cluster.condition,
                                  [&](const ExprPtr& each) { return !isFallible(*each, query_.settings); });
    if (member.role == Role::Elements) cluster.uses = providersOf(*expressions(*member.relation).front());
    cluster.uses.erase(index);
    cluster.waitsFor = waitsForAll || cluster.uses.empty() ? membersIn(member.left) : cluster.uses;
    cluster.share = std::pow(kSelectivity, std::min<size_t>(filters.size(), 2));
    cluster.rows = estimateRows(*member.relation) * cluster.share;
    cluster.relation =
        member.arranged ? filtered(member.relation, filters) : arrange(query_, member.relation, filters);
  }

  /// A side whose key is matched only filters the other.
  double joinedRows(size_t a, size_t b) const {
    ColumnSet matched;
    for (const Test& test : tests_) {
      if (!test.sides[0].empty() && clustersOf(test.uses) == Members{a, b})
        matched.merge(usedColumns(*test.expression));
    }
    const Cluster* sides[] = {&clusters_.at(a), &clusters_.at(b)};
    double rows = std::max(sides[0]->rows, sides[1]->rows) *
                  std::max(2.0, std::sqrt(std::min(sides[0]->rows, sides[1]->rows)));
    for (const size_t side : {0, 1}) {
      for (const ColumnSet& key : uniqueKeys(*sides[side]->relation, Trust::Constraints)) {
        if (isSubset(key, matched)) rows = std::min(rows, sides[1 - side]->rows * sides[side]->share);
      }
    }
    return rows;
  }

  std::optional<Step> inner(size_t a, size_t b, Link link) const {
    if (!leads(a) || (leads(b) && b < a)) std::swap(a, b);
    if (!leads(a) || !isPlain(b)) return {};
    // Lookups keep the order in which they were written.
    if (!leads(b) && link != Link::None)
      return Step{static_cast<int>(link), static_cast<double>(b), a, b, link};
    const bool keyed = link == Link::Key || link == Link::FallibleKey;
    const double rows = keyed ? joinedRows(a, b) : clusters_.at(a).rows * clusters_.at(b).rows;
    const int rank = (keyed ? kStreamRank : kOptionalStreamRank) + static_cast<int>(link);
    const auto members = std::ranges::count(clusterOf_, a) + std::ranges::count(clusterOf_, b);
    return Step{rank, rows, a, b, link, keyed ? static_cast<double>(members) : 1};
  }

  bool isDimension(size_t member) const { return onlyDimensions(reads_[member]); }

  /// Whether a dimension is looked up by the member's columns.
  bool feedsDimension(size_t member) const {
    const auto links = [&](const Test& test) {
      return test.uses.contains(member) &&
             std::ranges::any_of(test.uses, [&](size_t other) { return isDimension(other); });
    };
    return std::ranges::any_of(tests_, links) || std::ranges::any_of(clusters_, [&](const auto& entry) {
             return isDimension(entry.first) && entry.second.uses.contains(member);
           });
  }

  /// Whether a chain of keys leads from the dimension to anything but other dimensions that are yet to be
  /// joined.
  bool isKeyed(size_t member, Members& seen) const {
    if (!isPlain(member) || !isDimension(member) || clusters_.at(clusterOf_[member]).streams) return true;
    if (!seen.insert(member).second) return false;
    return std::ranges::any_of(tests_, [&](const Test& test) {
      return (test.sides[0] == Members{member} || test.sides[1] == Members{member}) &&
             std::ranges::any_of(test.uses, [&](size_t other) { return isKeyed(other, seen); });
    });
  }

  /// The members that a dimension belongs with, if it must not wait for a join with a further stream. That
  /// stream's changes would read it again.
  Members anchorsOf(size_t index) const {
    const Cluster& cluster = clusters_.at(index);
    if (graph_.members[index].role == Role::Elements) return feedsDimension(index) ? cluster.uses : Members{};
    if (!isDimension(index) || cluster.streams) return {};
    if (!isPlain(index)) return cluster.uses;
    if (Members seen; !hasOneRowAtMost(*cluster.relation) && isKeyed(index, seen)) return {};
    Members streams;
    for (size_t i = 0; i < reads_.size() && (i < index || streams.empty()); ++i) {
      if (reads_[i].streams) streams.insert(i);
    }
    return streams;
  }

  Step best() const {
    std::optional<Step> best;
    const auto consider = [&](const std::optional<Step>& step) {
      if (step && (!best || step->cost() < best->cost())) best = step;
    };
    for (const Test& test : tests_) {
      const Members pair = clustersOf(test.uses);
      if (pair.size() != 2) continue;
      const bool isKey = clustersOf(test.sides[0]).size() == 1 && clustersOf(test.sides[1]).size() == 1;
      consider(inner(*pair.begin(), *pair.rbegin(),
                     !isKey          ? Link::Predicate
                     : test.fallible ? Link::FallibleKey
                                     : Link::Key));
    }
    for (const auto& [index, cluster] : clusters_) {
      const Members left = clustersOf(cluster.waitsFor);
      if (isPlain(index) || left.size() != 1 || !leads(*left.begin())) continue;
      consider(
          Step{cluster.streams ? kOptionalStreamRank : 0, static_cast<double>(index), *left.begin(), index});
    }
    for (const auto& [index, cluster] : clusters_) {
      if (!hasStream_ || (best && best->rank < kStreamRank)) break;
      const Members left = clustersOf(anchorsOf(index));
      if (left.size() == 1 && leads(*left.begin())) return {0, 0, *left.begin(), index};
    }
    if (best) return *best;
    for (const auto& [a, unused] : clusters_) {
      for (auto b = clusters_.upper_bound(a); b != clusters_.end(); ++b)
        consider(inner(a, b->first, Link::None));
    }
    return best.value();
  }

  void take(const Step& step) {
    Cluster& left = clusters_.at(step.left);
    const Cluster right = std::move(clusters_.extract(step.right).mapped());
    std::ranges::replace(clusterOf_, step.right, step.left);
    const std::vector<ExprPtr> tests = takeTests(step.left, step.link == Link::FallibleKey);
    if (graph_.members[step.right].role == Role::Optional) {
      left.relation = filtered(
          makeRelation(Join{Join::Kind::Left, left.relation, right.relation, makeAnd(right.condition)}),
          tests);
    } else {
      left.relation = makeRelation(
          Join{Join::Kind::Inner, left.relation, right.relation, tests.empty() ? nullptr : makeAnd(tests)});
    }
    if (step.rank >= kStreamRank && isPlain(step.right)) left.rows = step.rows;
    left.share *= right.share;
    left.streams |= right.streams;
  }

  static constexpr int kStreamRank = 3;
  static constexpr int kOptionalStreamRank = 5;

  Query& query_;
  const JoinGraph& graph_;
  bool hasStream_ = false;
  std::map<ColumnId, size_t> providers_;
  std::vector<Reads> reads_;
  std::vector<size_t> clusterOf_;
  std::map<size_t, Cluster> clusters_;
  std::vector<Test> tests_;
};

}  // namespace

RelationPtr orderJoins(Query& query, const JoinGraph& graph) {
  return Orderer(query, graph).run();
}

}  // namespace domino::ir
