#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "ir/clock/terms.h"
#include "ir/one_of.h"
#include "ir/plan/fields.h"
#include "ir/plan/passes.h"
#include "ir/traits.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

using ir::ColumnSet;

class Verifier {
 public:
  explicit Verifier(const Plan& plan)
      : plan_(plan), openTakes_(plan.operators.size()), consumers_(plan.operators.size()) {}

  void run() {
    for (; id_ < plan_.operators.size(); ++id_) {
      const Operator& op = plan_.operators[id_];
      for (const OperatorId input : idsOf(op.node, Role::Input)) require(input < id_, "it precedes an input");
      checkColumns(op);
      checkLedger(op);
      std::visit([&](const auto& node) { check(node); }, op.node);
    }
    checkSink(plan_.sink);
  }

 private:
  void require(bool holds, std::string_view fault) const {
    if (holds) return;
    const std::string place = id_ < plan_.operators.size() ? fmt::format("operator {}", id_) : "the sink";
    throw std::logic_error(fmt::format("{} of plan {} is invalid: {}", place, plan_.name, fault));
  }

  bool gives(OperatorId input, ColumnId column) const {
    const std::vector<ColumnId>& columns = plan_.operators[input].columns;
    return std::ranges::find(columns, column) != columns.end();
  }

  const ir::Type& typeOf(ColumnId id) const { return plan_.columns[id].type; }

  void checkColumns(const Operator& op) {
    ColumnSet known;
    for (const OperatorId input : inputs(op)) {
      known.insert(plan_.operators[input].columns.begin(), plan_.operators[input].columns.end());
    }
    const bool isUnion = std::holds_alternative<Union>(op.node);
    const std::vector<ColumnId> made = isUnion ? op.columns : idsOf(op.node, Role::Define);
    for (const ColumnId id : made) {
      require(id < plan_.columns.size(), "it defines a column that the plan lacks");
      require(defined_.insert(id).second, "it defines a column again");
      if (std::holds_alternative<Map>(op.node)) known.insert(id);
    }
    for (const ColumnId id : idsOf(op.node, Role::Use))
      require(known.contains(id), "no input gives a column that it reads");
    if (const auto* aggregate = std::get_if<Aggregate>(&op.node))
      known = {aggregate->keys.begin(), aggregate->keys.end()};
    known.insert(made.begin(), made.end());
    for (const ColumnId id : op.columns)
      require(known.erase(id) == 1, "it gives a column twice, or one that it lacks");
  }

  void checkLedger(const Operator& op) {
    const Node& node = op.node;
    const bool isTake = std::holds_alternative<Take>(node);
    const bool chains = traitsOf(op).passesTickets;
    const auto* ledger = std::get_if<Ledger>(&node);
    const std::vector<OperatorId> from = inputs(op);
    for (size_t i = 0; i < from.size(); ++i) {
      const auto* source = std::get_if<Source>(&plan_.operators[from[i]].node);
      require(isTake || !plan_.hasHistory || !source || source->mode == ir::Mode::Insert,
              "its Source needs a Take");
      const std::optional<OperatorId> take = openTakes_[from[i]];
      if (!take) continue;
      require(i == 0 && (chains || ledger) && ++consumers_[from[i]] == 1, "it breaks a ledger's chain");
      require(gives(from[i], std::get<Take>(plan_.operators[*take].node).ticket),
              "its input lost the ticket");
      if (chains) openTakes_[id_] = take;
    }
    if (ledger) require(openTakes_[ledger->input] == ledger->take, "its Take is not open");
    if (isTake) openTakes_[id_] = id_;
  }

  void check(const ir::Expression& expression) const {
    const auto isFaulty = [&](const ir::Expression& part) {
      const auto* column = std::get_if<ir::ColumnRef>(&part.node);
      return column ? typeOf(column->id).rep() != part.type.rep()
                    : std::holds_alternative<ir::Subquery>(part.node);
    };
    require(!ir::contains(expression, isFaulty), "it has a subquery, or takes a column for another type");
    require(!ir::readsClock(expression), "it reads the clock");
  }

  void check(const Crossing& crossing) const {
    require(crossing.threshold->type.rep() == typeOf(crossing.position).rep(),
            "its threshold has another type");
  }

  void check(const Filter& filter) const {
    check(*filter.predicate);
    require(filter.predicate->type.base == kernel::oid::Bool, "its predicate is not boolean");
  }

  void check(const Map& map) const {
    for (const ir::Assignment& assignment : map.assignments) {
      check(*assignment.value);
      require(assignment.value->type.rep() == typeOf(assignment.column).rep(), "it assigns another type");
    }
  }

  void check(const Union& all) const { checkBranches(all.branches, plan_.operators[id_].columns); }
  void check(const Recursion& recursion) const {
    checkBranches({recursion.base, recursion.step}, recursion.columns);
    const auto* working = std::get_if<WorkingTable>(&plan_.operators[recursion.working].node);
    require(working && working->columns.size() == recursion.columns.size(), "its working table does not fit");
    require(recursion.compared.value_or(0) < recursion.columns.size(), "it lacks its level");
  }
  void checkBranches(const std::vector<Union::Branch>& branches, const std::vector<ColumnId>& columns) const {
    for (const Union::Branch& branch : branches) {
      require(branch.columns.size() == columns.size(), "a branch has another number of columns");
      for (size_t i = 0; i < columns.size(); ++i) {
        require(gives(branch.input, branch.columns[i]), "a branch lacks a column");
        require(typeOf(branch.columns[i]).rep() == typeOf(columns[i]).rep(), "a branch has another type");
      }
    }
  }

  void checkSides(OperatorId left, OperatorId right, const std::vector<JoinKey>& keys) const {
    for (const ColumnId id : plan_.operators[left].columns)
      require(!gives(right, id), "a column is on both sides");
    for (const JoinKey& key : keys) {
      require(gives(left, key.left) && gives(right, key.right), "a key is on the wrong side");
      const ir::Type& a = typeOf(key.left);
      const ir::Type& b = typeOf(key.right);
      require(a.rep() == b.rep() && a.family == b.family && a.collation.oid == b.collation.oid,
              "a key has two types");
    }
  }

  void check(const Join& join) const {
    checkSides(join.left, join.right, join.keys);
    if (!join.band) return;
    const Band& band = *join.band;
    require(gives(band.isPointLeft ? join.left : join.right, band.point), "its point is on the wrong side");
    require(band.low || band.high, "its band has no bound");
    for (const ColumnId bound : band.bounds()) {
      require(gives(band.isPointLeft ? join.right : join.left, bound), "a bound is on the wrong side");
      require(typeOf(bound).base == typeOf(band.point).base, "its band has two types");
    }
  }

  void check(const Lookup& lookup) const {
    checkSides(lookup.input, lookup.dimension, lookup.keys);
    require(lookup.outer || !lookup.marks, "an inner join has marks");
  }

  void check(const Aggregate& aggregate) const {
    require(std::ranges::none_of(aggregate.calls, &ir::AggregateCall::distinct), "a call is DISTINCT");
  }

  /// The checks of columns and ledgers cover these.
  void check(const ir::OneOf<Source, Seed, ServerCall, TopN, Window, Unnest, Take, Ledger, Pad, Numbering,
                             WorkingTable, ClockMap> auto&) const {}

  void checkSink(const Sink& sink) const {
    require(sink.input < plan_.operators.size() && !openTakes_[sink.input],
            "its input is missing, or in a ledger");
    require(sink.names.size() == sink.columns.size(), "its names and columns differ in number");
    for (const ColumnId id : sink.columns) require(gives(sink.input, id), "its input lacks a column");
    for (const auto* positions : {&sink.locator, &plan_.distributedBy}) {
      for (const size_t position : *positions)
        require(position < sink.columns.size(), "a key lies outside its columns");
    }
  }

  const Plan& plan_;
  OperatorId id_ = 0;
  ColumnSet defined_;
  std::vector<std::optional<OperatorId>> openTakes_;
  std::vector<int> consumers_;
};

}  // namespace

void verify(const Plan& plan) {
  Verifier(plan).run();
}

}  // namespace domino::delta
