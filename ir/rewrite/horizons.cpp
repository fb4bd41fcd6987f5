// A filter such as `at > now() - interval '1 hour'` drops old rows for good. That is carried down to their
// table, through all that would only pass them on.
#include <algorithm>

#include "ir/clock/comparison.h"
#include "ir/clock/terms.h"
#include "ir/clock/time_function.h"
#include "ir/rewrite/passes.h"
#include "ir/rewrite/shared_bodies.h"
#include "kernel/row.h"

namespace domino::ir {
namespace {

/// By their columns. They lack their numbers.
using Horizons = std::map<ColumnId, Horizon>;

bool canHaveHorizon(const Type& type) {
  using namespace kernel::oid;
  return std::ranges::count(std::array{Date, Timestamp, Timestamptz, Int4, Int8}, type.base) > 0;
}

class Finder {
 public:
  explicit Finder(const Query& query) : query_(query) {}

  /// A row that is beyond one of the horizons has no part in the result.
  RelationPtr visit(const RelationPtr& relation, Horizons horizons = {}) {
    if (const auto* shared = std::get_if<Shared>(&relation->node))
      return bodies_.map(*shared, [&](const RelationPtr& body) { return visit(body); });
    if (const auto* scan = std::get_if<Scan>(&relation->node)) return withHorizon(*scan, horizons);
    if (const auto* join = std::get_if<Join>(&relation->node)) return visit(*join, horizons);
    if (const auto* filter = std::get_if<Filter>(&relation->node)) {
      add(filter->predicate, horizons);
    } else if (const auto* project = std::get_if<Project>(&relation->node)) {
      horizons = below(*project, horizons);
    } else {
      horizons.clear();
    }
    return mapChildren(relation, [&](const RelationPtr& input) { return visit(input, horizons); });
  }

 private:
  /// A row that loses a partner is padded with NULLs, which are beyond every horizon.
  RelationPtr visit(Join join, const Horizons& above) {
    Horizons matched = above;
    if (join.kind != Join::Kind::Full) add(join.condition, matched);
    join.left = visit(join.left, join.kind == Join::Kind::Inner  ? matched
                                 : join.kind == Join::Kind::Left ? above
                                                                 : Horizons{});
    join.right = visit(join.right, join.kind == Join::Kind::Full ? Horizons{} : matched);
    return makeRelation(std::move(join));
  }

  static Horizons below(const Project& project, const Horizons& above) {
    Horizons horizons;
    for (const Assignment& each : project.columns) {
      const auto* column = std::get_if<ColumnRef>(&each.value->node);
      if (column && above.contains(each.column)) horizons.emplace(column->id, above.at(each.column));
    }
    return horizons;
  }

  static RelationPtr withHorizon(Scan scan, const Horizons& horizons) {
    for (const TableColumn& column : scan.columns) {
      if (scan.horizon || scan.mode == Mode::Dimension || !horizons.contains(column.id)) continue;
      scan.horizon = horizons.at(column.id);
      scan.horizon->number = column.number;
    }
    return makeRelation(std::move(scan));
  }

  void add(const ExprPtr& predicate, Horizons& horizons) const {
    for (const ExprPtr& conjunct : conjuncts(predicate)) {
      const std::optional<ClockComparison> comparison = asClockComparison(conjunct, query_.settings);
      if (!comparison || comparison->isNegated) continue;
      for (const ClockComparison::Part& part : comparison->parts) {
        const ColumnSet used = usedColumns(*part.position);
        if (part.test.below || part.key || used.size() != 1 || !rises(*part.threshold)) continue;
        const ColumnInfo& column = query_.columns[*used.begin()];
        const ExprPtr position =
            substitute(part.position, {{*used.begin(), variable(column.name, column.type)}});
        if (!canHaveHorizon(column.type) || !rises(*position) ||
            !TimeFunction::hasKernels(*position, query_.settings))
          continue;
        const Horizon horizon{0, position, part.threshold};
        const auto [known, isNew] = horizons.emplace(*used.begin(), horizon);
        if (!isNew && isNearer(horizon, known->second)) known->second = horizon;
      }
    }
  }

  /// Judged at one time, for either horizon is right.
  bool isNearer(const Horizon& one, const Horizon& other) const try {
    const kernel::Rep rep = one.threshold->type.rep();
    if (!equal(*one.position, *other.position) || (rep != kernel::Rep::Int32 && rep != kernel::Rep::Int64))
      return false;
    kernel::Environment environment(query_.settings);
    const auto valueOf = [&](const Horizon& horizon) -> std::optional<int64_t> {
      if (!TimeFunction::hasKernels(*horizon.threshold, query_.settings)) return std::nullopt;
      const std::string row = TimeFunction(horizon.threshold, environment).at(0);
      const char* cursor = row.data();
      kernel::Datum value;
      return kernel::readValue(cursor, rep, value) ? std::optional(kernel::integerOf(value, rep))
                                                   : std::nullopt;
    };
    return valueOf(one) > valueOf(other);
  } catch (const TimeFunction::Failure&) {
    return false;
  }

  const Query& query_;
  SharedBodies bodies_;
};

}  // namespace

RelationPtr findHorizons(const Query& query, const RelationPtr& root) {
  return Finder(query).visit(root);
}

}  // namespace domino::ir
