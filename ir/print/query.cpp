// The relational IR as an indented tree. A subquery stands below the node that uses it.
#include <fmt/core.h>

#include <utility>

#include "ir/plan/fields.h"
#include "ir/print.h"
#include "ir/print/expression.h"
#include "ir/walk.h"

namespace domino::ir {
namespace {

class QueryPrinter : public Printer {
 public:
  explicit QueryPrinter(const Query& query)
      : Printer(query.columns), query_(query), used_(query.output.begin(), query.output.end()) {
    survey(*query.root);
    std::erase_if(defined_,
                  [&](const auto& entry) { return !entry.second.empty() && !used_.contains(entry.first); });
    label(defined_);
  }

  std::string run() {
    text_ = oneLine(fmt::format("stream {} {}{}", query_.name, columns(query_.output),
                                query_.withData ? "" : " with no data")) +
            '\n';
    write(*query_.root, 1);
    return text_;
  }

 private:
  void survey(const Relation& relation) {
    if (!surveyed_.insert(&relation).second) return;
    for (const RelationPtr& input : children(relation)) survey(*input);
    if (const auto* shared = std::get_if<Shared>(&relation.node)) survey(*shared->body);
    for (const ExprPtr& each : expressions(relation)) {
      contains(*each, [&](const Expression& part) {
        if (const auto* column = std::get_if<ColumnRef>(&part.node)) used_.insert(column->id);
        if (const auto* nested = std::get_if<Subquery>(&part.node)) {
          if (nested->kind == Subquery::Kind::Scalar) used_.insert(nested->value);
          survey(*nested->query);
        }
        return false;
      });
    }
    used_.merge(usedColumns(relation));
    const auto* scan = std::get_if<Scan>(&relation.node);
    for (const ColumnId id : outputColumns(relation)) defined_.emplace_back(id, scan ? scan->name : "");
  }

  std::string subquery(const Subquery& node) override {
    pending_.emplace_back(++subqueries_, node.query);
    const std::string name = fmt::format("subquery {}", subqueries_);
    if (node.kind == Subquery::Kind::Scalar) return fmt::format("({} of {})", column(node.value), name);
    if (node.kind == Subquery::Kind::Exists) return fmt::format("exists({})", name);
    return fmt::format("any({}: {})", name, expression(*node.test));
  }

  std::string line(const Scan& scan) {
    std::vector<ColumnId> read;
    for (const TableColumn& each : scan.columns) {
      if (used_.contains(each.id)) read.push_back(each.id);
    }
    return fmt::format("{}{} {} {}", scan.mode == Mode::Dimension ? "" : "streaming ",
                       delta::nameOf(scan.mode), scan.name, columns(read));
  }
  std::string line(const Values& values) {
    const auto row = [&](const std::vector<ExprPtr>& each) {
      return "(" + joined(each, [&](const ExprPtr& value) { return expression(*value); }) + ")";
    };
    return "values " + columns(values.columns) + ": " + joined(values.rows, row);
  }
  std::string line(const Filter& filter) { return "filter " + expression(*filter.predicate); }
  std::string line(const Project& project) {
    return "project (" + joined(project.columns, [&](const Assignment& each) { return assignment(each); }) +
           ")";
  }
  std::string line(const Join& join) {
    constexpr const char* kKinds[] = {"join", "left join", "full join"};
    return kKinds[static_cast<int>(join.kind)] + (join.condition ? " on " + expression(*join.condition) : "");
  }
  std::string line(const Aggregate& node) { return aggregate(node.keys, node.calls, node.byIdentity); }
  std::string line(const SetOperation& node) {
    constexpr const char* kKinds[] = {"union", "intersect", "except"};
    return fmt::format("{}{} {} of {}, {}", kKinds[static_cast<int>(node.kind)], node.all ? " all" : "",
                       columns(node.columns), columns(node.left.columns), columns(node.right.columns));
  }
  std::string line(const TopN& node) { return topN(node); }
  std::string line(const Window& node) { return window(node); }
  std::string line(const Unnest& node) {
    return unnest(node.kind, expression(*node.value), node.element, node.ordinality);
  }
  std::string line(const Recursion& node) {
    return recursion(node.columns, node.base.columns, node.step.columns, node.compared.has_value());
  }
  std::string line(const WorkingTable& node) { return "working table " + columns(node.columns); }
  std::string line(const Stamp& node) { return "stamp " + column(node.stamp); }
  std::string line(const Shared& node) {
    const auto [entry, isNew] = shared_.try_emplace(node.body.get(), shared_.size() + 1);
    return fmt::format("shared {}{}", entry->second, isNew ? "" : ", as above");
  }

  void write(const Relation& relation, size_t depth) {
    const auto* shared = std::get_if<Shared>(&relation.node);
    const bool showsBody = shared && !shared_.contains(shared->body.get());
    text_.append(2 * depth, ' ');
    text_ += oneLine(std::visit([&](const auto& node) { return line(node); }, relation.node)) + '\n';
    const auto subqueries = std::exchange(pending_, {});
    if (showsBody) write(*shared->body, depth + 1);
    for (const RelationPtr& input : children(relation)) write(*input, depth + 1);
    for (const auto& [number, query] : subqueries) {
      text_ += fmt::format("{:{}}subquery {}\n", "", 2 * depth + 2, number);
      write(*query, depth + 2);
    }
  }

  const Query& query_;
  ColumnSet used_;
  std::set<const Relation*> surveyed_;
  std::vector<std::pair<ColumnId, std::string>> defined_;
  std::map<const Relation*, size_t> shared_;
  std::vector<std::pair<int, RelationPtr>> pending_;
  int subqueries_ = 0;
  std::string text_;
};

}  // namespace

std::string print(const Query& query) {
  return QueryPrinter(query).run();
}

}  // namespace domino::ir
