// jsonb's access and search operators, and its casts.
#include "kernel/container/jsonb.h"

#include "ir/functions/areas.h"
#include "ir/functions/entry.h"
#include "kernel/container/array.h"
#include "kernel/number/numeric.h"

namespace domino::ir::functions {

namespace {

using namespace kernel::oid;
namespace jsonb = kernel::jsonb;
namespace numeric = kernel::numeric;
using kernel::Arena;
using kernel::CallShape;
using kernel::Json;
using kernel::Settings;
using std::string_view;

using Find = std::optional<Json> (*)(Arena&, Json, Datum);

std::optional<Json> byKey(Arena& arena, Json json, Datum key) {
  return jsonb::member(arena, json, key.bytes.view());
}

std::optional<Json> byIndex(Arena&, Json json, Datum index) {
  return jsonb::element(json, index.int32);
}

std::optional<Json> byStep(Arena& arena, Json json, Datum name) {
  return jsonb::step(arena, json, name.bytes.view());
}

std::optional<Json> byPath(Arena& arena, Json json, Datum path) {
  return jsonb::follow(arena, json, path.bytes);
}

template <Find By, bool AsText>
Status get(Context& context, Datum value, Datum place, string_view& result) {
  const std::optional<Json> found = By(context.arena, Json::of(value.bytes), place);
  if (!found) return Status::Null;
  const std::optional<string_view> bytes =
      AsText ? found->toText(context.arena) : found->toJsonb(context.arena).view();
  result = bytes.value_or("");
  return bytes ? Status::Ok : Status::Null;
}

template <Find By, bool AsText = false>
Entry accessor(string_view name, Signature signature) {
  return strict<&get<By, AsText>>(name, signature, AsText ? Text : Jsonb).infallible();
}

template <kernel::Family Wanted>
bool takesOne(const CallShape& shape, const Settings&) {
  return shape.arguments.size() == 2 && shape.arguments[1].family == Wanted;
}

bool contains(Datum whole, Datum part) {
  return jsonb::contains(Json::of(whole.bytes), Json::of(part.bytes));
}

bool containedIn(Datum part, Datum whole) {
  return contains(whole, part);
}

bool exists(Context& context, Datum value, string_view key) {
  return jsonb::hasString(context.arena, Json::of(value.bytes), key);
}

/// Keys that are NULL are passed over.
template <bool All>
bool existsAmong(Context& context, Datum value, Datum keys) {
  for (kernel::ArrayReader reader(keys.bytes); !reader.atEnd();) {
    const kernel::ArrayReader::Element key = reader.next();
    if (key && exists(context, value, *key) != All) return !All;
  }
  return All;
}

string_view typeOf(Datum value) {
  constexpr string_view kNames[] = {"null", "string", "number", "boolean", "array", "object"};
  return kNames[static_cast<int>(Json::of(value.bytes).kind())];
}

Status arrayLength(Context& context, Datum value, int32_t& result) {
  const Json json = Json::of(value.bytes);
  if (json.isScalar()) return context.fail("22023", "cannot get array length of a scalar");
  if (json.kind() != Json::Kind::Array)
    return context.fail("22023", "cannot get array length of a non-array");
  result = static_cast<int32_t>(json.size());
  return Status::Ok;
}

Status refuseCast(Context& context, const Site& site, Datum value) {
  const Json::Kind kind = Json::of(value.bytes).kind();
  if (kind == Json::Kind::Null && site.environment->settings().serverVersion >= 180000) return Status::Null;
  const std::string from(kind == Json::Kind::Number ? "numeric" : typeOf(value));
  return context.fail(
      "22023", "cannot cast jsonb " + from + " to type " + kernel::builtinType(site.shape.result.base).name);
}

Status toBool(Context& context, const Site& site, Datum value, bool& result) {
  const Json json = Json::of(value.bytes);
  result = json.printed() == "true";
  return json.kind() == Json::Kind::Boolean ? Status::Ok : refuseCast(context, site, value);
}

Status toNumeric(Context& context, const Site& site, Datum value, kernel::Numeric& result) {
  const Json json = Json::of(value.bytes);
  if (json.kind() != Json::Kind::Number) return refuseCast(context, site, value);
  result = *numeric::parse(context.arena, json.printed());
  return Status::Ok;
}

template <typename T, Status (*Convert)(Context&, kernel::Numeric, T&)>
Status toNumber(Context& context, const Site& site, Datum value, T& result) {
  kernel::Numeric number;
  const Status status = toNumeric(context, site, value, number);
  return status == Status::Ok ? Convert(context, number, result) : status;
}

}  // namespace

void addJsonbFunctions(Table& table) {
  constexpr auto kTakesPath = takesOne<kernel::Family::Array>;
  table.add({
      accessor<byKey>("jsonb_object_field", {Jsonb, Text}),
      accessor<byKey, true>("jsonb_object_field_text", {Jsonb, Text}),
      accessor<byIndex>("jsonb_array_element", {Jsonb, Int4}),
      accessor<byIndex, true>("jsonb_array_element_text", {Jsonb, Int4}),
      accessor<byPath>("jsonb_extract_path", {Jsonb, TextArray}).accepts(kTakesPath),
      accessor<byPath, true>("jsonb_extract_path_text", {Jsonb, TextArray}).accepts(kTakesPath),
      accessor<byStep>("jsonb subscript", {}).accepts(takesOne<kernel::Family::Text>),
      strict<&contains>("jsonb_contains", {Jsonb, Jsonb}, Bool),
      strict<&containedIn>("jsonb_contained", {Jsonb, Jsonb}, Bool),
      strict<&exists>("jsonb_exists", {Jsonb, Text}, Bool),
      strict<&existsAmong<false>>("jsonb_exists_any", {Jsonb, TextArray}, Bool),
      strict<&existsAmong<true>>("jsonb_exists_all", {Jsonb, TextArray}, Bool),
      strict<&typeOf>("jsonb_typeof", {Jsonb}, Text),
      strict<&arrayLength>("jsonb_array_length", {Jsonb}, Int4),
      strict<&toBool>("bool", {Jsonb}, Bool),
      strict<&toNumeric>("numeric", {Jsonb}, Numeric),
      strict<&toNumber<int16_t, numeric::toInt16>>("int2", {Jsonb}, Int2),
      strict<&toNumber<int32_t, numeric::toInt32>>("int4", {Jsonb}, Int4),
      strict<&toNumber<int64_t, numeric::toInt64>>("int8", {Jsonb}, Int8),
      strict<&toNumber<float, numeric::toFloat>>("float4", {Jsonb}, Float4),
      strict<&toNumber<double, numeric::toDouble>>("float8", {Jsonb}, Float8),
  });
}

}  // namespace domino::ir::functions
