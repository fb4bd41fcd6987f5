// A delta plan as an indented tree, or as a graph. An operator with several consumers has its id in brackets,
// and is written out only once.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "ir/clock/terms.h"
#include "ir/distribution.h"
#include "ir/function_table.h"
#include "ir/plan/fields.h"
#include "ir/print.h"
#include "ir/print/expression.h"
#include "ir/walk.h"

namespace domino::ir {
namespace {

using delta::OperatorId;

struct Line {
  std::string work;
  std::string state;
};

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class PlanPrinter : public Printer {
 public:
  explicit PlanPrinter(const delta::Plan& plan) : Printer(plan.columns), plan_(plan) {
    std::vector<std::pair<ColumnId, std::string>> defined;
    for (const delta::Operator& op : plan.operators) {
      const auto* source = std::get_if<delta::Source>(&op.node);
      for (const ColumnId id : delta::idsOf(op.node, delta::Role::Define))
        defined.emplace_back(id, source ? source->name : "");
      for (const ColumnId id : op.columns) defined.emplace_back(id, "");
    }
    label(defined);
  }

  std::string sink() const {
    const delta::Sink& sink = plan_.sink;
    const auto names = [&](const std::vector<size_t>& positions) {
      return "(" + joined(positions, [&](size_t position) { return sink.names[position]; }) + ")";
    };
    std::string text = "sink " + plan_.name + " (";
    for (size_t i = 0; i < sink.columns.size(); ++i) {
      const std::string value = column(sink.columns[i]);
      text += (i == 0 ? "" : ", ") + value + (value == sink.names[i] ? "" : " as " + sink.names[i]);
    }
    text += ")";
    if (sink.declaredKey || sink.unique) {
      text += (sink.declaredKey ? "  primary key " : "  key ") + names(sink.locator);
    } else if (!sink.appendOnly) {
      text +=
          "  found by " + (sink.locator.size() < sink.columns.size() ? names(sink.locator) : "all columns");
    }
    if (!plan_.distributedBy.empty()) text += "  distributed by " + names(plan_.distributedBy);
    if (!plan_.distributedBy.empty() && delta::distributionOf(plan_))
      text += ", and no row crosses between lanes";
    if (sink.appendOnly) text += "  append only";
    if (!plan_.withData) text += "  with no data";
    if (plan_.hasHistory) text += "  has history";
    if (plan_.keepsPurged) text += "  keeps purged rows";
    return oneLine(text);
  }

  Line describe(OperatorId id) {
    op_ = &plan_.operators[id];
    const Line result = std::visit([&](const auto& node) { return line(node); }, op_->node);
    return {oneLine(result.work), oneLine(result.state)};
  }

 private:
  std::string columnsOf(OperatorId id) const { return columns(plan_.operators[id].columns); }

  std::string on(const std::vector<delta::JoinKey>& keys) const {
    constexpr const char* kMatches[] = {" = ", " is not distinct from ", " is spelled as "};
    if (keys.empty()) return " every pair";
    return " on " + joined(
                        keys,
                        [&](const delta::JoinKey& key) {
                          return column(key.left) + kMatches[static_cast<int>(key.match)] + column(key.right);
                        },
                        " AND ");
  }

  Line line(const delta::Source& source) {
    constexpr const char* kTaken[] = {"changes of", "inserts of", "updates of", "deletes of", "dimension"};
    std::string text =
        fmt::format("{} {} {}", kTaken[static_cast<int>(source.mode)], source.name, columns(op_->columns));
    if (const auto& horizon = source.horizon)
      text += fmt::format(" while {} can reach {}", operand(horizon->position), operand(horizon->threshold));
    return {text};
  }
  Line line(const delta::Seed&) { return {"one row"}; }
  Line line(const delta::Filter& filter) { return {"filter " + expression(*filter.predicate)}; }
  Line line(const delta::Map& map) {
    return {"compute " + joined(map.assignments, [&](const Assignment& each) { return assignment(each); })};
  }
  Line line(const delta::ServerCall& call) {
    return {fmt::format("on the server: {} := {}{}", column(call.result), call.sql,
                        call.arguments.empty() ? "" : " using " + columns(call.arguments))};
  }
  Line line(const delta::Union& all) {
    const auto branch = [&](const delta::Union::Branch& each) {
      return (each.negate ? "minus " : "") + columns(each.columns);
    };
    if (all.branches.size() == 1)
      return {"rename " + branch(all.branches[0]) + " to " + columns(op_->columns)};
    return {"union " + columns(op_->columns) + " of " + joined(all.branches, branch)};
  }
  Line line(const delta::Join& join) {
    if (!join.band) return {"join" + on(join.keys), "both sides' rows, by key"};
    const auto& [isPointLeft, point, low, high] = *join.band;
    std::string text = join.keys.empty() ? "join on " : "join" + on(join.keys) + " AND ";
    if (low) text += column(low->column) + (low->isStrict ? " < " : " <= ");
    text += column(point);
    if (high) text += (high->isStrict ? " < " : " <= ") + column(high->column);
    return {text, "both sides' rows, in order"};
  }
  Line line(const delta::Aggregate& node) {
    using Kind = AggregateFunction::Kind;
    std::vector<ColumnId> listed;
    size_t fixed = 0;
    for (const AggregateCall& call : node.calls) {
      const AggregateFunction* function = findAggregate(call);
      const Kind kind = function ? function->kind : Kind::Accumulated;
      const bool picksOne = kind == Kind::Least || kind == Kind::Greatest || kind == Kind::AnyValue;
      if (!keepsValues(call) && (!picksOne || node.insertOnly)) {
        ++fixed;
      } else if (!std::ranges::count(listed, call.arguments.front())) {
        listed.push_back(call.arguments.front());
      }
    }
    std::string state = (fixed ? counted(fixed, "accumulator") : "a count") + " a group";
    if (!listed.empty()) state += ", and its values of " + columns(listed);
    return {aggregate(node.keys, node.calls, node.byIdentity),
            state + (node.insertOnly ? ", insert only" : "")};
  }
  Line line(const delta::TopN& node) {
    return {
        topN({nullptr, node.partition, node.order, node.offset, node.limit, node.withTies, node.byIdentity}),
        "every row, in order"};
  }
  Line line(const delta::Window& node) {
    return {window({nullptr, node.partition, node.order, node.calls, node.byIdentity}),
            "every row, in order"};
  }
  Line line(const delta::Numbering& node) {
    return {"number rows" + partition(node.partition, {}, node.byIdentity) + " as " + column(node.number),
            "every row, with its number"};
  }
  Line line(const delta::WorkingTable& node) { return {"working table " + columns(node.columns)}; }
  Line line(const delta::Recursion& node) {
    return {recursion(node.columns, node.base.columns, node.step.columns, node.compared.has_value()),
            node.compared ? "every row's derivations" : ""};
  }
  Line line(const delta::Unnest& node) {
    return {unnest(node.kind, column(node.value), node.element, node.ordinality)};
  }
  Line line(const delta::Take& take) { return {"take rows known by " + columns(take.identity)}; }
  Line line(const delta::Ledger&) { return {"ledger", columns(op_->columns) + " for each row taken"}; }
  Line line(const delta::Lookup& lookup) {
    return {(lookup.outer ? "left lookup" : "lookup") + on(lookup.keys),
            columnsOf(lookup.dimension) + " of the dimension, by key"};
  }
  Line line(const delta::Pad& pad) {
    return {"keep " + column(pad.marks.padded) + " rows that have no match"};
  }
  Line line(const delta::Crossing& node) {
    const auto& [below, equal, above] = node.test;
    return {fmt::format("clock comparison: {} := {} {}{}{} {}", column(node.result), column(node.position),
                        below ? "<" : "", above ? ">" : "", equal ? "=" : "", operand(node.threshold)),
            "the rows that may yet cross, in order"};
  }
  Line line(const delta::ClockMap& map) {
    const auto use = [&](const Assignment& each) {
      return (isCoarse(*each.value) ? "coarse clock use: " : "periodic clock use: ") + assignment(each);
    };
    return {joined(map.assignments, use), "every row"};
  }

  const delta::Plan& plan_;
  const delta::Operator* op_ = nullptr;
};

std::string dotEscaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\"", "\\\""}, {"\\", "\\\\"}, {"&", "&amp;"}});
}

}  // namespace

std::vector<PlanLine> outline(const delta::Plan& plan) {
  std::vector<int> consumers(plan.operators.size());
  for (const delta::Operator& op : plan.operators) {
    for (const OperatorId input : delta::inputs(op)) ++consumers[input];
  }
  PlanPrinter printer(plan);
  std::vector<PlanLine> lines{{0, printer.sink(), "", plan.operators.size()}};
  std::vector<bool> shown(plan.operators.size());
  std::vector<std::pair<OperatorId, size_t>> pending{{plan.sink.input, 1}};
  while (!pending.empty()) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    const delta::Operator& op = plan.operators[id];
    const bool isShared = consumers[id] > 1 && !std::holds_alternative<delta::Seed>(op.node);
    const std::string label = isShared ? fmt::format("[{}] ", id) : "";
    if (isShared && shown[id]) {
      lines.push_back({depth, label + "as above"});
      continue;
    }
    shown[id] = true;
    const Line line = printer.describe(id);
    lines.push_back({depth, label + line.work, line.state, id});
    const std::vector<OperatorId> inputs = delta::inputs(op);
    for (size_t i = inputs.size(); i-- > 0;) pending.emplace_back(inputs[i], depth + 1);
  }
  return lines;
}

std::string print(const delta::Plan& plan, const std::function<std::string(OperatorId)>& note) {
  std::string text;
  for (const PlanLine& line : outline(plan)) {
    text.append(2 * line.depth, ' ').append(line.work);
    if (!line.state.empty()) text += "    state: " + line.state;
    if (const std::string more = note && line.id ? note(*line.id) : ""; !more.empty()) text += "    " + more;
    text += '\n';
  }
  return text;
}

std::string printDot(const delta::Plan& plan) {
  PlanPrinter printer(plan);
  std::string text =
      fmt::format("digraph \"{}\" {{\n  rankdir=BT;\n  node [shape=box];\n", dotEscaped(oneLine(plan.name)));
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    const Line line = printer.describe(id);
    text +=
        fmt::format("  op{} [label=\"{}{}];\n", id, dotEscaped(line.work),
                    line.state.empty() ? "\"" : "\\nstate: " + dotEscaped(line.state) + "\", style=filled");
    for (const OperatorId input : delta::inputs(plan.operators[id]))
      text += fmt::format("  op{} -> op{};\n", input, id);
  }
  return text + fmt::format("  sink [label=\"{}\", style=bold];\n  op{} -> sink;\n}}\n",
                            dotEscaped(printer.sink()), plan.sink.input);
}

}  // namespace domino::ir
