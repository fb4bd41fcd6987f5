#include "frontend/expression/functions.h"

#include <fmt/core.h>

#include <set>

#include "frontend/expression/casts.h"
#include "frontend/expression/clock.h"
#include "frontend/expression/collations.h"
#include "frontend/expression/mutability.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/types/overloads.h"
#include "frontend/expression/types/polymorphism.h"
#include "frontend/expression/types/type_names.h"
#include "frontend/expression/types/type_rules.h"
#include "frontend/suggest.h"
#include "ir/build.h"
#include "ir/records.h"

namespace domino::frontend::expression {
namespace {

using Kind = ir::FunctionInfo::Kind;

constexpr size_t kMostArguments = 100;

std::string describe(Context& context, const QualifiedName& name, const CallForm& form) {
  std::string list;
  for (size_t i = 0; i < form.types.size(); ++i) {
    if (i > 0) list += ", ";
    if (!form.names.empty() && !form.names[i].empty()) list += form.names[i] + " => ";
    list += context.catalog.displayName(form.types[i]);
  }
  return written(name) + "(" + list + ")";
}

CallForm formOf(Context& context, const Arguments& arguments) {
  if (arguments.values.size() > kMostArguments) {
    context.refuse("54023", fmt::format("cannot pass more than {} arguments to a function", kMostArguments));
  }
  std::set<std::string> seen;
  for (const std::string& name : arguments.names) {
    if (!name.empty() && !seen.insert(name).second) {
      context.refuse("42601", fmt::format("argument name \"{}\" used more than once", name));
    }
  }
  return {typesOf(arguments.values), seen.empty() ? std::vector<std::string>() : arguments.names,
          arguments.variadic};
}

std::string hintForMissing(Context& context, const QualifiedName& name) {
  if (!context.catalog.functions(name.schema, name.name).empty())
    return "cast the arguments to types that it takes";
  const std::string nearest = nearestName(name.name, context.catalog.functionNames(name.schema));
  return nearest.empty() ? "" : "perhaps you meant the function " + nearest;
}

const Reading& onlyReading(Context& context, const std::vector<Reading>& best, const QualifiedName& name,
                           const CallForm& form) {
  if (best.size() == 1 && !best.front().isAmbiguous) return best.front();
  const std::string call = "function " + describe(context, name, form);
  if (best.empty()) context.refuse("42883", call + " does not exist", hintForMissing(context, name));
  context.refuse("42725", call + " is not unique", "cast the arguments to the types that you mean");
}

/// The arguments come out in the order of the parameters, with variadic ones gathered in an array.
ResolvedCall pass(Context& context, const Reading& reading, const Values& written) {
  const ir::FunctionInfo& function = *reading.function;
  const std::vector<Oid> given = typesOf(written);
  const Instance instance = instantiate(context, reading.declared, function.result, given);
  std::multimap<size_t, ExprPtr> byPosition;
  for (size_t i = 0; i < written.size(); ++i) {
    byPosition.emplace(reading.positions[i], implicitCast(context, written[i], instance.arguments[i]));
  }
  ResolvedCall resolved{.function = &function, .result = context.catalog.type(instance.result)};
  Values& arguments = resolved.arguments;
  for (const auto& [position, value] : byPosition) {
    arguments.push_back(value);
    resolved.positions.push_back(position);
  }
  if (reading.gathers && function.variadic != oid::Any) {
    const Values rest(arguments.begin() + std::ssize(function.arguments) - 1, arguments.end());
    arguments.resize(function.arguments.size());
    resolved.positions.resize(arguments.size());
    arguments.back() = makeArray(context, rest, arrayOf(context, rest.front()->type.oid));
  }
  if (isPolymorphic(function.result)) resolved.result = withShapeOf(resolved.result, arguments);
  for (size_t i = 0; i < function.outputs.size(); ++i) {
    const Oid type = instantiate(context, reading.declared, function.outputs[i], given).result;
    resolved.outputs.push_back({function.outputNames[i], context.catalog.type(type)});
  }
  return resolved;
}

void requirePlain(Context& context, const ir::FunctionInfo& function, const QualifiedName& name,
                  const CallForm& form) {
  if (function.kind == Kind::Procedure)
    context.refuse("42809", describe(context, name, form) + " is a procedure");
  if (function.kind == Kind::Window) {
    context.refuse("42809", "window function " + written(name) + " requires an OVER clause");
  }
  if (function.kind == Kind::Aggregate) context.refuse("42803", "aggregate functions are not allowed here");
}

ExprPtr call(Context& context, const Reading& reading, const Arguments& arguments, Scope* scope) {
  const ir::FunctionInfo& function = *reading.function;
  const bool spreads = arguments.variadic && function.variadic == oid::Any;
  if (spreads && !elementOf(context.catalog, arguments.values.back()->type.oid)) {
    context.refuse("42804", "VARIADIC argument must be an array");
  }
  ResolvedCall resolved = pass(context, reading, arguments.values);
  resolved.isByName = arguments.call.has_value();
  const size_t count = resolved.arguments.size();
  if (ExprPtr setting = fixedSetting(context, resolved)) return setting;
  if (ExprPtr clock = arguments.call ? clockFunction(context, resolved, *arguments.call) : nullptr)
    return clock;
  if (function.isSql && !function.returnsSet) {
    if (ExprPtr body = context.inlined(withCollation(context, resolved))) {
      context.notes[body].outputs = resolved.outputs;
      return body;
    }
  }
  // Such a function will stand for its body, and its defaults are bound with that.
  const bool isInlinedLater =
      function.isSql && context.inliner && function.volatility != ir::FunctionInfo::Volatility::Immutable;
  if (function.hasMutableDefault && !isInlinedLater && arguments.values.size() < function.arguments.size())
    objectToMutable(context, "the default argument of " + function.name + "()");
  ir::Call call{.arguments = resolved.arguments,
                .sql = listSql(ir::qualifiedName(function.schema, function.name) + "(", count, ")"),
                .spelling = function.name,
                .strict = function.strict};
  // Only the server knows the values of defaults, so a call that leaves parameters out has no kernel.
  if (count >= function.arguments.size() && !spreads) call.name = callName(function);
  const std::set<size_t> positions(reading.positions.begin(), reading.positions.end());
  for (const size_t position : positions) {
    std::string& before = call.sql[call.signature.size()];
    const bool isList = function.variadic && position + 1 == function.arguments.size();
    if (isList && (spreads || function.variadic != oid::Any)) before += "VARIADIC ";
    if (position != call.signature.size()) before += '"' + function.argumentNames[position] + "\" => ";
    call.signature.push_back(function.arguments[position]);
  }
  if (function.returnsSet) {
    if (!scope) context.refuse("0A000", "set-valued function called in context that cannot accept a set");
    return scope->setReturning({withCollation(context, resolved), std::move(call.sql), context.span});
  }
  if (!admitFunction(context, function, typesOf(arguments.values))) return placeholder(resolved.result);
  ExprPtr value =
      makeCall(context, std::move(call), resolved.result.oid, -1, function.oid < ir::kFirstUserOid);
  // Its arguments do not tell its fields.
  if (function.result == oid::Record) value = ir::makeExpression(resolved.result, value->node);
  context.notes[value].outputs = resolved.outputs;
  return value;
}

/// `type(value)` is a cast where that needs no function of its own.
ExprPtr asCast(Context& context, const QualifiedName& name, const ExprPtr& value) {
  const Oid type = context.catalog.findType(name.schema, name.name);
  if (!type || context.catalog.typeInfo(type).kind == ir::TypeInfo::Kind::Composite) return nullptr;
  const Oid source = value->type.oid;
  const CastPath::Kind path = findCastPath(context.catalog, source, type, CastContext::Explicit).kind;
  const bool isRow = source == oid::Record || isComposite(context.catalog, source);
  if (!isUntyped(value) && path != CastPath::Kind::Binary && (path != CastPath::Kind::Text || isRow))
    return nullptr;
  return source == type ? value : explicitCast(context, value, type);
}

ExprPtr fieldOf(Context& context, const ExprPtr& composite, const kernel::Field& field, size_t position) {
  const ir::Type& type = field.type;
  if (const Values* parts = partsOf(context, composite)) {
    return relabel(context, resolveUnknown(context, parts->at(position)), type.oid, type.typmod,
                   {Derivation::Strength::Implicit, type.collation.oid});
  }
  const std::string selector = "." + ir::quoteName(field.name);
  return ir::makeExpression(
      type, ir::Call{.name = "field",
                     .arguments = {composite, ir::int4Constant(static_cast<int32_t>(position))},
                     .sql = {"", selector},
                     .spelling = selector});
}

ExprPtr findField(Context& context, const ExprPtr& composite, const std::string& name) {
  const std::vector<kernel::Field> fields = describeFields(context, composite);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].name == name) return fieldOf(context, composite, fields[i], i);
  }
  const Values* parts = fields.empty() ? fieldsOf(context, composite) : nullptr;
  for (size_t i = 0; parts && i < parts->size(); ++i) {
    if (name == "f" + std::to_string(i + 1)) return resolveUnknown(context, (*parts)[i]);
  }
  return nullptr;
}

}  // namespace

ExprPtr applyFunction(Context& context, const QualifiedName& name, const Arguments& arguments, Scope* scope) {
  const At at(context, name.span);
  const CallForm form = formOf(context, arguments);
  const std::vector<Reading> best = bestReadings(context.catalog, name, form);
  const bool isExact = best.size() == 1 && best.front().declared == form.types;
  if (!isExact && form.types.size() == 1 && form.names.empty()) {
    const ExprPtr& value = arguments.values.front();
    if (ExprPtr cast = asCast(context, name, value)) return cast;
    if (ExprPtr field =
            best.empty() && name.schema.empty() ? findField(context, value, name.name) : nullptr) {
      return field;
    }
  }
  const Reading& reading = onlyReading(context, best, name, form);
  requirePlain(context, *reading.function, name, form);
  return call(context, reading, arguments, scope);
}

ResolvedCall resolveFunction(Context& context, const QualifiedName& name, const Values& arguments) {
  const At at(context, name.span);
  const CallForm form = formOf(context, {arguments});
  const std::vector<Reading> best = bestReadings(context.catalog, name, form);
  const Reading& reading = onlyReading(context, best, name, form);
  admitFunction(context, *reading.function, form.types);
  return withCollation(context, pass(context, reading, arguments));
}

ResolvedCall withCollation(Context& context, ResolvedCall call) {
  const Derivation derivation = combinedDerivation(context, call.arguments);
  for (ExprPtr& argument : call.arguments) argument = underCollation(context, argument, derivation);
  if (!ir::isAnonymous(call.result))
    call.result = derive(context, ir::Constant{}, call.result.oid, -1, derivation)->type;
  return call;
}

ExprPtr placeholder(const ir::Type& type) {
  return ir::makeExpression(type, ir::Raise{"0A000", "a stream cannot compute this"});
}

ExprPtr selectField(Context& context, const ExprPtr& composite, const std::string& field) {
  if (ExprPtr found = findField(context, composite, field)) return found;
  const QualifiedName name{"", field, context.span};
  const CallForm form{{composite->type.oid}};
  if (!bestReadings(context.catalog, name, form).empty()) {
    return applyFunction(context, name, {{composite}});
  }
  if (ExprPtr cast = asCast(context, name, composite)) return cast;
  if (composite->type.oid == oid::Record) {
    context.refuse("42703", fmt::format("could not identify column \"{}\" in record data type", field));
  }
  const std::string type = context.typeName(composite);
  if (isComposite(context.catalog, composite->type.oid)) {
    context.refuse("42703", fmt::format("column \"{}\" not found in data type {}", field, type));
  }
  context.refuse("42809", fmt::format("column notation .{} applied to type {}, which is not a composite type",
                                      field, type));
}

std::vector<kernel::Field> describeFields(Context& context, const ExprPtr& composite) {
  if (composite->type.family == kernel::Family::Composite) return *composite->type.fields;
  if (composite->type.base == oid::Record) return context.notes[composite].outputs;
  std::vector<kernel::Field> fields;
  for (const ir::Attribute& field : context.catalog.typeInfo(composite->type.base).fields)
    fields.push_back({field.name, context.catalog.type(field)});
  return fields;
}

Values allFields(Context& context, const ExprPtr& composite) {
  if (const Values* fields = fieldsOf(context, composite)) return *fields;
  const std::vector<kernel::Field> described = describeFields(context, composite);
  if (described.empty() && composite->type.oid == oid::Record)
    context.refuse("0A000", "a stream cannot expand a record whose fields are unknown",
                   "select its fields themselves");
  if (described.empty() && !isComposite(context.catalog, composite->type.oid))
    context.refuse("42809", "type " + context.typeName(composite) + " is not composite");
  Values fields;
  for (const kernel::Field& field : described)
    fields.push_back(fieldOf(context, composite, field, fields.size()));
  return fields;
}

}  // namespace domino::frontend::expression
