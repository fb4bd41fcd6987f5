#include "ir/function_table.h"

#include <map>

#include "ir/functions/areas.h"
#include "ir/functions/entry.h"

namespace domino::ir {

namespace {

struct IndexedTable {
  functions::Table table;
  /// Lines of one name keep their order.
  std::multimap<std::string_view, const Function*> byName;

  IndexedTable() {
    for (const auto addArea : functions::kAreas) addArea(table);
    for (const Function& function : table.functions()) byName.emplace(function.name, &function);
  }
};

const IndexedTable& indexedTable() {
  static const IndexedTable kTable;
  return kTable;
}

const Constant* constantIn(const Expression& expression) {
  if (const auto* relabel = std::get_if<Relabel>(&expression.node)) return constantIn(*relabel->input);
  return std::get_if<Constant>(&expression.node);
}

kernel::CallShape shapeOf(const Expression& expression) {
  const Call& call = std::get<Call>(expression.node);
  kernel::CallShape shape{.result = expression.type, .collation = call.collation};
  for (const ExprPtr& argument : call.arguments) {
    const Constant* constant = constantIn(*argument);
    shape.arguments.push_back(argument->type);
    shape.constants.push_back(constant ? constant->wire : std::nullopt);
  }
  return shape;
}

/// varchar is read and printed as text is.
bool printsAs(Oid type, Oid declared) {
  return type == declared || (type == kernel::oid::Varchar && declared == kernel::oid::Text);
}

bool matches(const Function& function, const Expression& expression) {
  const Call& call = std::get<Call>(expression.node);
  if (call.name != "io cast") return function.signature == call.signature;
  // The kernels apply neither a modifier nor a domain's constraints.
  const Type& result = expression.type;
  return result.typmod < 0 && printsAs(result.oid, function.result) &&
         (function.signature.empty() ||
          printsAs(call.arguments.front()->type.base, function.signature.front()));
}

}  // namespace

std::span<const Function> functionTable() {
  return indexedTable().table.functions();
}

const Function* findFunction(const Expression& expression, const kernel::Settings& settings) {
  const auto [first, last] = indexedTable().byName.equal_range(std::get<Call>(expression.node).name);
  for (auto line = first; line != last; ++line) {
    const Function& function = *line->second;
    if (!matches(function, expression)) continue;
    if (!function.accepts || function.accepts(shapeOf(expression), settings)) return &function;
  }
  return nullptr;
}

kernel::Site makeSite(const Function& function, const Expression& expression,
                      kernel::Environment& environment) {
  kernel::Site site{shapeOf(expression), &environment};
  if (function.prepare) site.prepared = function.prepare(site.shape, environment);
  return site;
}

}  // namespace domino::ir
