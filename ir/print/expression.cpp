#include "ir/print/expression.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "ir/plan/fields.h"
#include "ir/walk.h"

namespace domino::ir {
namespace {

std::string constant(const Constant& value, const Type& type) {
  if (!value.wire) return "NULL";
  namespace oid = kernel::oid;
  if (type.base == oid::Bool) return value.wire->at(0) ? "true" : "false";
  for (const Oid number : {oid::Int2, oid::Int4, oid::Int8, oid::Float4, oid::Float8, oid::Numeric}) {
    if (type.base == number) return value.text;
  }
  return "'" + absl::StrReplaceAll(value.text, {{"'", "''"}}) + "'";
}

const Expression& withoutRelabel(const Expression& expression) {
  const auto* relabel = std::get_if<Relabel>(&expression.node);
  return relabel ? withoutRelabel(*relabel->input) : expression;
}

}  // namespace

std::string oneLine(std::string_view text) {
  std::string line;
  for (const char c : text) {
    if (static_cast<uint8_t>(c) < ' ' || c == '\x7f') {
      line += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      line += c;
    }
  }
  return line;
}

std::string suggestName(const Expression& value, std::span<const ColumnInfo> columns) {
  const ColumnSet used = usedColumns(value);
  return used.size() == 1 ? columns[*used.begin()].name : "value";
}

void Printer::label(const std::vector<std::pair<ColumnId, std::string>>& shown) {
  std::map<std::string, std::set<std::string>> tables;
  for (const auto& [id, table] : shown) {
    if (!table.empty()) tables[columns_[id].name].insert(table);
  }
  std::map<std::string, int> uses;
  for (const auto& [id, table] : shown) {
    if (!labels_[id].empty()) continue;
    std::string label = columns_[id].name.empty() ? "value" : columns_[id].name;
    if (!table.empty() && tables[label].size() > 1) label = table + "." + label;
    const int use = ++uses[label];
    labels_[id] = use == 1 ? label : fmt::format("{}#{}", label, use);
  }
}

std::string Printer::column(ColumnId id) const {
  return labels_[id].empty() ? columns_[id].name : labels_[id];
}

std::string Printer::columns(const std::vector<ColumnId>& ids) const {
  return "(" + joined(ids, [&](ColumnId id) { return column(id); }) + ")";
}

std::string Printer::operand(const ExprPtr& part) {
  const auto& node = withoutRelabel(*part).node;
  const auto* call = std::get_if<Call>(&node);
  const bool isCompound = (call && call->isOperator) || std::holds_alternative<Logical>(node) ||
                          std::holds_alternative<IsNull>(node);
  return isCompound ? "(" + expression(*part) + ")" : expression(*part);
}

std::string Printer::function(const Call& call, const Type& type) {
  const std::vector<ExprPtr>& arguments = call.arguments;
  if (call.spelling == "::" && !arguments.empty()) return operand(arguments[0]) + "::" + type.name;
  if (call.name == "variable") return call.spelling;
  if (call.name == "field") return operand(arguments[0]) + call.spelling;
  if (call.isOperator && arguments.size() == 1) return call.spelling + operand(arguments[0]);
  if (call.isOperator && arguments.size() == 2) {
    const std::string left = operand(arguments[0]);
    return fmt::format("{} {} {}", left, call.spelling, operand(arguments[1]));
  }
  return call.spelling + "(" + joined(arguments, [&](const ExprPtr& each) { return expression(*each); }) +
         ")";
}

std::string Printer::expression(const Expression& whole) {
  const auto plain = [&](const ExprPtr& part) { return expression(*part); };
  const auto logical = [&](const Logical& node) {
    if (node.kind == Logical::Kind::Not) {
      const auto* test = std::get_if<IsNull>(&node.operands[0]->node);
      return test ? operand(test->input) + " IS NOT NULL" : "NOT " + operand(node.operands[0]);
    }
    const auto term = [&](const ExprPtr& part) {
      const auto* nested = std::get_if<Logical>(&part->node);
      return nested && nested->kind != Logical::Kind::Not ? operand(part) : plain(part);
    };
    return joined(node.operands, term, node.kind == Logical::Kind::And ? " AND " : " OR ");
  };
  const auto choice = [&](const Case& node) {
    std::string text = "CASE";
    for (const Case::Branch& branch : node.branches) {
      text += " WHEN " + plain(branch.condition);
      text += " THEN " + plain(branch.result);
    }
    const std::string otherwise = plain(node.otherwise);
    return text + (otherwise == "NULL" ? "" : " ELSE " + otherwise) + " END";
  };
  return std::visit(
      Overloaded{[&](const ColumnRef& node) { return column(node.id); },
                 [&](const Constant& node) { return constant(node, whole.type); },
                 [&](const Call& node) { return function(node, whole.type); },
                 [&](const Relabel& node) { return plain(node.input); }, logical,
                 [&](const IsNull& node) { return operand(node.input) + " IS NULL"; }, choice,
                 [&](const Coalesce& node) { return "coalesce(" + joined(node.operands, plain) + ")"; },
                 [&](const Raise& node) { return "error('" + node.message + "')"; },
                 [&](const Subquery& node) { return subquery(node); }},
      whole.node);
}

std::string Printer::assignment(const Assignment& each) {
  const auto* same = std::get_if<ColumnRef>(&each.value->node);
  if (same && same->id == each.column) return column(each.column);
  return column(each.column) + " := " + expression(*each.value);
}

std::string Printer::order(const std::vector<SortKey>& keys) const {
  if (keys.empty()) return "";
  return " order by " + joined(keys, [&](const SortKey& key) {
           const char* nulls = key.nullsFirst == key.descending ? ""
                               : key.nullsFirst                 ? " nulls first"
                                                                : " nulls last";
           return column(key.column) + (key.descending ? " desc" : "") + nulls;
         });
}

std::string Printer::call(const AggregateCall& each) const {
  std::string arguments = joined(each.arguments, [&](ColumnId id) { return column(id); });
  if (each.name == "count" && arguments.empty()) arguments = "*";
  if (!each.fraction.empty()) arguments = each.fraction;
  return fmt::format("{} := {}({}{}{}){}", column(each.result), each.name, each.distinct ? "distinct " : "",
                     arguments, order(each.order), each.filter ? " where " + column(*each.filter) : "");
}

std::string Printer::partition(const std::vector<ColumnId>& keys, const std::vector<SortKey>& sort,
                               bool byIdentity) const {
  return (keys.empty() ? "" : " by " + columns(keys) + (byIdentity ? " as spelled" : "")) + order(sort);
}

std::string Printer::aggregate(const std::vector<ColumnId>& keys, const std::vector<AggregateCall>& calls,
                               bool byIdentity) const {
  if (calls.empty()) return "distinct " + columns(keys) + (byIdentity ? " as spelled" : "");
  return "aggregate" + partition(keys, {}, byIdentity) + ": " +
         joined(calls, [&](const AggregateCall& each) { return call(each); });
}

std::string Printer::topN(const TopN& top) const {
  return fmt::format("top {}{}{}{}", top.limit ? std::to_string(*top.limit) : "all",
                     top.withTies ? " with ties" : "", top.offset ? fmt::format(" after {}", top.offset) : "",
                     partition(top.partition, top.order, top.byIdentity));
}

std::string Printer::frame(const Frame& frame) const {
  using Kind = Frame::Bound::Kind;
  const bool excludes = frame.exclusion != Frame::Exclusion::None;
  if (frame.unit == Frame::Unit::Range && frame.start.kind == Kind::UnboundedPreceding &&
      frame.end.kind == Kind::CurrentRow && !excludes)
    return "";
  const auto bound = [&](const Frame::Bound& edge) {
    if (edge.limit) return column(*edge.limit);
    const bool counts = edge.kind == Kind::Preceding || edge.kind == Kind::Following;
    return fmt::format("{}{}", counts ? fmt::format("{} ", edge.offset) : "", delta::nameOf(edge.kind));
  };
  return fmt::format(" {} between {} and {}{}", delta::nameOf(frame.unit), bound(frame.start),
                     bound(frame.end),
                     excludes ? fmt::format(" exclude {}", delta::nameOf(frame.exclusion)) : "");
}

std::string Printer::window(const Window& window) const {
  return "window" + partition(window.partition, window.order, window.byIdentity) + ": " +
         joined(window.calls, [&](const WindowCall& each) { return call(each.call) + frame(each.frame); });
}

std::string Printer::recursion(const std::vector<ColumnId>& all, const std::vector<ColumnId>& base,
                               const std::vector<ColumnId>& step, bool isDistinct) const {
  return fmt::format("recursive union{} {} of {}, {}", isDistinct ? "" : " all", columns(all), columns(base),
                     columns(step));
}

std::string Printer::unnest(Unnest::Kind kind, const std::string& value, ColumnId element,
                            std::optional<ColumnId> ordinality) const {
  return fmt::format("{}({}) as {}{}", delta::nameOf(kind), value, column(element),
                     ordinality ? " numbered " + column(*ordinality) : "");
}

}  // namespace domino::ir
