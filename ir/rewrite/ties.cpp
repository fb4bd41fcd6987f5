// The plan orders rows that tie by the columns that it keeps of them, and two copies of a relation may keep
// different ones. So such copies are computed once or, if they cannot be, are given an order without ties.
#include <algorithm>

#include "ir/functions/window_functions.h"
#include "ir/lower.h"
#include "ir/rewrite/passes.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"
#include "ir/shape.h"
#include "kernel/comparer.h"

namespace domino::ir {
namespace {

Unsupported unbreakable() {
  return {"a stream cannot make two uses of a LIMIT or a window in a subquery agree among rows that tie",
          "order by every column that is used, or compute it in a stream of its own"};
}

/// Relations of one shape, whose results depend on the order of rows that tie.
struct Copies {
  std::vector<const Relation*> relations;
  bool canShare = true;
  RelationPtr shared;
};

class TieBreaker {
 public:
  TieBreaker(Query& query, const Relation& root)
      : query_(query), used_(query.output.begin(), query.output.end()) {
    survey(root, false);
  }

  RelationPtr visit(const RelationPtr& relation) {
    const auto below = [&] {
      return mapNested(relation, [&](const RelationPtr& input) { return visit(input); });
    };
    const auto found = copiesOf_.find(relation.get());
    if (found == copiesOf_.end() || found->second->relations.size() < 2) return below();
    Copies& copies = *found->second;
    const std::vector<SortKey> keys = tieBreakers(*relation, copies);
    if (keys.empty()) return below();
    if (!copies.canShare) return ordered(*below(), keys);
    if (!copies.shared) return copies.shared = share(rewrite(query_, below()), outputColumns(*relation));

    const std::vector<ColumnId> own = outputColumns(*relation);
    const std::vector<ColumnId> given = outputColumns(*copies.shared);
    Project renamed{copies.shared};
    for (size_t i = 0; i < own.size(); ++i)
      renamed.columns.push_back({own[i], reference(query_.columns, given[i])});
    // Being Shared, the renaming is not undone by pulling it up.
    return share(makeRelation(std::move(renamed)), own);
  }

 private:
  static RelationPtr share(const RelationPtr& body, std::vector<ColumnId> columns) {
    return makeRelation(Shared{body, std::move(columns), readsOf(*body), estimateRows(*body)});
  }

  void survey(const Relation& relation, bool inSubquery) {
    for (const RelationPtr& input : children(relation)) survey(*input, inSubquery);
    for (const ExprPtr& expression : expressions(relation)) {
      contains(*expression, [&](const Expression& part) {
        const auto* subquery = std::get_if<Subquery>(&part.node);
        if (!subquery) return false;
        survey(*subquery->query, true);
        if (subquery->test) used_.merge(usedColumns(*subquery->test));
        if (subquery->kind == Subquery::Kind::Scalar) used_.insert(subquery->value);
        return false;
      });
    }
    if (const auto* project = std::get_if<Project>(&relation.node)) {
      for (const Assignment& each : project->columns) {
        if (renamedColumn(*each.value) != each.column) used_.merge(usedColumns(*each.value));
      }
    } else {
      used_.merge(usedColumns(relation));
    }
    if (!tiedColumns(relation)) return;
    Copies& copies = byShape_[shapeOf(relation).text];
    copies.relations.push_back(&relation);
    // What is shared is computed whether or not a CASE around its subquery asks for it.
    copies.canShare &= freeColumns(relation).empty() && !readsWorkingTable(relation) &&
                       !(inSubquery && isFallible(relation, query_.settings));
    copiesOf_[&relation] = &copies;
  }

  /// The columns that any copy uses, and in which rows that tie may differ.
  std::vector<SortKey> tieBreakers(const Relation& relation, const Copies& copies) const {
    const std::vector<ColumnId> own = outputColumns(*children(relation).front());
    std::vector<bool> isUsed(own.size());
    for (const Relation* copy : copies.relations) {
      const std::vector<ColumnId> columns = outputColumns(*copy);
      for (size_t i = 0; i < own.size(); ++i) isUsed[i] = isUsed[i] || used_.contains(columns[i]);
    }
    const ColumnSet tied = tiedColumns(relation).value_or(ColumnSet{});
    std::vector<SortKey> keys;
    for (size_t i = 0; i < own.size(); ++i) {
      if (isUsed[i] && !tied.contains(own[i])) keys.push_back({own[i]});
    }
    return keys;
  }

  RelationPtr ordered(const Relation& relation, std::vector<SortKey> keys) const {
    // One column without an order can be left to the plan: every copy that keeps it then sorts by it alone.
    const auto lacksOrder = [&](const SortKey& key) {
      return !kernel::hasOrderWithDelegate(query_.columns[key.column].type);
    };
    if (std::erase_if(keys, lacksOrder) > 1) throw unbreakable();
    if (const auto* top = std::get_if<TopN>(&relation.node)) {
      if (top->withTies) throw unbreakable();
      TopN total = *top;
      total.order.insert(total.order.end(), keys.begin(), keys.end());
      return makeRelation(std::move(total));
    }
    Window withPeers = std::get<Window>(relation.node);
    Window total = withPeers;
    total.order.insert(total.order.end(), keys.begin(), keys.end());
    std::erase_if(withPeers.calls, seesOrderOfPeers);
    std::erase_if(total.calls, std::not_fn(seesOrderOfPeers));
    if (std::ranges::any_of(total.calls, needsPeers)) throw unbreakable();
    if (!withPeers.calls.empty()) total.input = makeRelation(std::move(withPeers));
    return makeRelation(std::move(total));
  }

  Query& query_;
  ColumnSet used_;
  std::map<std::string, Copies> byShape_;
  std::map<const Relation*, Copies*> copiesOf_;
};

}  // namespace

RelationPtr breakTies(Query& query, const RelationPtr& relation) {
  return TieBreaker(query, *relation).visit(relation);
}

}  // namespace domino::ir
