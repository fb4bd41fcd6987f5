#include "frontend/expression/collations.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/records.h"
#include "ir/walk.h"

namespace domino::frontend::expression {
namespace {

using Strength = Derivation::Strength;

constexpr const char* kChooseCollation = "choose one with COLLATE";

std::string displayName(Context& context, Oid collation) {
  const std::string& qualified = context.catalog.collation(collation).name;
  const std::string name = qualified.substr(qualified.find('.') + 1);
  return name.front() == '"' ? name : '"' + name + '"';
}

[[noreturn]] void refuseMismatch(Context& context, const std::string& strength, Oid first, Oid second) {
  context.refuse("42P21",
                 "collation mismatch between " + strength + " collations " + displayName(context, first) +
                     " and " + displayName(context, second),
                 kChooseCollation);
}

bool ignoresCollation(const ir::Call& call) {
  constexpr std::string_view kPrefixes[] = {"json", "to_json", "quote_", "concat", "num_n", "array_to_"};
  constexpr std::string_view kNames[] = {"textcat",
                                         "textanycat",
                                         "anytextcat",
                                         "format",
                                         "length",
                                         "char_length",
                                         "character_length",
                                         "octet_length",
                                         "bit_length",
                                         "md5",
                                         "ascii",
                                         "substr",
                                         "left",
                                         "right",
                                         "lpad",
                                         "rpad",
                                         "btrim",
                                         "ltrim",
                                         "rtrim",
                                         "translate",
                                         "repeat",
                                         "reverse",
                                         "overlay",
                                         "array_cat",
                                         "array_append",
                                         "array_prepend",
                                         "cardinality",
                                         "array_length"};
  constexpr std::string_view kSyntax[] = {"::", "ARRAY", "[]"};
  if (call.name == "substring") return call.signature.at(1) == oid::Int4;
  return std::ranges::count(kSyntax, call.spelling) > 0 || std::ranges::count(kNames, call.name) > 0 ||
         std::ranges::any_of(kPrefixes,
                             [&](std::string_view prefix) { return call.name.starts_with(prefix); });
}

std::string purposeOf(const ir::Call& call) {
  const auto has = [&](std::string_view part) { return call.name.find(part) != std::string::npos; };
  if (call.name == "lower" || call.name == "upper" || call.name == "initcap")
    return call.name + "() function";
  if (has("regex")) return "regular expression";
  if (has("iclike") || has("icnlike")) return "ILIKE";
  return has("like") ? "LIKE" : "string comparison";
}

}  // namespace

bool isCollatable(Context& context, Oid type) {
  return context.catalog.typeInfo(type).collation != 0;
}

Derivation derivationOf(Context& context, const ExprPtr& value) {
  const auto noted = context.notes.find(value);
  if (noted != context.notes.end() && noted->second.derivation) return *noted->second.derivation;
  const Oid collation = value->type.collation.oid;
  return {collation ? Strength::Implicit : Strength::None, collation};
}

Derivation combinedDerivation(Context& context, const Values& values) {
  Derivation all;
  for (const ExprPtr& value : values) {
    const Derivation next = derivationOf(context, value);
    if (next.strength > all.strength) all = next;
    if (next.strength != all.strength || next.collation == all.collation) continue;
    if (all.strength == Strength::Explicit)
      refuseMismatch(context, "explicit", all.collation, next.collation);
    if (all.strength != Strength::Implicit || next.collation == ir::kDefaultCollation) continue;
    all = all.collation == ir::kDefaultCollation
              ? next
              : Derivation{Strength::Conflict, all.collation, next.collation};
  }
  return all;
}

ir::Type withShapeOf(ir::Type type, const Values& operands) {
  if (!ir::isAnonymous(type)) return type;
  std::optional<ir::Type> shape;
  for (const ExprPtr& operand : operands) {
    if (!ir::isAnonymous(operand->type) || (ir::isShapeless(operand->type) && ir::isNullConstant(*operand)))
      continue;
    const ir::Type& record = operand->type.element ? *operand->type.element : operand->type;
    if (ir::isShapeless(record) || (shape && shape->name != record.name)) return ir::withoutShape(type);
    shape = record;
  }
  if (!shape) return type;
  return type.element ? ir::arrayOfRecords(*shape) : *shape;
}

ExprPtr derive(Context& context, Node node, Oid type, int32_t typmod, Derivation inputs) {
  if (type != oid::Unknown && !isCollatable(context, type)) inputs = {};
  ir::Type described = context.catalog.type(type, typmod, inputs.collation);
  if (inputs.strength == Strength::Conflict) described.collation = {};
  if (ir::isAnonymous(described)) described = withShapeOf(described, ir::children({described, node}));
  ExprPtr value = ir::makeExpression(std::move(described), std::move(node));
  if (inputs.strength > Strength::Implicit) context.notes[value].derivation = inputs;
  return value;
}

ExprPtr relabel(Context& context, const ExprPtr& value, Oid type, int32_t typmod, Derivation derivation) {
  if (ir::isAnonymous(value->type) && value->type.oid == type) return value;
  const bool copies = isConstant(value) || std::holds_alternative<ir::Relabel>(value->node);
  return derive(context, copies ? value->node : ir::Relabel{value}, type, typmod, derivation);
}

ExprPtr relabel(Context& context, const ExprPtr& value, Oid type, int32_t typmod) {
  if (value->type.oid == type && value->type.typmod == typmod) return value;
  return relabel(context, value, type, typmod, derivationOf(context, value));
}

ExprPtr underCollation(Context& context, const ExprPtr& value, Derivation derivation) {
  const bool hasIt =
      derivation.strength != Strength::Conflict && value->type.collation.oid == derivation.collation;
  if (hasIt || !isCollatable(context, value->type.oid)) return value;
  return relabel(context, value, value->type.oid, value->type.typmod, derivation);
}

void requireCollation(Context& context, const ExprPtr& value) {
  if (value->type.collation.oid || !isCollatable(context, value->type.oid)) return;
  const Derivation derivation = derivationOf(context, value);
  if (derivation.rival) refuseMismatch(context, "implicit", derivation.collation, derivation.rival);
  context.refuse("42P22", "could not determine which collation to use for string comparison",
                 kChooseCollation);
}

void requireCollation(Context& context, const ir::Call& call, Derivation derivation) {
  if (derivation.strength == Strength::Implicit || derivation.strength == Strength::Explicit) return;
  const auto takesOne = [&](const ExprPtr& argument) { return isCollatable(context, argument->type.oid); };
  if (std::ranges::none_of(call.arguments, takesOne) || ignoresCollation(call)) return;
  context.refuse("42P22", "could not determine which collation to use for " + purposeOf(call),
                 kChooseCollation);
}

}  // namespace domino::frontend::expression
