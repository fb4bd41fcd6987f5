// What a Comparer decides: comparisons of text, enums, jsonb and arrays, GREATEST and LEAST, and searches in
// arrays.
#include <unordered_set>

#include "ir/functions/areas.h"
#include "ir/functions/entry.h"
#include "kernel/comparer.h"
#include "kernel/container/elements.h"
#include "kernel/row.h"

namespace domino::ir::functions {

namespace {

using namespace kernel::oid;
using kernel::CallShape;
using kernel::Elements;
using kernel::Family;
using kernel::Settings;
using std::string_view;

/// The type as which a call compares its arguments.
using Compared = Type (*)(const CallShape&);

Type underCollation(Type type, const CallShape& shape) {
  // jsonb follows the database's collation, which its type carries, whatever the call's is.
  if (type.family == Family::Array && type.element && type.element->family == Family::Jsonb) return type;
  if (type.family == Family::Jsonb || type.collation.provider == Collation::Provider::None) return type;
  type.collation = shape.collation;
  // The server refuses to compare text whose collation it cannot determine.
  if (shape.collation.provider == Collation::Provider::None) type.family = Family::Opaque;
  return type;
}

Type firstArgument(const CallShape& shape) {
  return underCollation(shape.arguments[0], shape);
}

template <Family As>
Type textOf(const CallShape& shape) {
  Type type = kernel::builtinType(Text);
  type.family = As;
  return underCollation(type, shape);
}

/// The elements of the second argument.
Type searchedElement(const CallShape& shape) {
  const Type& array = shape.arguments[1];
  if (array.family != Family::Array || array.textual || array.element->textual) return {};
  return underCollation(*array.element, shape);
}

struct Comparing : kernel::Prepared {
  Comparing(kernel::Environment& environment, const Type& type)
      : comparer(environment, type), rep(type.rep()) {}

  kernel::Comparer comparer;
  kernel::Rep rep;
};

/// A plan is made without a delegate, so that the server gets such calls in batches. One that runs has it.
Type asCompared(const Type& type, const Settings& settings) {
  return settings.delegate ? kernel::withPlainCollation(type) : type;
}

template <Compared TypeOf>
bool knowsEquality(const CallShape& shape, const Settings& settings) {
  return kernel::hasEquality(asCompared(TypeOf(shape), settings));
}

template <Compared TypeOf>
bool knowsOrder(const CallShape& shape, const Settings& settings) {
  return kernel::hasOrder(asCompared(TypeOf(shape), settings));
}

template <Compared TypeOf>
std::unique_ptr<const kernel::Prepared> prepareComparing(const CallShape& shape,
                                                         kernel::Environment& environment) {
  return std::make_unique<Comparing>(environment, TypeOf(shape));
}

template <bool Wanted>
bool equal(Context& context, const Comparing& comparing, Datum a, Datum b) {
  return comparing.comparer.equal(context, a, b) == Wanted;
}

int32_t compare(Context& context, const Comparing& comparing, Datum a, Datum b) {
  return comparing.comparer.compare(context, a, b);
}

int32_t compareBytes(string_view a, string_view b) {
  return a.compare(b);
}

/// As addComparisons, but = and <> do not need the order. `orderPattern` names the other four.
template <Compared TypeOf>
void addOperators(Table& table, string_view pattern, Signature signature, string_view orderPattern = "") {
  constexpr string_view kOperators[] = {"eq", "ne", "lt", "le", "gt", "ge"};
  auto kernels = comparisons<&compare>.kernels;
  kernels[0] = &thunk::Of<&equal<true>>::kernel;
  kernels[1] = &thunk::Of<&equal<false>>::kernel;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const bool isOrder = i >= 2;
    std::string name(isOrder && !orderPattern.empty() ? orderPattern : pattern);
    name.replace(name.find('%'), 1, kOperators[i]);
    table.add({raw(name, signature, Bool, kernels[i])
                   .infallible()
                   .accepts(isOrder ? knowsOrder<TypeOf> : knowsEquality<TypeOf>)
                   .prepare(prepareComparing<TypeOf>)});
  }
}

/// Of equal values, the first wins.
template <int Direction>
Status extreme(Context& context, const Site& site, const Datum* arguments, const bool* nulls, Datum& result) {
  const kernel::Comparer& comparer = static_cast<const Comparing&>(*site.prepared).comparer;
  const Datum* best = nullptr;
  for (size_t i = 0; i < site.shape.arguments.size(); ++i) {
    if (nulls[i]) continue;
    if (!best || Direction * comparer.compare(context, arguments[i], *best) > 0) best = &arguments[i];
  }
  if (!best) return Status::Null;
  result = *best;
  return Status::Ok;
}

/// Absent if the value is not there, but a NULL is.
std::optional<bool> search(Context& context, const Comparing& comparing, Datum array, Datum value) {
  std::optional<bool> outcome = false;
  Datum element;
  for (Elements elements = Elements::ofArray(array.bytes, comparing.rep); elements.advance();) {
    if (!elements.read(context.arena, element)) {
      outcome.reset();
    } else if (comparing.comparer.equal(context, value, element)) {
      return true;
    }
  }
  return outcome;
}

/// The keys of a constant array's elements.
struct Membership : Comparing {
  using Comparing::Comparing;

  const std::string& encode(Context& context, Datum value) const {
    encoded.clear();
    kernel::appendValue(encoded, rep, comparer.key(context, value));
    return encoded;
  }

  std::optional<bool> search(Context& context, Datum value) const {
    if (keys.contains(encode(context, value))) return true;
    return hasNull ? std::nullopt : std::optional(false);
  }

  std::unordered_set<std::string> keys;
  bool hasNull = false;
  mutable std::string encoded;
};

std::unique_ptr<const kernel::Prepared> prepareMembership(const CallShape& shape,
                                                          kernel::Environment& environment) {
  auto membership = std::make_unique<Membership>(environment, searchedElement(shape));
  if (!shape.constants[1]) return membership;
  Context context;
  Datum element;
  Elements elements = Elements::ofArray(kernel::Bytes::of(*shape.constants[1]), membership->rep);
  while (elements.advance()) {
    if (elements.read(context.arena, element)) {
      membership->keys.insert(membership->encode(context, element));
    } else {
      membership->hasNull = true;
    }
  }
  return membership;
}

bool searchesOwnType(const CallShape& shape, const Settings& settings) {
  const Type element = searchedElement(shape);
  const Type& value = shape.arguments[0];
  const bool alike =
      value.base == element.base || (value.family == Family::Text && element.family == Family::Text);
  return alike && kernel::hasEquality(asCompared(element, settings));
}

Status equalsAny(Context& context, const Site& site, const Datum* arguments, const bool* nulls,
                 Datum& result) {
  const auto& membership = static_cast<const Membership&>(*site.prepared);
  result.boolean = false;
  if (nulls[1]) return Status::Null;
  if (nulls[0]) return kernel::ArrayReader(arguments[1].bytes).atEnd() ? Status::Ok : Status::Null;
  const std::optional<bool> found = site.shape.constants[1]
                                        ? membership.search(context, arguments[0])
                                        : search(context, membership, arguments[1], arguments[0]);
  result.boolean = found.value_or(false);
  return found ? Status::Ok : Status::Null;
}

/// Whether some element of `wanted` is in `array`, or with `Present` false, whether some is not.
template <bool Present>
bool anyElement(Context& context, const Comparing& comparing, Datum array, Datum wanted) {
  Datum element;
  for (Elements elements = Elements::ofArray(wanted.bytes, comparing.rep); elements.advance();) {
    const bool found =
        elements.read(context.arena, element) && search(context, comparing, array, element).value_or(false);
    if (found == Present) return true;
  }
  return false;
}

bool contains(Context& context, const Comparing& comparing, Datum array, Datum wanted) {
  return !anyElement<false>(context, comparing, array, wanted);
}

bool containedIn(Context& context, const Comparing& comparing, Datum wanted, Datum array) {
  return contains(context, comparing, array, wanted);
}

template <auto F>
Entry setOperator(string_view name, Signature signature) {
  return strict<F>(name, signature, Bool)
      .accepts(knowsEquality<searchedElement>)
      .prepare(prepareComparing<searchedElement>);
}

template <int Direction>
Entry extremeOf(string_view name) {
  return raw(name, {}, AnyElement, extreme<Direction>)
      .nonStrict()
      .infallible()
      .accepts(knowsOrder<firstArgument>)
      .prepare(prepareComparing<firstArgument>);
}

}  // namespace

void addOrderingFunctions(Table& table) {
  addOperators<textOf<Family::Text>>(table, "text%", {Text, Text}, "text_%");
  addOperators<textOf<Family::Text>>(table, "name%", {Name, Name});
  addOperators<textOf<Family::Text>>(table, "name%text", {Name, Text});
  addOperators<textOf<Family::Text>>(table, "text%name", {Text, Name});
  addOperators<textOf<Family::Bpchar>>(table, "bpchar%", {Bpchar, Bpchar});
  addOperators<textOf<Family::Citext>>(table, "citext.citext_%", {});
  addOperators<firstArgument>(table, "enum_%", {AnyEnum, AnyEnum});
  addOperators<firstArgument>(table, "jsonb_%", {Jsonb, Jsonb});
  addOperators<firstArgument>(table, "array_%", {AnyArray, AnyArray});
  addComparisons(table, "bytea%", {Bytea, Bytea}, comparisons<&compareBytes>);
  addComparisons(table, "uuid_%", {Uuid, Uuid}, comparisons<&compareBytes>);
  addComparisons(table, "oid%", {ObjectId, ObjectId}, comparisons<&compareBytes>);
  addComparisons(table, "char%", {Char, Char}, comparisons<&compareBytes>);
  table.add({
      extremeOf<1>("greatest"),
      extremeOf<-1>("least"),
      raw("= any", {}, Bool, equalsAny)
          .nonStrict()
          .infallible()
          .accepts(searchesOwnType)
          .prepare(prepareMembership),
      setOperator<&contains>("arraycontains", {AnyArray, AnyArray}),
      setOperator<&containedIn>("arraycontained", {AnyArray, AnyArray}),
      setOperator<&anyElement<true>>("arrayoverlap", {AnyArray, AnyArray}),
  });
}

}  // namespace domino::ir::functions
