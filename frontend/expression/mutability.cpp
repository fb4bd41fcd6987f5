#include "frontend/expression/mutability.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/parse/spelling.h"
#include "ir/build.h"
#include "ir/sql.h"

namespace domino::frontend::expression {
namespace {

using Volatility = ir::FunctionInfo::Volatility;

constexpr std::string_view kClockWords[] = {"now", "today", "tomorrow", "yesterday"};

bool dependsOnlyOnSettings(const ir::FunctionInfo& function) {
  constexpr std::string_view kPrefixes[] = {"date",   "timestamp", "json",   "to_json", "array_to_",
                                            "concat", "convert",   "quote_", "to_ts",   "ts_match_"};
  constexpr std::string_view kNames[] = {"anytextcat",
                                         "textanycat",
                                         "format",
                                         "length",
                                         "money",
                                         "numeric",
                                         "time",
                                         "extract",
                                         "overlaps",
                                         "make_timestamptz",
                                         "to_char",
                                         "to_date",
                                         "to_number",
                                         "to_timestamp",
                                         "interval_pl_timestamptz",
                                         "row_to_json",
                                         "generate_series",
                                         "ts_headline",
                                         "xml",
                                         "xml_is_well_formed",
                                         "plainto_tsquery",
                                         "phraseto_tsquery",
                                         "websearch_to_tsquery"};
  if (function.oid >= ir::kFirstUserOid) return false;
  // A time of day has no date, so these take the zone's offset of today.
  if (function.name == "timetz") return function.arguments.front() != oid::Time;
  if (function.name == "timezone") return function.arguments.back() != oid::Timetz;
  return std::ranges::count(kNames, function.name) > 0 ||
         std::ranges::any_of(kPrefixes,
                             [&](std::string_view prefix) { return function.name.starts_with(prefix); });
}

/// The catalog follows an enum's labels and a dictionary, and rebuilds the stream when they change.
bool dependsOnlyOnFollowed(const ir::FunctionInfo& function) {
  return function.oid < ir::kFirstUserOid ? function.name.starts_with("enum_")
                                          : function.extension == "unaccent";
}

bool hasMutableText(const ir::TypeInfo& type) {
  const bool isForeignBase =
      type.oid >= ir::kFirstUserOid && type.kind == ir::TypeInfo::Kind::Base && !type.element;
  return isObjectName(type) || (type.schema == "pg_catalog" && type.name == "aclitem") ||
         (isForeignBase && !type.hasImmutableText);
}

void admitText(Context& context, Oid type) {
  if (!context.catalog.involves(type, hasMutableText)) return;
  objectToMutable(context, "the text of type " + context.catalog.displayName(type));
}

}  // namespace

void objectToMutable(Context& context, const std::string& what) {
  context.object("a stream cannot use " + what + ", which can change with no change of data",
                 "store the value in a column of the source, or apply this when you read the stream");
}

bool admitFunction(Context& context, const ir::FunctionInfo& function, const std::vector<Oid>& given) {
  context.usersCalls += function.oid >= ir::kFirstUserOid && function.extension.empty();
  if (function.volatility == Volatility::Immutable) return true;
  if (function.volatility == Volatility::Stable && dependsOnlyOnFollowed(function)) return true;
  if (function.volatility == Volatility::Stable && dependsOnlyOnSettings(function)) {
    for (const Oid type : given) {
      if (std::ranges::count(function.arguments, type) == 0) admitText(context, type);
    }
    return true;
  }
  const std::string volatility = function.volatility == Volatility::Stable ? "stable" : "volatile";
  const std::string cause = volatility + " and so can change with no change of data";
  if (function.oid < ir::kFirstUserOid) {
    objectToMutable(context, function.name + "()");
    context.volatileCalls += function.volatility == Volatility::Volatile;
  } else if (function.kind == ir::FunctionInfo::Kind::Aggregate) {
    context.object(
        "a stream cannot use the aggregate " + function.name + "(), a function of which is " + cause,
        "if the results of its functions depend on their arguments alone, declare them IMMUTABLE");
  } else {
    context.object("a stream cannot use " + function.name + "(), which is " + cause,
                   std::string("if its result depends on its arguments alone, declare it IMMUTABLE") +
                       (function.isSql && !context.inliner ? ", or SET domino.dialect = extended" : ""));
  }
  return false;
}

ExprPtr fixedSetting(Context& context, const ResolvedCall& call) {
  if (call.function->oid >= ir::kFirstUserOid || call.function->name != "current_setting" ||
      !std::ranges::all_of(call.arguments, [](const ExprPtr& each) {
        return isConstant(each) && !ir::isNullConstant(*each);
      })) {
    return nullptr;
  }
  const std::string wanted = lowerCase(std::get<ir::Constant>(call.arguments.front()->node).text);
  for (const std::string_view name : kernel::kFixedSettings) {
    if (lowerCase(name) != wanted) continue;
    const auto& values = context.environment.settings().values;
    const auto found = values.find(std::string(name));
    if (found != values.end())
      return ir::makeExpression(call.result, ir::Constant{found->second, found->second});
    return ir::makeExpression(call.result,
                              ir::builtinCall("current_setting", {call.arguments.front()}, oid::Text)->node);
  }
  context.object(
      "a stream cannot use current_setting() of \"" + wanted + "\", which differs from session to session",
      "keep the value in a table, or apply this when you read the stream");
  return ir::nullConstant(call.result);
}

void admitTextCast(Context& context, Oid source, Oid target) {
  admitText(context, source);
  admitText(context, target);
}

void admitLiteral(Context& context, const std::string& text, Oid type) {
  if (!readsClock(context.catalog, type)) return;
  std::string word;
  for (const char c : text + ' ') {
    const auto lower = static_cast<char>(c | ' ');
    if (lower >= 'a' && lower <= 'z') {
      word += lower;
      continue;
    }
    if (std::ranges::count(kClockWords, word) > 0) objectToMutable(context, "'" + word + "'");
    word.clear();
  }
}

bool readsClock(ir::Catalog& catalog, Oid type) {
  return catalog.involves(type, [](const ir::TypeInfo& part) { return part.category == 'D'; });
}

std::pair<std::string, std::string> clockGuard() {
  const std::string pattern = fmt::format("(?<![a-z])({})(?![a-z])", fmt::join(kClockWords, "|"));
  return {"pg_catalog.regexp_replace(CAST(",
          fmt::format(" AS pg_catalog.text) COLLATE pg_catalog.\"C\", {}, {}, 'gi')",
                      ir::quoteLiteral(pattern), ir::quoteLiteral("\\1 is not allowed in a stream"))};
}

bool isObjectName(const ir::TypeInfo& type) {
  return type.schema == "pg_catalog" && type.name.starts_with("reg");
}

}  // namespace domino::frontend::expression
