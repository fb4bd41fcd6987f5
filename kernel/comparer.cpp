#include "kernel/comparer.h"

#include "kernel/container/array.h"
#include "kernel/container/json.h"
#include "kernel/number/floats.h"
#include "kernel/number/numeric.h"
#include "kernel/resources.h"
#include "kernel/row.h"
#include "kernel/text/utf8.h"
#include "kernel/time/calendar.h"
#include "kernel/wire.h"

namespace domino::kernel {

namespace {

/// An array's collation is that of its elements.
Type elementOf(const Type& array) {
  Type element = *array.element;
  if (array.collation.provider != Collation::Provider::None) element.collation = array.collation;
  return element;
}

bool hasReadableElements(const Type& array) {
  return !array.textual && array.element && !array.element->textual;
}

template <typename Value>
int threeWay(Value a, Value b) {
  return (a > b) - (a < b);
}

int compareScalars(Rep rep, Datum a, Datum b) {
  switch (rep) {
    case Rep::Bool:
      return threeWay(a.boolean, b.boolean);
    case Rep::Int16:
      return threeWay(a.int16, b.int16);
    case Rep::Int32:
      return threeWay(a.int32, b.int32);
    case Rep::Int64:
      return threeWay(a.int64, b.int64);
    case Rep::Float32:
      return floats::compare(a.float32, b.float32);
    case Rep::Float64:
      return floats::compare(a.float64, b.float64);
    case Rep::Interval:
      return threeWay(time::span(a.interval), time::span(b.interval));
    case Rep::Numeric:
      return numeric::compare(a.numeric, b.numeric);
    case Rep::Bytes:
      break;
  }
  return a.bytes.view().compare(b.bytes.view());
}

Datum scalarKey(Arena& arena, Rep rep, Datum value) {
  if (rep == Rep::Float32) value.float32 = floats::normalize(value.float32);
  if (rep == Rep::Float64) value.float64 = floats::normalize(value.float64);
  if (rep == Rep::Numeric) value.numeric = numeric::normalize(arena, value.numeric);
  if (rep == Rep::Interval) {
    const __int128 span = time::span(value.interval);
    value.interval = {static_cast<int64_t>(span), static_cast<int32_t>(span >> 64), 0};
  }
  return value;
}

int compareShapes(const ArrayReader& a, const ArrayReader& b) {
  int order = threeWay(a.cardinality(), b.cardinality());
  if (order == 0) order = threeWay(a.dimensions(), b.dimensions());
  for (int i = 0; order == 0 && i < a.dimensions(); ++i) order = threeWay(a.length(i), b.length(i));
  for (int i = 0; order == 0 && i < a.dimensions(); ++i) order = threeWay(a.lowerBound(i), b.lowerBound(i));
  return order;
}

}  // namespace

bool hasEquality(const Type& type) {
  switch (type.family) {
    case Family::Text:
    case Family::Bpchar:
      return type.collation.deterministic || text::Collator::open(type.collation);
    case Family::Citext:
      // citext lowers by the database's default collation, which only a type that has it can tell us.
      return text::isDefault(type.collation) && text::CaseMapper::open(type.collation);
    case Family::Array:
      return hasReadableElements(type) && hasEquality(elementOf(type));
    default:
      return type.family != Family::Opaque;
  }
}

bool hasOrder(const Type& type) {
  switch (type.family) {
    case Family::Text:
    case Family::Bpchar:
    case Family::Citext:
    case Family::Jsonb:
      return hasEquality(type) && text::Collator::open(type.collation);
    case Family::Array:
      return hasReadableElements(type) && hasOrder(elementOf(type));
    default:
      return type.family != Family::Bytewise && type.family != Family::Opaque;
  }
}

bool hasOrderWithDelegate(const Type& type) {
  return hasEquality(type) && hasOrder(withPlainCollation(type));
}

Type withPlainCollation(Type type) {
  if (type.collation.provider != Collation::Provider::None)
    type.collation = {.oid = type.collation.oid, .provider = Collation::Provider::C};
  return type;
}

bool isItsOwnKey(const Type& type) {
  switch (type.family) {
    case Family::Scalar:
      return type.rep() <= Rep::Int64;
    case Family::Text:
      return type.collation.deterministic;
    default:
      return type.family == Family::Binary || type.family == Family::Enum || type.family == Family::Bytewise;
  }
}

struct Comparer::Rules {
  /// The part or form of a text that its collation is applied to.
  std::string_view significant(Arena& arena, Datum value) const {
    if (family == Family::Bpchar) return text::withoutPadding(value.bytes.view());
    return family == Family::Citext ? caseMapper->lower(arena, value.bytes.view()) : value.bytes.view();
  }

  Datum read(std::string_view wire) const { return fromWire(element->rules_->rep, wire); }

  int compareArrays(Context& context, ArrayReader a, ArrayReader b) const {
    while (!a.atEnd() && !b.atEnd()) {
      const ArrayReader::Element left = a.next();
      const ArrayReader::Element right = b.next();
      const int order =
          left && right ? element->compare(context, read(*left), read(*right)) : threeWay(!left, !right);
      if (order != 0) return order;
    }
    return compareShapes(a, b);
  }

  bool equalArrays(Context& context, ArrayReader a, ArrayReader b) const {
    if (a.shape() != b.shape()) return false;
    while (!a.atEnd()) {
      const ArrayReader::Element left = a.next();
      const ArrayReader::Element right = b.next();
      if (left == right) continue;
      if (!left || !right) return false;
      if (!element->equal(context, read(*left), read(*right))) return false;
    }
    return true;
  }

  std::string_view arrayKey(Context& context, ArrayReader array) {
    scratch.assign(1, static_cast<char>(array.dimensions())).append(array.shape());
    while (!array.atEnd()) {
      if (const ArrayReader::Element wire = array.next()) {
        appendValue(scratch, element->rules_->rep, element->key(context, read(*wire)));
      } else {
        appendNull(scratch);
      }
    }
    return context.arena.copy(scratch);
  }

  Family family;
  Rep rep;
  bool deterministic;
  const text::Collator* collator = nullptr;
  const text::CaseMapper* caseMapper = nullptr;
  EnumOrder* enumOrder = nullptr;
  std::unique_ptr<Comparer> element;
  std::string scratch;
};

Comparer::Comparer(Environment& environment, const Type& type)
    : rules_(std::make_unique<Rules>(Rules{type.family, type.rep(), type.collation.deterministic})) {
  Environment::Resources& resources = environment.resources();
  rules_->collator = resources.collator(type.collation);
  if (type.family == Family::Citext) rules_->caseMapper = resources.caseMapper(type.collation);
  if (type.family == Family::Enum) rules_->enumOrder = &resources.enumOrders[type.base];
  if (type.element) rules_->element = std::make_unique<Comparer>(environment, elementOf(type));
}

Comparer::Comparer(Comparer&&) noexcept = default;
Comparer::~Comparer() = default;

int Comparer::compare(Context& context, Datum a, Datum b) const {
  switch (rules_->family) {
    case Family::Text:
    case Family::Bpchar:
    case Family::Citext:
      return rules_->collator->compare(rules_->significant(context.arena, a),
                                       rules_->significant(context.arena, b));
    case Family::Enum:
      return rules_->enumOrder->compare(a.bytes.view(), b.bytes.view());
    case Family::Jsonb:
      return compareJson(context.arena, *rules_->collator, Json::of(a.bytes), Json::of(b.bytes));
    case Family::Array:
      return rules_->compareArrays(context, ArrayReader(a.bytes), ArrayReader(b.bytes));
    default:
      return compareScalars(rules_->rep, a, b);
  }
}

bool Comparer::equal(Context& context, Datum a, Datum b) const {
  switch (rules_->family) {
    case Family::Text:
    case Family::Bpchar:
    case Family::Citext:
      if (!rules_->deterministic) return compare(context, a, b) == 0;
      return rules_->significant(context.arena, a) == rules_->significant(context.arena, b);
    case Family::Jsonb:
      return jsonKey(context.arena, Json::of(a.bytes)) == jsonKey(context.arena, Json::of(b.bytes));
    case Family::Array:
      return rules_->equalArrays(context, ArrayReader(a.bytes), ArrayReader(b.bytes));
    default:
      return compareScalars(rules_->rep, a, b) == 0;
  }
}

Datum Comparer::key(Context& context, Datum value) const {
  switch (rules_->family) {
    case Family::Text:
    case Family::Bpchar:
    case Family::Citext: {
      const std::string_view text = rules_->significant(context.arena, value);
      return {.bytes = Bytes::of(rules_->deterministic ? text : rules_->collator->key(context.arena, text))};
    }
    case Family::Jsonb:
      return {.bytes = Bytes::of(jsonKey(context.arena, Json::of(value.bytes)))};
    case Family::Array:
      return {.bytes = Bytes::of(rules_->arrayKey(context, ArrayReader(value.bytes)))};
    default:
      return scalarKey(context.arena, rules_->rep, value);
  }
}

}  // namespace domino::kernel
