#include "ir/lower.h"

#include <algorithm>
#include <numeric>

#include "ir/build.h"
#include "ir/clock/terms.h"
#include "ir/plan/passes.h"
#include "ir/plan/rules.h"
#include "ir/recovery.h"
#include "ir/rewrite/predicates.h"
#include "ir/rewrite/properties.h"

namespace domino::ir {
namespace {

using delta::Builder;
using delta::Flow;

bool isDimension(const Flow& flow) {
  return onlyDimensions(flow.reads);
}

/// A dimension's changes give no output, so its rows can reach the result only through a streamed row.
Unsupported misplacedDimension(const std::string& place) {
  return {"a table without STREAMING cannot be " + place,
          "write STREAMING before that table, so that the stream follows its changes"};
}

class Lowering {
 public:
  Lowering(const Query& query, delta::Plan& plan)
      : query_(query), builder_(plan), hasDimensions_(readsOf(*query.root).dimensions) {}

  delta::Sink sink() {
    Flow flow = lower(*query_.root);
    std::vector<ExprPtr> values;
    for (const ColumnId id : query_.output)
      values.push_back(withType(builder_.reference(flow.columns.at(id)), query_.columns[id].type));
    delta::Sink sink{.columns = builder_.compute(flow, values, query_.outputNames),
                     .names = query_.outputNames};
    builder_.closeLedger(flow);
    sink.input = flow.op;
    sink.appendOnly = flow.appendOnly;
    return sink;
  }

 private:
  Flow lower(const Relation& relation) {
    return std::visit([&](const auto& node) { return lower(node); }, relation.node);
  }

  Flow closed(const Relation& relation) {
    Flow flow = lower(relation);
    builder_.closeLedger(flow);
    return flow;
  }

  std::vector<std::string> namesOf(const std::vector<ColumnId>& ids) const {
    std::vector<std::string> names;
    for (const ColumnId id : ids) names.push_back(query_.columns[id].name);
    return names;
  }

  std::vector<ColumnInfo> infoOf(const std::vector<ColumnId>& ids) const {
    std::vector<ColumnInfo> infos;
    for (const ColumnId id : ids) infos.push_back(query_.columns[id]);
    return infos;
  }

  static void name(Flow& flow, const std::vector<ColumnId>& queryIds, const std::vector<ColumnId>& planIds) {
    for (size_t i = 0; i < queryIds.size(); ++i) flow.columns[queryIds[i]] = planIds[i];
  }

  Flow lower(const Scan& scan) {
    onlyInserts_ &= scan.mode == Mode::Insert || scan.mode == Mode::Dimension;
    return builder_.source(scan, query_.columns);
  }

  Flow lower(const Values& values) {
    Flow flow = builder_.seed();
    std::vector<Builder::Branch> branches;
    for (const std::vector<ExprPtr>& row : values.rows) branches.push_back({flow, row});
    if (branches.empty()) {
      builder_.filter(flow, booleanConstant(false));
      branches.push_back({flow});
      for (const ColumnId id : values.columns)
        branches[0].values.push_back(nullConstant(query_.columns[id].type));
    }
    if (branches.size() > 1) return unite(std::move(branches), values.columns);
    name(flow, values.columns, builder_.compute(flow, branches[0].values, namesOf(values.columns)));
    return flow;
  }

  Flow lower(const Filter& filter) {
    Flow flow = lower(*filter.input);
    builder_.filter(flow, flow.translate(filter.predicate));
    return flow;
  }

  Flow lower(const Project& project) {
    Flow flow = lower(*project.input);
    std::vector<ColumnId> ids;
    std::vector<ExprPtr> values;
    for (const Assignment& column : project.columns) {
      ids.push_back(column.column);
      values.push_back(flow.translate(column.value));
    }
    flow.columns.clear();
    name(flow, ids, builder_.compute(flow, values, namesOf(ids)));
    return flow;
  }

  Flow lower(const Join& join) {
    Flow left = lower(*join.left);
    if (const auto* elements = std::get_if<Unnest>(&join.right->node); elements && isLateralUnnest(join)) {
      unnest(left, *elements);
      if (join.condition) builder_.filter(left, left.translate(join.condition));
      return left;
    }
    Flow right = lower(*join.right);
    if (join.kind == Join::Kind::Inner && !left.reads.streams && right.reads.streams) std::swap(left, right);
    if ((isDimension(left) && right.reads.streams) ||
        (isDimension(right) && left.reads.streams && join.kind == Join::Kind::Full)) {
      throw misplacedDimension(
          "the side of an outer join or subquery that keeps its rows when no streamed row matches");
    }
    const bool readsClock = right.reads.clock || (join.condition && ir::readsClock(*join.condition));
    if (isDimension(right) && left.reads.streams && readsClock)
      throw misplacedDimension(
          "grouped, ranked, united or outer-joined by the clock before it meets a streamed row");
    // Constant rows are looked up too, to keep the ledger open for the dimensions that follow.
    const bool isConstant =
        !right.reads.streams && !readsClock && hasDimensions_ && left.take && join.kind != Join::Kind::Full;
    const bool looksUp = left.reads.streams && (isDimension(right) || isConstant);
    return (looksUp ? delta::lowerLookup : delta::lowerJoin)(builder_, join, std::move(left),
                                                             std::move(right));
  }

  Flow lower(const Aggregate& aggregate) {
    return delta::lowerAggregate(builder_, aggregate, lower(*aggregate.input), query_.columns);
  }

  void addBranches(const SetOperation::Side& side, std::vector<Builder::Branch>& branches) {
    const auto* nested = std::get_if<SetOperation>(&side.input->node);
    if (nested && nested->columns == side.columns) {
      addBranches(nested->left, branches);
      addBranches(nested->right, branches);
      return;
    }
    const Flow flow = lower(*side.input);
    branches.push_back({flow, builder_.references(flow.translate(side.columns))});
  }

  Flow unite(std::vector<Builder::Branch> branches, const std::vector<ColumnId>& ids) {
    for (size_t i = 0; i < ids.size(); ++i)
      branches[0].values[i] = withType(branches[0].values[i], query_.columns[ids[i]].type);
    Flow flow;
    name(flow, ids, builder_.unite(flow, std::move(branches), namesOf(ids)));
    return flow;
  }

  Flow lower(const SetOperation& all) {
    std::vector<Builder::Branch> branches;
    addBranches(all.left, branches);
    addBranches(all.right, branches);
    const bool hasDimension = std::ranges::any_of(branches, isDimension, &Builder::Branch::flow);
    Flow flow = unite(std::move(branches), all.columns);
    if (hasDimension && flow.reads.streams)
      throw misplacedDimension("combined with a stream by UNION, INTERSECT or EXCEPT");
    return flow;
  }

  Flow lower(const TopN& top) {
    Flow flow = closed(*top.input);
    builder_.append(flow, delta::TopN{flow.op, flow.translate(top.partition), flow.translate(top.order),
                                      top.offset, top.limit, top.withTies, top.byIdentity});
    flow.appendOnly = false;
    return flow;
  }

  Flow lower(const Window& window) {
    Flow flow = closed(*window.input);
    // Groups that only inserts have made can be restored from the server, but the numbers that they drew
    // cannot.
    if (window.mayRenumber && window.order.empty() &&
        !(onlyInserts_ && flow.reads.streams && !flow.appendOnly)) {
      const std::vector<ColumnId> number{window.calls.front().call.result};
      const delta::Numbering node{flow.op, flow.translate(window.partition), 0, window.byIdentity};
      name(flow, number, builder_.append(flow, node, infoOf(number)));
      return flow;
    }
    delta::Window node{flow.op, flow.translate(window.partition), flow.translate(window.order), window.calls,
                       window.byIdentity};
    std::vector<ColumnId> ids;
    for (WindowCall& each : node.calls) {
      ids.push_back(each.call.result);
      each.call = flow.translate(each.call);
      for (Frame::Bound* bound : {&each.frame.start, &each.frame.end}) {
        if (bound->limit) bound->limit = flow.columns.at(*bound->limit);
      }
    }
    name(flow, ids, builder_.append(flow, std::move(node), infoOf(ids)));
    flow.appendOnly = false;
    return flow;
  }

  void unnest(Flow& flow, const Unnest& elements) {
    const ColumnId value = builder_.compute(flow, {flow.translate(elements.value)}).front();
    std::vector<ColumnId> ids{elements.element};
    if (elements.ordinality) ids.push_back(*elements.ordinality);
    name(flow, ids,
         builder_.append(flow, delta::Unnest{flow.op, elements.kind, value, 0, elements.ordinality},
                         infoOf(ids)));
  }

  Flow lower(const Unnest& elements) {
    Flow flow = builder_.seed();
    unnest(flow, elements);
    return flow;
  }

  Flow lower(const WorkingTable& table) {
    Flow flow{.reads = table.reads};
    name(flow, table.columns,
         builder_.append(flow, delta::WorkingTable{table.columns}, infoOf(table.columns)));
    workingTables_.push_back(flow.op);
    return flow;
  }

  Flow lower(const Recursion& recursion) {
    const Flow base = closed(*recursion.base.input);
    const Flow step = closed(*recursion.step.input);
    if (isDimension(base) && step.reads.streams)
      throw misplacedDimension("the start of a recursion over a stream");
    const delta::Recursion node{{base.op, base.translate(recursion.base.columns)},
                                {step.op, step.translate(recursion.step.columns)},
                                workingTables_.back(),
                                recursion.columns,
                                recursion.compared};
    workingTables_.pop_back();
    Flow flow{.reads = base.reads};
    flow.reads.add(step.reads);
    name(flow, recursion.columns, builder_.append(flow, node, infoOf(recursion.columns)));
    return flow;
  }

  Flow lower(const Shared& shared) {
    const auto found = shared_.find(shared.body.get());
    if (found != shared_.end()) return found->second;
    return shared_[shared.body.get()] = closed(*shared.body);
  }

  Flow lower(const Stamp& stamp) {
    Flow flow = lower(*stamp.input);
    if (!flow.take) builder_.openLedger(flow, flow.stamps);
    builder_.closeLedger(flow);
    flow.columns[stamp.stamp] = flow.stamps.front();
    return flow;
  }

  const Query& query_;
  Builder builder_;
  bool hasDimensions_;
  bool onlyInserts_ = true;  ///< Of the tables so far.
  std::map<const Relation*, Flow> shared_;
  std::vector<delta::OperatorId> workingTables_;  ///< Those that still lack their Recursion.
};

/// The positions in the output of the smallest of the keys that lies wholly within `positions`.
std::optional<std::vector<size_t>> findKey(const Query& query, const std::vector<ColumnSet>& keys,
                                           const std::vector<size_t>& positions) {
  std::optional<std::vector<size_t>> best;
  for (ColumnSet key : keys) {
    std::vector<size_t> found;
    for (const size_t position : positions) {
      if (key.erase(query.output[position])) found.push_back(position);
    }
    if (key.empty() && (!best || found.size() < best->size())) best = std::move(found);
  }
  return best;
}

void chooseLocator(const Query& query, delta::Sink& sink) {
  std::vector<size_t> all(query.output.size());
  std::iota(all.begin(), all.end(), 0);
  sink.declaredKey = !query.primaryKey.empty();
  sink.locator = sink.declaredKey ? query.primaryKey : all;
  std::optional<std::vector<size_t>> key =
      findKey(query, uniqueKeys(*query.root, Trust::Operators), sink.locator);
  sink.unique = sink.declaredKey || key.has_value();
  if (sink.declaredKey) return;
  if (!key) key = findKey(query, uniqueKeys(*query.root, Trust::Constraints), all);
  if (key && !key->empty()) sink.locator = *key;
}

}  // namespace

delta::Plan lower(const Query& query) {
  delta::Plan plan{.name = query.name,
                   .distributedBy = query.distributedBy,
                   .withData = query.withData,
                   .hasHistory = !query.withData || readsOf(*query.root).someChanges,
                   .keepsPurged = query.keepsPurged,
                   .settings = query.settings};
  plan.sink = Lowering(query, plan).sink();
  chooseLocator(query, plan.sink);
  delta::prune(plan);
  delta::addBands(plan);
  delta::refuseInexact(plan);
  delta::verify(plan);
  if (plan.keepsPurged) delta::recoveryOf(plan);
  return plan;
}

}  // namespace domino::ir
