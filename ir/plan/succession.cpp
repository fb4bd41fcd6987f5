#include "ir/succession.h"

#include <algorithm>

#include "ir/lower.h"
#include "ir/plan/dependents.h"
#include "ir/plan/meanings.h"
#include "ir/recovery.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

using Places = Succession::Places;

ir::Unsupported lost(const std::string& reason) {
  return {reason, ""};
}

constexpr const char* kOtherRows = "the sources, joins, filters or groups are not the same";

bool isComplete(const Places& places) {
  return std::ranges::all_of(places, &std::optional<size_t>::has_value);
}

/// A plan, with the parts that hold its history.
struct Side {
  Side(const Plan& of, Change change)
      : plan(of),
        meanings(of, change == Change::Query ? Meanings::Likeness::Exact : Meanings::Likeness::OfShape),
        recovery(recoveryOf(of)) {
    for (const OperatorId id : all<Source>()) {
      if (node<Source>(id).mode == ir::Mode::Insert && recovery.method != Recovery::Method::Restore)
        throw lost("it keeps the inserted rows themselves, for a join, an order or the clock");
    }
    for (const OperatorId id : ledgers) checkLedger(id);
    if (recovery.appendsRows && !plan.sink.appendOnly)
      throw lost("it has both inserted rows and their groups");
  }

  template <typename Node>
  const Node& node(OperatorId id) const {
    return std::get<Node>(plan.operators[id].node);
  }
  template <typename Node>
  std::vector<OperatorId> all() const {
    std::vector<OperatorId> ids;
    for (OperatorId id = 0; id < plan.operators.size(); ++id) {
      if (std::holds_alternative<Node>(plan.operators[id].node)) ids.push_back(id);
    }
    return ids;
  }
  const Take& takeOf(OperatorId ledger) const { return node<Take>(node<Ledger>(ledger).take); }
  bool isDimension(OperatorId ledger) const {
    return node<Source>(takeOf(ledger).input).mode == ir::Mode::Dimension;
  }

  /// The keys of each. Those without calls may only serve a DISTINCT or an outer join.
  std::set<Meaning> groupings(bool withCallsOnly) const {
    std::set<Meaning> found;
    for (const OperatorId id : all<Aggregate>()) {
      Meaning keys = 0;
      for (const ColumnId key : node<Aggregate>(id).keys) keys += meanings.ofColumn(id, key);
      if (!withCallsOnly || !node<Aggregate>(id).calls.empty()) found.insert(keys);
    }
    return found;
  }
  bool hasGroupingsOf(const Side& other) const {
    return std::ranges::includes(groupings(false), other.groupings(true));
  }

  const Plan& plan;
  const Meanings meanings;
  const Recovery recovery;
  const std::vector<OperatorId> ledgers = all<Ledger>();

 private:
  void checkLedger(OperatorId id) const {
    const Take& take = takeOf(id);
    const auto* source = std::get_if<Source>(&plan.operators[take.input].node);
    if (!source || std::ranges::count(plan.operators[id].columns, take.ticket) > 0)
      throw lost("it reads a dimension after a grouping or a join of streams");
    if (source->horizon) throw lost("it forgets its rows by the clock");
  }
};

/// Columns, and the operator at which they have their meanings.
struct Listing {
  OperatorId op;
  std::vector<ColumnId> columns;
};

class Pairing {
 public:
  Pairing(const Plan& earlier, const Plan& later, Change change)
      : earlier_(earlier, change), later_(later, change), change_(change) {}

  Succession pair() {
    if (earlier_.plan.keepsPurged && !later_.plan.keepsPurged)
      throw lost("it would no longer keep purged rows");
    if ((earlier_.recovery.method == Recovery::Method::Restore) !=
            (later_.recovery.method == Recovery::Method::Restore) ||
        earlier_.recovery.appendsRows != later_.recovery.appendsRows ||
        (change_ == Change::Query && !(earlier_.hasGroupingsOf(later_) && later_.hasGroupingsOf(earlier_))))
      throw lost(kOtherRows);
    pairLedgers();
    if (!earlier_.recovery.mirrored.empty() || !later_.plan.keepsPurged) pairGroups();
    if (earlier_.recovery.method != Recovery::Method::Restore) pairOverLedgers();
    if (earlier_.recovery.appendsRows) pairRows();
    if (change_ == Change::Widening) pairSources();
    return std::move(succession_);
  }

 private:
  bool fits(ColumnId earlier, ColumnId later) const {
    const ir::Type& from = earlier_.plan.columns[earlier].type;
    const ir::Type& to = later_.plan.columns[later].type;
    return (from.base == to.base || widens(from.base, to.base) ||
            (from.base == kernel::oid::Text && to.base == kernel::oid::Varchar)) &&
           from.collation.oid == to.collation.oid;
  }

  /// A call's result may have any type, for its state is converted apart.
  Places match(const Listing& earlier, const Listing& later, bool comparesTypes = true) const {
    Places places(later.columns.size());
    bool isInPlace = change_ == Change::Widening && earlier.columns.size() == later.columns.size();
    for (size_t i = 0; i < places.size(); ++i) {
      for (size_t old = 0; old < earlier.columns.size(); ++old) {
        if (earlier_.meanings.ofColumn(earlier.op, earlier.columns[old]) ==
                later_.meanings.ofColumn(later.op, later.columns[i]) &&
            (!comparesTypes || fits(earlier.columns[old], later.columns[i])) && (!places[i] || old == i))
          places[i] = old;
      }
      isInPlace &= places[i].value_or(i) == i;
    }
    // The server may print an expression in another form than it was written in.
    for (size_t i = 0; isInPlace && i < places.size(); ++i) {
      if (!comparesTypes || fits(earlier.columns[i], later.columns[i])) places[i] = i;
    }
    return places;
  }

  /// Takes from `unclaimed` the earlier operator with the same rows as a later one, that `score` likes best.
  template <typename Score>
  OperatorId claim(std::vector<OperatorId>& unclaimed, OperatorId later, const Score& score) const {
    const auto worth = [&](OperatorId id) -> int64_t {
      return earlier_.meanings.ofRows(id) == later_.meanings.ofRows(later) ? score(id) : -1;
    };
    const auto best = std::ranges::max_element(unclaimed, {}, worth);
    if (best == unclaimed.end() || worth(*best) < 0) throw lost(kOtherRows);
    const OperatorId found = *best;
    unclaimed.erase(best);
    return found;
  }

  Places matchOutputs(OperatorId earlier, OperatorId later) const {
    return match({earlier, earlier_.plan.operators[earlier].columns},
                 {later, later_.plan.operators[later].columns});
  }
  OperatorId claimByOutputs(std::vector<OperatorId>& unclaimed, OperatorId later) const {
    return claim(unclaimed, later, [&](OperatorId id) {
      return std::ranges::count_if(matchOutputs(id, later), &std::optional<size_t>::has_value);
    });
  }

  void pairLedgers() {
    const bool readsDimensions = change_ == Change::Query;
    std::vector<OperatorId> unclaimed = earlier_.ledgers;
    std::erase_if(unclaimed, [&](OperatorId id) { return readsDimensions && earlier_.isDimension(id); });
    for (const OperatorId id : later_.ledgers) {
      Succession::Ledgers& pair = succession_.ledgers.emplace_back(Succession::Ledgers{.later = id});
      if (readsDimensions && later_.isDimension(id)) continue;
      const OperatorId old = claimByOutputs(unclaimed, id);
      const Take& before = earlier_.takeOf(old);
      const Take& after = later_.takeOf(id);
      pair.earlier = old;
      pair.identity = match({before.input, before.identity}, {after.input, after.identity});
      if (!isComplete(pair.identity) || before.identity.size() != after.identity.size())
        throw lost("it would know the rows of " + later_.node<Source>(after.input).name +
                   " by other columns");
      pair.columns = matchOutputs(old, id);
      requireAllIfWidened(pair.columns);
      for (size_t place = 0; place < pair.columns.size(); ++place) {
        if (pair.columns[place]) continue;
        const ColumnId column = later_.plan.operators[id].columns[place];
        pair.newColumns[place] = {later_.node<Source>(after.input).mode == ir::Mode::All &&
                                      followsFromTakenRow(later_.plan, id, column),
                                  callsThatRestOn(later_.plan, id, column)};
      }
    }
    if (!unclaimed.empty()) throw lost(kOtherRows);
  }

  /// Nothing if their keys differ.
  std::optional<Succession::Groups> pairAggregates(OperatorId old, OperatorId id) const {
    const auto resultsOf = [](OperatorId op, const Aggregate& aggregate) {
      Listing results{op};
      for (const ir::AggregateCall& call : aggregate.calls) results.columns.push_back(call.result);
      return results;
    };
    const Aggregate& before = earlier_.node<Aggregate>(old);
    const Aggregate& after = later_.node<Aggregate>(id);
    Succession::Groups pair{old, id, match({old, before.keys}, {id, after.keys}),
                            match(resultsOf(old, before), resultsOf(id, after), /*comparesTypes=*/false)};
    if (!isComplete(pair.keys) || before.keys.size() != after.keys.size()) return std::nullopt;
    return pair;
  }

  void pairGroups() {
    std::vector<OperatorId> unclaimed = earlier_.recovery.mirrored;
    for (const OperatorId id : later_.recovery.mirrored) {
      const OperatorId old = claim(unclaimed, id, [](OperatorId) { return 0; });
      std::optional<Succession::Groups> pair = pairAggregates(old, id);
      if (!pair) throw lost(kOtherRows);
      for (size_t place = 0; std::optional<size_t> & call : pair->calls) {
        const ir::AggregateCall& after = later_.node<Aggregate>(id).calls[place++];
        if (call && !continuesCall(earlier_.node<Aggregate>(old).calls[*call], after)) call.reset();
      }
      requireAllIfWidened(pair->calls);
      succession_.groups.push_back(std::move(*pair));
    }
    if (!unclaimed.empty()) throw lost(kOtherRows);
  }

  void pairOverLedgers() {
    for (const OperatorId id : later_.all<Aggregate>()) {
      for (const OperatorId old : earlier_.all<Aggregate>()) {
        if (auto pair = pairAggregates(old, id)) succession_.overLedgers.push_back(std::move(*pair));
      }
    }
  }

  bool continuesCall(const ir::AggregateCall& before, const ir::AggregateCall& after) const {
    if (before.name != after.name || before.arguments.size() != after.arguments.size()) return false;
    for (size_t i = 0; i < after.arguments.size() && after.name != "count"; ++i) {
      const ir::Type& from = earlier_.plan.columns[before.arguments[i]].type;
      const ir::Type& to = later_.plan.columns[after.arguments[i]].type;
      if (from.rep() != to.rep() && (!widens(from.base, to.base) || after.name.starts_with("bit_")))
        return false;
    }
    return true;
  }

  void pairRows() {
    const Sink& before = earlier_.plan.sink;
    const Sink& after = later_.plan.sink;
    if (earlier_.meanings.ofRows(before.input) != later_.meanings.ofRows(after.input)) throw lost(kOtherRows);
    if (change_ == Change::Widening) return;
    const Places& places =
        succession_.rows.emplace(match({before.input, before.columns}, {after.input, after.columns}));
    for (size_t i = 0; i < places.size(); ++i) {
      if (!places[i] && std::ranges::count(before.names, after.names[i]) > 0)
        throw lost("column \"" + after.names[i] + "\" would have other values");
    }
  }

  void pairSources() {
    std::vector<OperatorId> unclaimed = earlier_.all<Source>();
    for (const OperatorId id : later_.all<Source>()) succession_.sources[id] = claimByOutputs(unclaimed, id);
  }

  void requireAllIfWidened(const Places& places) const {
    if (change_ == Change::Widening && !isComplete(places))
      throw lost("a value that it has stored would be of another kind");
  }

  const Side earlier_;
  const Side later_;
  const Change change_;
  Succession succession_;
};

}  // namespace

bool widens(ir::Oid from, ir::Oid to) {
  using namespace kernel::oid;
  return (from == Int2 && to == Int4) || ((from == Int2 || from == Int4) && to == Int8) ||
         (from == Varchar && to == Text);
}

Succession successionOf(const Plan& earlier, const Plan& later, Change change) {
  return Pairing(earlier, later, change).pair();
}

bool canWiden(const Plan& plan) try {
  const Side side(plan, Change::Widening);
  ir::ColumnSet stored;
  for (const OperatorId ledger : side.ledgers)
    stored.insert(plan.operators[ledger].columns.begin(), plan.operators[ledger].columns.end());
  for (const OperatorId id : side.recovery.mirrored) {
    const Aggregate& aggregate = side.node<Aggregate>(id);
    stored.insert(aggregate.keys.begin(), aggregate.keys.end());
    for (const ir::AggregateCall& call : aggregate.calls) {
      if (call.name.starts_with("bit_")) return false;
      stored.insert(call.arguments.begin(), call.arguments.end());
    }
  }
  return !dependsOnWidth(plan) &&
         std::ranges::none_of(stored, [&](ColumnId column) { return mayChangeKind(plan, column); });
} catch (const ir::Unsupported&) {
  return false;
}

}  // namespace domino::delta
