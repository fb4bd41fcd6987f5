// Making arrays, and reading their elements and dimensions.
#include <algorithm>

#include "ir/functions/areas.h"
#include "ir/functions/entry.h"
#include "kernel/container/array.h"
#include "kernel/wire.h"

namespace domino::ir::functions {

namespace {

using namespace kernel::oid;
using kernel::ArrayReader;
using kernel::CallShape;
using kernel::Settings;

bool isBinaryArray(const Type& type) {
  return type.family == kernel::Family::Array && !type.textual && !type.element->textual;
}

bool readsArray(const CallShape& shape, const Settings&) {
  return isBinaryArray(shape.arguments[0]);
}

bool hasSubscripts(const CallShape& shape, const Settings& settings) {
  return readsArray(shape, settings) && std::all_of(shape.arguments.begin() + 1, shape.arguments.end(),
                                                    [](const Type& type) { return type.base == Int4; });
}

bool listsElements(const CallShape& shape, const Settings&) {
  return isBinaryArray(shape.result) && shape.result.element->family != kernel::Family::Array &&
         std::all_of(shape.arguments.begin(), shape.arguments.end(),
                     [&](const Type& type) { return type.base == shape.result.element->base; });
}

struct Layout : kernel::Prepared {
  kernel::Rep element{};
  mutable std::string wire;  ///< Kept between rows for its capacity.
};

std::unique_ptr<const kernel::Prepared> layoutOf(const Type& array) {
  auto layout = std::make_unique<Layout>();
  layout->element = array.element->rep();
  return layout;
}

std::unique_ptr<const kernel::Prepared> prepareResult(const CallShape& shape, kernel::Environment&) {
  return layoutOf(shape.result);
}

std::unique_ptr<const kernel::Prepared> prepareArgument(const CallShape& shape, kernel::Environment&) {
  return layoutOf(shape.arguments[0]);
}

Status construct(Context& context, const Site& site, const Datum* arguments, const bool* nulls,
                 Datum& result) {
  const auto& layout = static_cast<const Layout&>(*site.prepared);
  const auto count = static_cast<int32_t>(site.shape.arguments.size());
  layout.wire.clear();
  kernel::ArrayWriter writer(layout.wire, site.shape.result.element->oid);
  for (int32_t i = 0; i < count; ++i) {
    if (nulls[i]) {
      writer.appendNull();
    } else {
      writer.append(layout.element, arguments[i]);
    }
  }
  result.bytes = kernel::Bytes::of(context.arena.copy(layout.wire));
  return Status::Ok;
}

Status subscript(Context&, const Site& site, const Datum* arguments, const bool*, Datum& result) {
  ArrayReader array(arguments[0].bytes);
  if (array.dimensions() != std::ssize(site.shape.arguments) - 1) return Status::Null;
  int64_t before = 0;
  for (int dimension = 0; dimension < array.dimensions(); ++dimension) {
    const int64_t offset = int64_t{arguments[dimension + 1].int32} - array.lowerBound(dimension);
    if (offset < 0 || offset >= array.length(dimension)) return Status::Null;
    before = before * array.length(dimension) + offset;
  }
  for (; before > 0; --before) array.next();
  const ArrayReader::Element element = array.next();
  if (!element) return Status::Null;
  result = kernel::fromWire(static_cast<const Layout&>(*site.prepared).element, *element);
  return Status::Ok;
}

int32_t cardinality(Datum array) {
  return ArrayReader(array.bytes).cardinality();
}

enum class Measure { Length, Lower, Upper };

template <Measure Wanted>
Status measure(Datum value, int32_t dimension, int32_t& result) {
  const ArrayReader array(value.bytes);
  if (dimension < 1 || dimension > array.dimensions()) return Status::Null;
  const int32_t length = array.length(dimension - 1);
  const int32_t lower = array.lowerBound(dimension - 1);
  result = Wanted == Measure::Length ? length : Wanted == Measure::Lower ? lower : lower + (length - 1);
  return Status::Ok;
}

template <Measure Wanted>
Entry measuring(std::string_view name, Signature signature) {
  return strict<&measure<Wanted>>(name, signature, Int4).infallible().accepts(readsArray);
}

}  // namespace

void addArrayFunctions(Table& table) {
  table.add({
      raw("array", {}, AnyArray, construct)
          .nonStrict()
          .infallible()
          .accepts(listsElements)
          .prepare(prepareResult),
      raw("subscript", {}, AnyElement, subscript)
          .infallible()
          .accepts(hasSubscripts)
          .prepare(prepareArgument),
      strict<&cardinality>("cardinality", {AnyArray}, Int4).accepts(readsArray),
      measuring<Measure::Length>("array_length", {AnyArray, Int4}),
      measuring<Measure::Lower>("array_lower", {AnyArray, Int4}),
      measuring<Measure::Upper>("array_upper", {AnyArray, Int4}),
  });
}

}  // namespace domino::ir::functions
