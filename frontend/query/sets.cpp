#include "frontend/query/sets.h"

#include <fmt/core.h>

#include "frontend/query/expansion/expansion.h"
#include "ir/build.h"
#include "ir/records.h"
#include "kernel/time/zone.h"

namespace domino::frontend::query {
namespace {

using Kind = ir::Unnest::Kind;
namespace oid = kernel::oid;

SetRows unnest(Context& context, Kind kind, const ExprPtr& value, const ir::Type& type,
               const std::string& name) {
  const ColumnId element = context.addColumn(name, type);
  const ColumnId ordinality = context.addColumn("ordinality", kernel::builtinType(oid::Int8));
  return {ir::makeRelation(ir::Unnest{kind, value, element, ordinality}),
          {context.reference(element)},
          {.keys = {{ordinality}}, .isWhole = true},
          ordinality};
}

std::optional<SetRows> compiledSeries(Context& context, const SetCall& set) {
  std::vector<ExprPtr> bounds = set.resolved.arguments;
  const ir::Type& type = set.resolved.result;
  if (bounds.size() > 3 ||
      (type.base == oid::Timestamptz && !kernel::time::Zone::ofSession(context.settings)))
    return std::nullopt;
  if (bounds.size() == 2) bounds.push_back(context.expressions.literal("1", type));
  return unnest(context, Kind::Series, context.expressions.makeRow(bounds), type, "generate_series");
}

std::optional<SetRows> compiled(Context& context, const SetCall& set) {
  const ir::FunctionInfo& function = *set.resolved.function;
  if (function.oid >= ir::kFirstUserOid) return std::nullopt;
  if (function.name == "generate_series") return compiledSeries(context, set);
  constexpr std::pair<std::string_view, Kind> kKinds[] = {
      {"unnest", Kind::Array},
      {"jsonb_array_elements", Kind::JsonbElements},
      {"jsonb_array_elements_text", Kind::JsonbElementsText},
      {"jsonb_each", Kind::JsonbEach},
      {"jsonb_each_text", Kind::JsonbEachText},
      {"jsonb_object_keys", Kind::JsonbKeys}};
  for (const auto& [name, kind] : kKinds) {
    if (function.name != name) continue;
    const ExprPtr& value = set.resolved.arguments.front();
    if (kind == Kind::Array && value->type.family != kernel::Family::Array) break;
    return unnest(context, kind, value, elementType(set.resolved), kind == Kind::Array ? "unnest" : "value");
  }
  return std::nullopt;
}

}  // namespace

std::vector<kernel::Field> namedOutputs(const ResolvedCall& call) {
  std::vector<kernel::Field> outputs = call.outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].name.empty()) outputs[i].name = fmt::format("column{}", i + 1);
  }
  return outputs;
}

ir::Type elementType(const ResolvedCall& call) {
  return call.outputs.size() > 1 ? ir::recordOf(namedOutputs(call)) : call.result;
}

void admitSet(Context& context, const SetCall& set) {
  context.outline.setFunctions.push_back(set.span);
  if (!context.isExtended || !set.resolved.function->isSql)
    return context.expressions.admit(set.resolved, set.span);
  context.object(set.span,
                 fmt::format("a stream cannot use the function {}(), which is written in SQL, "
                             "beside another that returns a set, or with a column definition list",
                             set.resolved.function->name),
                 "call it alone in FROM, and join the two by WITH ORDINALITY");
}

SetRows rowsOfSet(Context& context, const SetCall& set) {
  if (const std::optional<Rows> body = inlineSet(context, set.resolved, set.span))
    return {body->relation, {context.reference(body->columns.front().id)}, body->order};
  context.expressions.admit(set.resolved, set.span);
  std::optional<SetRows> rows = compiled(context, set);
  if (!rows || std::get<ir::Unnest>(rows->relation->node).kind > Kind::JsonbElementsText)
    context.outline.setFunctions.push_back(set.span);
  if (rows) return *rows;

  ServerRows server(context);
  server.addCall(set.sql, set.resolved.arguments);
  if (set.resolved.outputs.size() > 1)
    return server.finish(namedOutputs(set.resolved), /*isFrom=*/true, set.span);
  SetRows wrapped = server.finish({{"value", set.resolved.result}}, /*isFrom=*/false, set.span);
  wrapped.values = context.expressions.allFields(wrapped.values.front());
  return wrapped;
}

void ServerRows::addCall(const std::vector<std::string>& sql, const std::vector<ExprPtr>& arguments) {
  addText(sql.front());
  for (size_t i = 0; i + 1 < sql.size(); ++i) {
    // The functions of one query may work under different collations.
    const ir::Collation& collation = arguments[i]->type.collation;
    call_.arguments.push_back(arguments[i]);
    call_.sql.push_back((collation.oid != 0 ? " COLLATE " + collation.name : "") + sql[i + 1]);
  }
}

SetRows ServerRows::finish(const std::vector<kernel::Field>& columns, bool isFrom, Span span) {
  const ir::Type record = ir::recordOf(columns);
  if (ir::isShapeless(record)) {
    refuse(span, "a stream cannot use a function whose rows have no binary form, or no known columns",
           "call it in FROM with a column definition list, "
           "or cast its result to text in a function of your own");
  }
  call_.sql.front().insert(
      0, isFrom ? "ARRAY(SELECT ROW(t.*)::" + record.name + " FROM ROWS FROM (" : "ARRAY(SELECT ROW(");
  addText(isFrom ? ") t)" : ")::" + record.name + ")");
  return unnest(context_, Kind::Array, ir::makeExpression(ir::arrayOfRecords(record), call_), record, "row");
}

}  // namespace domino::frontend::query
