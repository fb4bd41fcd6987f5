#include "ir/open_order.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/function_table.h"
#include "ir/functions/window_functions.h"
#include "ir/one_of.h"
#include "ir/rewrite/predicates.h"
#include "ir/rewrite/properties.h"

namespace domino::ir {
namespace {

using enum Openness;

/// These give the same for any order of their arguments' elements.
constexpr std::string_view kIgnoreOrder[] = {
    "any order", "cardinality", "array_length",  "json_array_length", "jsonb_array_length",
    "length",    "= any",       "arraycontains", "arraycontained",    "arrayoverlap"};
/// These hold all of their arguments' elements.
constexpr std::string_view kContainers[] = {"row",
                                            "array",
                                            "to_json",
                                            "to_jsonb",
                                            "row_to_json",
                                            "array_to_json",
                                            "json_build_object",
                                            "jsonb_build_object",
                                            "json_build_array",
                                            "jsonb_build_array",
                                            "io cast",
                                            "array_remove",
                                            "array_cat",
                                            "array_append",
                                            "json_strip_nulls",
                                            "jsonb_strip_nulls"};
/// These run them together.
constexpr std::string_view kJoiners[] = {"array_to_string", "concat", "concat_ws", "textcat"};

class Analysis {
 public:
  explicit Analysis(const Query& query) : query_(query) {}

  OpenOrder run() {
    visit(*query_.root);
    for (const ColumnId id : query_.output) result_.columns.push_back(of(id));
    return result_;
  }

 private:
  Openness of(ColumnId id) { return columns_[id]; }

  Openness of(const std::vector<ColumnId>& ids) {
    Openness most = Fixed;
    for (const ColumnId id : ids) most = std::max(most, of(id));
    return most;
  }

  Openness of(const Expression& expression) {
    if (const std::optional<ColumnId> id = renamedColumn(expression)) return of(*id);
    Openness most = Fixed;
    for (const ExprPtr& child : children(expression)) most = std::max(most, of(*child));
    if (most == Fixed) return Fixed;
    if (most >= Numbering) return Any;
    if (std::holds_alternative<IsNull>(expression.node)) return Fixed;
    const auto* call = std::get_if<Call>(&expression.node);
    if (!call || std::ranges::count(kContainers, call->name) > 0) return most;
    if (std::ranges::count(kJoiners, call->name) > 0) return Characters;
    return std::ranges::count(kIgnoreOrder, call->name) > 0 ? Fixed : Any;
  }

  void noteFloats(const AggregateCall& call) {
    const Oid type = query_.columns[call.result].type.base;
    result_.addsFloats |= (type == kernel::oid::Float4 || type == kernel::oid::Float8) &&
                          call.name != "min" && call.name != "max";
  }

  Openness of(const AggregateCall& call, const Aggregate& groups) {
    noteFloats(call);
    const Openness values = of(call.arguments);
    if (values >= Numbering || (call.filter && of(*call.filter) != Fixed)) return Any;
    const AggregateFunction* function = findAggregate(call);
    if (call.name == "count" && !call.distinct) return Fixed;
    if (call.name == "any_value") return values;
    if (!function || function->kind != AggregateFunction::Kind::Ordered || call.name == "mode")
      return values == Fixed ? Fixed : Any;
    ColumnSet known(groups.keys.begin(), groups.keys.end());
    for (const SortKey& key : call.order) {
      if (of(key.column) == Fixed) known.insert(key.column);
    }
    const bool isObject = call.name == "jsonb_object_agg";
    if (isObject) known.insert(call.arguments.front());
    const auto isKnown = [&](const ColumnSet& columns) { return isSubset(columns, known); };
    const bool isTotal = (!isObject && known.contains(call.arguments.front())) ||
                         std::ranges::any_of(uniqueKeys(*groups.input, Trust::Constraints), isKnown);
    if (isTotal) return values;
    return isObject ? Any : std::max(values, call.name == "string_agg" ? Characters : Elements);
  }

  void visit(const Relation& relation) {
    if (!visited_.insert(&relation).second) return;
    for (const RelationPtr& input : children(relation)) visit(*input);
    std::visit([&](const auto& node) { visit(node, relation); }, relation.node);
  }

  void visit(const OneOf<Scan, Values, Stamp, WorkingTable> auto&, const Relation&) {}
  void visit(const Shared& shared, const Relation&) { visit(*shared.body); }

  void visit(const Project& project, const Relation&) {
    for (const Assignment& each : project.columns) columns_[each.column] = of(*each.value);
  }

  void visit(const OneOf<Filter, Join> auto&, const Relation& relation) {
    for (const ExprPtr& test : expressions(relation)) result_.decidesRows |= of(*test) != Fixed;
    for (const ColumnId id : outputColumns(relation)) {
      if (of(id) == Numbering) columns_[id] = Any;
    }
  }

  void visit(const Unnest& unnest, const Relation&) {
    const Openness container = of(*unnest.value);
    result_.decidesRows |= container > Elements;
    if (container == Fixed) return;
    columns_[unnest.element] = container;
    if (unnest.ordinality) columns_[*unnest.ordinality] = Any;
  }

  void visit(const Aggregate& groups, const Relation&) {
    result_.decidesRows |= of(groups.keys) != Fixed;
    for (const AggregateCall& call : groups.calls) columns_[call.result] = of(call, groups);
  }

  void visit(const SetOperation& all, const Relation&) {
    for (size_t i = 0; i < all.columns.size(); ++i) {
      const Openness most = std::max(of(all.left.columns[i]), of(all.right.columns[i]));
      columns_[all.columns[i]] = most == Numbering ? Any : most;
    }
  }

  void visit(const Recursion& recursion, const Relation&) {
    result_.decidesRows |= of(recursion.base.columns) != Fixed || of(recursion.step.columns) != Fixed;
  }

  void visit(const TopN&, const Relation& relation) {
    const ColumnSet keys = usedColumns(relation);
    const bool isOpen = of(std::vector(keys.begin(), keys.end())) != Fixed;
    const bool hasTies = tiedColumns(relation, Trust::Constraints).has_value();
    for (const ColumnId id : outputColumns(relation)) {
      if (isOpen || of(id) == Numbering || (hasTies && !keys.contains(id))) columns_[id] = Any;
    }
  }

  void visit(const Window& window, const Relation& relation) {
    const ColumnSet used = usedColumns(relation);
    const bool isOpen = of(std::vector(used.begin(), used.end())) != Fixed;
    const bool hasTies = tiedColumns(relation, Trust::Constraints).has_value();
    for (const WindowCall& each : window.calls) {
      noteFloats(each.call);
      if (hasTies && seesOrderOfPeers(each))
        columns_[each.call.result] = each.call.name == "row_number" ? Numbering : Any;
      if (isOpen) columns_[each.call.result] = Any;
    }
  }

  const Query& query_;
  std::map<ColumnId, Openness> columns_;
  std::set<const Relation*> visited_;
  OpenOrder result_;
};

}  // namespace

OpenOrder openOrderOf(const Query& query) {
  return Analysis(query).run();
}

}  // namespace domino::ir
