#include "frontend/query/context.h"

#include <algorithm>

#include "frontend/query/expansion/expansion.h"
#include "frontend/suggest.h"

namespace domino::frontend::query {

void fail(std::string_view sqlState, Span span, std::string message, std::string hint) {
  throw Refusal(Diagnostic{{}, std::move(message), span, std::move(hint), std::string(sqlState)});
}

void refuse(Span span, std::string message, std::string hint) {
  fail(state::Unsupported, span, std::move(message), std::move(hint));
}

std::string suggestion(std::string_view kind, std::string_view name,
                       const std::vector<std::string>& candidates) {
  const std::string nearest = nearestName(name, candidates);
  return nearest.empty() ? nearest : fmt::format("perhaps you meant the {} \"{}\"", kind, nearest);
}

Context::Context(ir::Catalog& names, const kernel::Settings& fixed, bool extended)
    : catalog(names), settings(fixed), isExtended(extended), expressions(names, fixed) {
  within.functionPath = fixed.valueOr("search_path", "");
  if (!extended) return;
  expressions.setInliner(
      [this](const ResolvedCall& call, Span span) { return inlineCall(*this, call, span); });
  expressions.admitClock([this](Span place, std::string sql) {
    within.replacements[place.begin] = {place.end, std::move(sql)};
  });
}

void Context::object(Span span, std::string message, std::string hint) {
  expressions.obstacles().push_back({.message = std::move(message), .span = span, .hint = std::move(hint)});
}

void Context::noteReading(ir::Oid relation, ir::Oid function) {
  ir::Reading reading = within.rights;
  reading.relation = relation;
  reading.function = function;
  if (function != 0) reading.view = 0;
  uses.readings.insert(reading);
}

ColumnId Context::addColumn(std::string name, ir::Type type) {
  ++size;
  return ir::addColumn(columns, std::move(name), std::move(type));
}

void Context::grow(size_t amount, Span span) {
  size += amount;
  if (size <= kMaxSize) return;
  fail(state::TooComplex, span,
       "the query is too large once its views, functions,"
       " WITH queries, subqueries and grouping sets are expanded",
       "split it into several streams");
}

void Context::notice(const std::string& text) {
  if (std::ranges::count(notices, text) == 0) notices.push_back(text);
}

Projection::Projection(Context& context, RelationPtr input) : context_(context), input_(std::move(input)) {
  for (const ColumnId id : ir::outputColumns(*input_)) inputColumns_.insert(id);
}

ColumnId Projection::add(const ExprPtr& value, std::string name) {
  for (const ir::Assignment& known : added_) {
    if (ir::equal(*known.value, *value)) return known.column;
  }
  const std::optional<ColumnId> id = columnOf(value);
  if (id && inputColumns_.contains(*id)) {
    added_.push_back({*id, value});
    return *id;
  }
  if (name.empty()) name = id ? context_.columns[*id].name : "expr";
  return addApart(value, std::move(name));
}

ColumnId Projection::addApart(const ExprPtr& value, std::string name) {
  const ColumnId id = context_.addColumn(std::move(name), value->type);
  context_.outline.definitions[id] = value;
  added_.push_back({id, value});
  return id;
}

RelationPtr Projection::alone() const {
  return ir::makeRelation(ir::Project{input_, added_});
}

RelationPtr Projection::withInput() const {
  ir::Project project{input_, {}};
  for (const ColumnId id : inputColumns_) project.columns.push_back({id, context_.reference(id)});
  for (const ir::Assignment& column : added_) {
    if (!inputColumns_.contains(column.column)) project.columns.push_back(column);
  }
  return project.columns.size() == inputColumns_.size() ? input_ : ir::makeRelation(std::move(project));
}

RelationPtr oneRow() {
  return ir::makeRelation(ir::Values{{}, std::vector<std::vector<ExprPtr>>(1)});
}

std::optional<ColumnId> columnOf(const ExprPtr& value) {
  const auto* column = std::get_if<ir::ColumnRef>(&value->node);
  return column ? std::optional(column->id) : std::nullopt;
}

}  // namespace domino::frontend::query
