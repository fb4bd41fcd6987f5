#include "frontend/expression/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/expression/casts.h"
#include "frontend/expression/collations.h"
#include "frontend/expression/mutability.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/overloads.h"
#include "frontend/expression/polymorphism.h"
#include "frontend/expression/type_names.h"
#include "frontend/expression/type_rules.h"
#include "frontend/suggest.h"
#include "ir/build.h"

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
    if (name.empty() && !seen.empty())
      context.refuse("42601", "positional argument cannot follow named argument");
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
  admitFunction(context, function, given);
  if (function.hasMutableDefault && written.size() < function.arguments.size()) {
    refuseMutable(context, "the default argument of " + function.name + "()");
  }
  const Instance instance = instantiate(context, reading.declared, function.result, given);
  std::multimap<size_t, ExprPtr> byPosition;
  for (size_t i = 0; i < written.size(); ++i) {
    byPosition.emplace(reading.positions[i], implicitCast(context, written[i], instance.arguments[i]));
  }
  Values arguments;
  for (const auto& [position, value] : byPosition) arguments.push_back(value);
  if (reading.gathers && function.variadic != oid::Any) {
    const Values rest(arguments.begin() + std::ssize(function.arguments) - 1, arguments.end());
    arguments.resize(function.arguments.size());
    arguments.back() = makeArray(context, rest, arrayOf(context, rest.front()->type.oid));
  }
  return {&function, std::move(arguments), context.catalog.type(instance.result)};
}

void requirePlain(Context& context, const ir::FunctionInfo& function, const QualifiedName& name,
                  const CallForm& form) {
  if (function.kind == Kind::Procedure)
    context.refuse("42809", describe(context, name, form) + " is a procedure");
  if (function.kind == Kind::Window) {
    context.refuse("42809", "window function " + written(name) + " requires an OVER clause");
  }
  if (function.kind == Kind::Aggregate) context.refuse("42803", "aggregate functions are not allowed here");
  if (function.returnsSet) {
    context.refuse("0A000",
                   "a stream cannot use the set-returning function " + written(name) + "() in an expression",
                   "call it in FROM");
  }
}

ExprPtr call(Context& context, const Reading& reading, const Arguments& arguments) {
  const ir::FunctionInfo& function = *reading.function;
  const bool spreads = arguments.variadic && function.variadic == oid::Any;
  if (spreads && !elementOf(context.catalog, arguments.values.back()->type.oid)) {
    context.refuse("42804", "VARIADIC argument must be an array");
  }
  const ResolvedCall resolved = pass(context, reading, arguments.values);
  const size_t count = resolved.arguments.size();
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
  return makeCall(context, std::move(call), resolved.result.oid, -1, function.oid < ir::kFirstUserOid);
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

ExprPtr fieldOf(Context& context, const ExprPtr& composite, const ir::Attribute& field) {
  const Derivation derivation{Derivation::Strength::Implicit, field.collation};
  if (const Values* parts = partsOf(context, composite)) {
    const ir::Attribute* first = context.catalog.typeInfo(composite->type.base).fields.data();
    return relabel(context, parts->at(&field - first), field.type, field.typmod, derivation);
  }
  const std::string selector = "." + ir::quoteName(field.name);
  return derive(context, ir::Call{.arguments = {composite}, .sql = {"", selector}, .spelling = selector},
                field.type, field.typmod, derivation);
}

ExprPtr findField(Context& context, const ExprPtr& composite, const std::string& name) {
  if (const Values* fields = fieldsOf(context, composite)) {
    for (size_t i = 0; i < fields->size(); ++i) {
      if (name == "f" + std::to_string(i + 1)) return resolveUnknown(context, (*fields)[i]);
    }
  }
  for (const ir::Attribute& field : context.catalog.typeInfo(composite->type.base).fields) {
    if (field.name == name) return fieldOf(context, composite, field);
  }
  return nullptr;
}

}  // namespace

ExprPtr applyFunction(Context& context, const QualifiedName& name, const Arguments& arguments) {
  const At at(context, name.span);
  const CallForm form = formOf(context, arguments);
  const std::vector<Reading> best =
      bestReadings(context.catalog, readingsOf(context.catalog, name, form), form.types);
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
  return call(context, reading, arguments);
}

ResolvedCall resolveFunction(Context& context, const QualifiedName& name, const Values& arguments) {
  const At at(context, name.span);
  const CallForm form = formOf(context, {arguments});
  const std::vector<Reading> best =
      bestReadings(context.catalog, readingsOf(context.catalog, name, form), form.types);
  ResolvedCall resolved = pass(context, onlyReading(context, best, name, form), arguments);
  const Derivation derivation = combinedDerivation(context, resolved.arguments);
  for (ExprPtr& argument : resolved.arguments) argument = underCollation(context, argument, derivation);
  resolved.result = derive(context, ir::Constant{}, resolved.result.oid, -1, derivation)->type;
  return resolved;
}

ExprPtr selectField(Context& context, const ExprPtr& composite, const std::string& field) {
  if (ExprPtr found = findField(context, composite, field)) return found;
  const QualifiedName name{"", field, context.span};
  const CallForm form{{composite->type.oid}};
  if (!bestReadings(context.catalog, readingsOf(context.catalog, name, form), form.types).empty()) {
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

Values allFields(Context& context, const ExprPtr& composite) {
  if (const Values* fields = fieldsOf(context, composite)) return *fields;
  if (!isComposite(context.catalog, composite->type.oid)) {
    context.refuse("42809", "type " + context.typeName(composite) + " is not composite");
  }
  Values fields;
  for (const ir::Attribute& field : context.catalog.typeInfo(composite->type.base).fields) {
    fields.push_back(fieldOf(context, composite, field));
  }
  return fields;
}

}  // namespace domino::frontend::expression
