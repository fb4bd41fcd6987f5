// Functions that print their arguments: casts to text, concat, to_json and to_jsonb.
#include "ir/catalog.h"
#include "ir/functions/areas.h"
#include "ir/functions/entry.h"
#include "kernel/container/json.h"
#include "kernel/number/numeric.h"
#include "kernel/text/printer.h"
#include "kernel/time/timestamp.h"

namespace domino::ir::functions {

namespace {

using namespace kernel::oid;
using kernel::CallShape;
using kernel::Family;
using kernel::Settings;
using kernel::text::Printer;
using std::string_view;
using type_oid::AnyNonArray;

struct Printers : kernel::Prepared {
  std::vector<Printer> arguments;
  mutable std::string text;  ///< Kept between rows for its capacity.
};

bool printsAll(const CallShape& shape, const Settings& settings) {
  for (const Type& type : shape.arguments) {
    if (!Printer::of(type, settings)) return false;
  }
  return true;
}

bool printsEnum(const CallShape& shape, const Settings&) {
  return shape.arguments[0].family == Family::Enum &&
         (shape.result.base == Text || shape.result.base == Varchar);
}

/// `||` casts to text. Users may define that cast for their types, and bool and char(n) have their own.
bool castsByPrinting(const CallShape& shape, const Settings& settings) {
  for (const Type& type : shape.arguments) {
    const bool plain = type.family == Family::Scalar || type.family == Family::Text || type.base == Uuid;
    if (!plain || type.base == Bool) return false;
  }
  return printsAll(shape, settings);
}

/// Users may define how their types become JSON.
bool convertsToJson(const CallShape& shape, const Settings& settings) {
  const Family family = shape.arguments[0].family;
  return family != Family::Enum && family != Family::Citext && printsAll(shape, settings);
}

std::unique_ptr<const kernel::Prepared> preparePrinters(const CallShape& shape,
                                                        kernel::Environment& environment) {
  auto printers = std::make_unique<Printers>();
  for (const Type& type : shape.arguments) {
    printers->arguments.push_back(*Printer::of(type, environment.settings()));
  }
  return printers;
}

Status checkPrintable(Context& context, const Type& type, Datum value) {
  return type.base == Timestamp ? kernel::time::checkHasFields(context, value.int64) : Status::Ok;
}

/// Joins the arguments from `first` on that are not NULL.
Status join(Context& context, const Site& site, const Datum* arguments, const bool* nulls, size_t first,
            string_view separator, Datum& result) {
  const auto& printers = static_cast<const Printers&>(*site.prepared);
  printers.text.clear();
  string_view before;
  for (size_t i = first; i < printers.arguments.size(); ++i) {
    if (nulls && nulls[i]) continue;
    if (checkPrintable(context, site.shape.arguments[i], arguments[i]) != Status::Ok) return Status::Error;
    printers.text += std::exchange(before, separator);
    printers.arguments[i].append(printers.text, arguments[i]);
  }
  result.bytes = kernel::Bytes::of(context.arena.copy(printers.text));
  return Status::Ok;
}

Status print(Context& context, const Site& site, const Datum* arguments, const bool*, Datum& result) {
  return join(context, site, arguments, nullptr, 0, "", result);
}

Status concat(Context& context, const Site& site, const Datum* arguments, const bool* nulls, Datum& result) {
  return join(context, site, arguments, nulls, 0, "", result);
}

Status concatWith(Context& context, const Site& site, const Datum* arguments, const bool* nulls,
                  Datum& result) {
  if (nulls[0]) return Status::Null;
  return join(context, site, arguments, nulls, 1, arguments[0].bytes.view(), result);
}

/// JSON's timestamps have a T before the time, and minutes in every offset.
void respellTimestamp(std::string& text, bool hasOffset) {
  const size_t space = text.find(' ');
  if (space == std::string::npos) return;
  text[space] = 'T';
  const size_t sign = text.find_last_of("+-");
  if (hasOffset && text.find(':', sign) == std::string::npos) text.insert(sign + 3, ":00");
}

/// A json has a float as it is printed, and a jsonb has it as a numeric.
template <bool AsJsonb>
Status toJson(Context& context, const Site& site, const Printers& printers, Datum value,
              string_view& result) {
  const Oid type = site.shape.arguments[0].base;
  std::string& text = printers.text;
  text.clear();
  printers.arguments[0].append(text, value);
  if (type == Timestamp || type == Timestamptz) respellTimestamp(text, type == Timestamptz);
  const string_view printed = context.arena.copy(text);
  const bool isNumber =
      (type == Int2 || type == Int4 || type == Int8 || type == Float4 || type == Float8 || type == Numeric) &&
      printed.find_first_of("NI") == string_view::npos;
  text.assign(AsJsonb ? 1 : 0, kernel::Json::kFormatVersion);
  if (type == Bool) {
    text += value.boolean ? "true" : "false";
  } else if (isNumber && AsJsonb) {
    kernel::numeric::print(text, *kernel::numeric::parse(context.arena, printed));
  } else if (isNumber || type == Jsonb) {
    text += printed;
  } else {
    kernel::appendJsonString(text, printed);
  }
  result = context.arena.copy(text);
  return checkPrintable(context, site.shape.arguments[0], value);
}

template <bool AsJsonb>
Entry converting(string_view name, Signature signature) {
  return strict<&toJson<AsJsonb>>(name, signature, AsJsonb ? Jsonb : Json)
      .infallible()
      .accepts(convertsToJson)
      .prepare(preparePrinters);
}

Entry printing(string_view name, Signature signature, kernel::Kernel kernel) {
  return raw(name, signature, Text, kernel).infallible().accepts(printsAll).prepare(preparePrinters);
}

}  // namespace

void addPrintingFunctions(Table& table) {
  for (const Oid type : {Date, Time, Timestamp, Timestamptz, Interval, Uuid, Jsonb}) {
    table.add({printing("io cast", {type}, print)});
  }
  table.add({
      printing("io cast", {}, print).accepts(printsEnum),
      printing("textanycat", {Text, AnyNonArray}, print).accepts(castsByPrinting),
      printing("anytextcat", {AnyNonArray, Text}, print).accepts(castsByPrinting),
      printing("concat", {Any}, concat).nonStrict(),
      printing("concat_ws", {Text, Any}, concatWith).nonStrict(),
      converting<false>("to_json", {AnyElement}),
      converting<true>("to_jsonb", {AnyElement}),
  });
}

}  // namespace domino::ir::functions
