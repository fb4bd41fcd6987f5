#include "kernel/comparer.h"

#include <algorithm>
#include <vector>

#include "kernel/container/array.h"
#include "kernel/container/json.h"
#include "kernel/container/range.h"
#include "kernel/container/record.h"
#include "kernel/number/floats.h"
#include "kernel/number/integers.h"
#include "kernel/number/numeric.h"
#include "kernel/orders.h"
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

bool allFields(const Type& type, bool (*test)(const Type&)) {
  return std::ranges::all_of(*type.fields, test, &Field::type);
}

bool hasReadableElements(const Type& array) {
  return !array.textual && array.element && !array.element->textual;
}

int compareScalars(Rep rep, Datum a, Datum b) {
  switch (rep) {
    case Rep::Bool:
      return integers::compare(a.boolean, b.boolean);
    case Rep::Int16:
      return integers::compare(a.int16, b.int16);
    case Rep::Int32:
      return integers::compare(a.int32, b.int32);
    case Rep::Int64:
      return integers::compare(a.int64, b.int64);
    case Rep::Float32:
      return floats::compare(a.float32, b.float32);
    case Rep::Float64:
      return floats::compare(a.float64, b.float64);
    case Rep::Interval:
      return integers::compare(time::span(a.interval), time::span(b.interval));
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
  int order = integers::compare(a.cardinality(), b.cardinality());
  if (order == 0) order = integers::compare(a.dimensions(), b.dimensions());
  for (int i = 0; order == 0 && i < a.dimensions(); ++i) order = integers::compare(a.length(i), b.length(i));
  for (int i = 0; order == 0 && i < a.dimensions(); ++i)
    order = integers::compare(a.lowerBound(i), b.lowerBound(i));
  return order;
}

}  // namespace

bool hasEquality(const Type& type) {
  if (type.fields) return allFields(type, hasEquality);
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
  if (type.fields) return allFields(type, hasOrder);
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
  if (type.element) type.element = std::make_shared<const Type>(withPlainCollation(*type.element));
  if (!type.fields) return type;
  std::vector<Field> fields = *type.fields;
  for (Field& field : fields) field.type = withPlainCollation(field.type);
  type.fields = std::make_shared<const std::vector<Field>>(std::move(fields));
  return type;
}

bool isItsOwnKey(const Type& type) {
  switch (type.family) {
    case Family::Scalar:
      return type.rep() <= Rep::Int64;
    case Family::Text:
      return type.collation.deterministic;
    case Family::Range:
    case Family::Multirange:
      return allFields(type, isItsOwnKey);
    case Family::Binary:
    case Family::Enum:
    case Family::Bytewise:
    case Family::Inet:
    case Family::Ltree:
    case Family::Tsvector:
      return true;
    default:
      return false;
  }
}

struct Comparer::Rules {
  using Wire = std::optional<std::string_view>;

  /// The part or form of a text that its collation is applied to.
  std::string_view significant(Arena& arena, Datum value) const {
    if (family == Family::Bpchar) return text::withoutPadding(value.bytes.view());
    return family == Family::Citext ? caseMapper->lower(arena, value.bytes.view()) : value.bytes.view();
  }

  Datum read(std::string_view wire) const { return fromWire(element->rules_->rep, wire); }

  int compareArrays(Context& context, ArrayReader a, ArrayReader b) const {
    while (!a.atEnd() && !b.atEnd()) {
      if (const int order = compareParts(context, *element, a.next(), b.next())) return order;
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
    while (!array.atEnd()) appendKey(context, *element, array.next());
    return context.arena.copy(scratch);
  }

  /// NULL comes last.
  static int compareParts(Context& context, const Comparer& part, Wire a, Wire b) {
    if (!a || !b) return integers::compare(!a, !b);
    return part.compare(context, fromWire(part.rules_->rep, *a), fromWire(part.rules_->rep, *b));
  }

  int compareRecords(Context& context, RecordReader a, RecordReader b) const {
    for (size_t i = 0; i < parts.size(); ++i) {
      const Type& type = (*fields)[i].type;
      if (const int order = compareParts(context, parts[i], a.next(type), b.next(type))) return order;
    }
    return 0;
  }

  int compareRanges(Context& context, const RangeParts& a, const RangeParts& b) const {
    if (a.isEmpty() || b.isEmpty()) return integers::compare(!a.isEmpty(), !b.isEmpty());
    // `outward` is the side on which an infinite bound lies, and an inclusive one beside an exclusive one.
    const auto compareBounds = [&](const RangeParts::Bound& x, const RangeParts::Bound& y, int outward) {
      if (!x.value || !y.value) return outward * integers::compare(!x.value, !y.value);
      const int order = compareParts(context, parts.front(), x.value, y.value);
      return order != 0 ? order : outward * integers::compare(x.isInclusive, y.isInclusive);
    };
    const int order = compareBounds(a.lower, b.lower, -1);
    return order != 0 ? order : compareBounds(a.upper, b.upper, 1);
  }

  int compareMultiranges(Context& context, WireReader a, WireReader b) const {
    const int counts = integers::compare(a.read<int32_t>(), b.read<int32_t>());
    while (!a.atEnd() && !b.atEnd()) {
      if (const int order = compareParts(context, parts.front(), a.value(), b.value())) return order;
    }
    return counts;
  }

  void appendKey(Context& context, const Comparer& part, Wire wire) {
    if (!wire) return appendNull(scratch);
    appendValue(scratch, part.rules_->rep, part.key(context, fromWire(part.rules_->rep, *wire)));
  }

  /// Of a composite, a range or a multirange.
  std::string_view keyOfParts(Context& context, Bytes value) {
    scratch.clear();
    if (family == Family::Composite) {
      RecordReader record(value);
      for (size_t i = 0; i < parts.size(); ++i) appendKey(context, parts[i], record.next((*fields)[i].type));
    } else if (family == Family::Range) {
      const RangeParts range(value.view());
      scratch += range.flags;
      for (const Wire& bound : {range.lower.value, range.upper.value})
        appendKey(context, parts.front(), bound);
    } else {
      for (WireReader ranges(value.view().substr(sizeof(int32_t))); !ranges.atEnd();)
        appendKey(context, parts.front(), ranges.value());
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
  std::shared_ptr<const std::vector<Field>> fields;
  std::vector<Comparer> parts;  ///< One for each of the fields.
  std::string scratch;
};

Comparer::Comparer(Environment& environment, const Type& type)
    : rules_(std::make_unique<Rules>(Rules{type.family, type.rep(), type.collation.deterministic})) {
  Environment::Resources& resources = environment.resources();
  rules_->collator = resources.collator(type.collation);
  if (type.family == Family::Citext) rules_->caseMapper = resources.caseMapper(type.collation);
  if (type.family == Family::Enum) rules_->enumOrder = &resources.enumOrders[type.base];
  if (type.element) rules_->element = std::make_unique<Comparer>(environment, elementOf(type));
  rules_->fields = type.fields;
  if (!type.fields) return;
  for (const Field& field : *type.fields) rules_->parts.emplace_back(environment, field.type);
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
    case Family::Composite:
      return rules_->compareRecords(context, RecordReader(a.bytes), RecordReader(b.bytes));
    case Family::Range:
      return rules_->compareRanges(context, RangeParts(a.bytes.view()), RangeParts(b.bytes.view()));
    case Family::Multirange:
      return rules_->compareMultiranges(context, WireReader(a.bytes.view()), WireReader(b.bytes.view()));
    case Family::Inet:
      return compareInets(a.bytes.view(), b.bytes.view());
    case Family::Ltree:
      return compareLtrees(a.bytes.view(), b.bytes.view());
    case Family::Tsvector:
      return compareTsvectors(a.bytes.view(), b.bytes.view());
    default:
      return compareScalars(rules_->rep, a, b);
  }
}

bool Comparer::equal(Context& context, Datum a, Datum b) const {
  if (rules_->fields) return key(context, a).bytes.view() == key(context, b).bytes.view();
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
  if (rules_->fields) return {.bytes = Bytes::of(rules_->keyOfParts(context, value.bytes))};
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
