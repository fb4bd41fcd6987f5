#include "frontend/expression/clock.h"

#include <fmt/core.h>

#include "frontend/bind.h"
#include "frontend/expression/casts.h"
#include "frontend/parse/spelling.h"
#include "ir/build.h"
#include "ir/clock/terms.h"

namespace domino::frontend::expression {
namespace {

constexpr int32_t kFinestPrecision = 6;

/// The clock, as the binder has it and as SQL for PostgreSQL.
struct Reading {
  ExprPtr value = ir::clockValue();
  std::string sql =
      fmt::format("CAST(pg_catalog.current_setting('{}') AS pg_catalog.timestamptz)", kClockSetting);

  Reading as(Context& context, Oid type, int32_t typmod = -1) const {
    return {explicitCast(context, value, type, typmod),
            fmt::format("CAST({} AS {})", sql, context.catalog.type(type, typmod).name)};
  }
};

ExprPtr use(Context& context, const std::string& what, Span place, const Reading& reading) {
  ++context.volatileCalls;
  if (context.clockObserver) {
    context.clockObserver(place, reading.sql);
  } else {
    context.object(
        "a stream of the standard dialect cannot use " + what + ", which can change with no change of data",
        "SET domino.dialect = extended, and the stream follows the clock");
  }
  return reading.value;
}

}  // namespace

ExprPtr clockFunction(Context& context, const ResolvedCall& call, Span whole) {
  const std::string& name = call.function->name;
  if (call.function->oid >= ir::kFirstUserOid) return nullptr;
  if (name == "now" || name == "transaction_timestamp" || name == "statement_timestamp")
    return use(context, name + "()", whole, {});
  if (name != "age" || call.arguments.size() != 1) return nullptr;
  const Oid type = call.function->arguments.front();
  if (type != oid::Timestamp && type != oid::Timestamptz) return nullptr;
  const Reading midnight = Reading().as(context, oid::Date).as(context, type);
  // The argument keeps its place, in its parentheses.
  if (context.clockObserver) context.clockObserver({whole.end, whole.end}, ")");
  return use(context, "age()", context.span,
             {ir::builtinCall("age", {midnight.value, call.arguments.front()}, oid::Interval),
              "pg_catalog.age(" + midnight.sql + ", "});
}

ExprPtr clockKeyword(Context& context, const ast::SessionValue& value, Span whole) {
  const std::map<std::string, Oid> kTypes{{"current_date", oid::Date},
                                          {"current_time", oid::Timetz},
                                          {"current_timestamp", oid::Timestamptz},
                                          {"localtime", oid::Time},
                                          {"localtimestamp", oid::Timestamp}};
  const auto type = kTypes.find(value.keyword);
  if (type == kTypes.end()) return nullptr;
  const auto typmod = static_cast<int32_t>(
      value.precision ? std::min<long>(std::strtol(value.precision->c_str(), nullptr, 10), kFinestPrecision)
                      : -1);
  return use(context, value.keyword, whole, Reading().as(context, type->second, typmod));
}

ExprPtr clockText(Context& context, const ExprPtr& text, const ir::Type& type, Span whole) {
  const auto* constant = std::get_if<ir::Constant>(&text->node);
  const bool isTime = type.oid == oid::Date || type.oid == oid::Timestamp || type.oid == oid::Timestamptz ||
                      type.oid == oid::Time || type.oid == oid::Timetz;
  if (!constant || text->type.oid != oid::Text || !isTime || lowerCase(constant->text) != "now")
    return nullptr;
  return use(context, "'now'", whole, Reading().as(context, type.oid, type.typmod));
}

}  // namespace domino::frontend::expression
