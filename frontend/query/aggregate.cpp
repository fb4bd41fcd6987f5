// Chooses how an aggregate is kept current. One that is not compiled becomes an array of its group's rows,
// over which the server computes it.

#include <fmt/core.h>

#include <algorithm>

#include "frontend/query/call.h"
#include "frontend/query/keys.h"
#include "ir/function_table.h"
#include "ir/records.h"
#include "kernel/comparer.h"
#include "kernel/container/array.h"
#include "kernel/wire.h"

namespace domino::frontend::query {
namespace {

using Kind = ir::AggregateFunction::Kind;
namespace oid = kernel::oid;

/// The most fractions of one percentile that are compiled.
constexpr int32_t kMostFractions = 32;

bool hasOrder(const ExprPtr& value) {
  return kernel::hasOrderWithDelegate(value->type);
}

/// Nothing unless the value is a constant fraction, or a plain array of some.
std::optional<std::vector<double>> fractionsOf(const ExprPtr& value) {
  const auto* constant = std::get_if<ir::Constant>(&value->node);
  if (!constant || !constant->wire) return std::nullopt;
  std::vector<kernel::ArrayReader::Element> wires{*constant->wire};
  if (value->type.element) {
    kernel::ArrayReader array(kernel::Bytes::of(*constant->wire));
    if (array.dimensions() != 1 || array.lowerBound(0) != 1 || array.length(0) > kMostFractions)
      return std::nullopt;
    for (wires.clear(); !array.atEnd();) wires.push_back(array.next());
  }
  std::vector<double> fractions;
  for (const kernel::ArrayReader::Element& wire : wires) {
    const double fraction = wire ? kernel::fromWire(kernel::Rep::Float64, *wire).float64 : -1;
    if (!(fraction >= 0 && fraction <= 1)) return std::nullopt;
    fractions.push_back(fraction);
  }
  return fractions;
}

class Chooser {
 public:
  Chooser(Context& context, BoundCall bound, const Order& rows, const AddCall& add)
      : context_(context),
        expressions_(context.expressions),
        bound_(std::move(bound)),
        call_(bound_.call),
        rows_(rows),
        add_(add) {}

  ExprPtr choose(bool isSorted) {
    const ir::FunctionInfo& function = *bound_.function;
    // The min and max of citext follow that type's own order, as the built-in ones do.
    const bool isKnown = function.oid < ir::kFirstUserOid || function.extension == "citext";
    const bool isOrdered = isSorted || !call_.order.empty();
    const bool isStandard = isKnown && isPortable(isOrdered);
    ExprPtr value = isKnown ? compiled() : nullptr;
    if (!value || !isStandard) context_.outline.otherAggregates.push_back(call_.span);
    return value ? value : onServer();
  }

 private:
  bool isPortable(bool isOrdered) const {
    const std::string& name = call_.name;
    if (name == "string_agg" || name == "array_agg" || name == "jsonb_agg") return isOrdered;
    return !bound_.direct && !name.starts_with("json") && !name.starts_with("regr_") &&
           !name.starts_with("covar_") && name != "corr";
  }

  ExprPtr apply(const char* function, const ExprPtr& argument) {
    return expressions_.applyFunction({"pg_catalog", function, call_.span}, {argument});
  }
  ExprPtr apply(const ExprPtr& left, const char* op, const ExprPtr& right) {
    return expressions_.applyOperator({"pg_catalog", op, call_.span}, left, right);
  }
  ExprPtr cast(const ExprPtr& value, ir::Oid type) {
    return expressions_.coerce(value, context_.catalog.type(type), ir::CastInfo::Context::Explicit,
                               call_.name, call_.span);
  }
  ExprPtr asJson(const ExprPtr& value, ir::Oid type) {
    return value->type.base == type ? value : apply(type == oid::Json ? "to_json" : "to_jsonb", value);
  }

  /// Of the rows that have none of the arguments NULL.
  ExprPtr count() {
    Call rows{.name = "count", .filter = call_.filter, .span = call_.span};
    for (const ExprPtr& argument : call_.arguments)
      rows.filter = ir::makeAnd({rows.filter, ir::makeIsNotNull(argument)});
    return add_(std::move(rows), kernel::builtinType(oid::Int8));
  }

  /// Null if the server must compute it.
  ExprPtr compiled() {
    const auto hasEquality = [](const ExprPtr& value) { return kernel::hasEquality(value->type); };
    if (bound_.direct && call_.name != "mode") return percentiles();
    if (call_.name == "regr_count" && !call_.distinct) return count();
    Call call = call_;
    if (call.name.starts_with("json") && !convertToJson(call)) return nullptr;
    const ir::AggregateFunction* function = ir::findAggregate({0, call.name, call.signature});
    if (!function || function->kind > Kind::Ordered) return nullptr;
    const Kind kind = function->kind;
    if (kind == Kind::Least || kind == Kind::Greatest) {
      expressions_.requireCollation(call.arguments.front(), call.span);
      if (!hasOrder(call.arguments.front())) return nullptr;
      call.distinct = false;
    }
    if (call.distinct && !std::ranges::all_of(call.arguments, hasEquality)) return nullptr;
    for (const ExprPtr& argument : call.distinct ? call.arguments : std::vector<ExprPtr>{})
      expressions_.requireCollation(argument, call.span);
    // SQL's any_value passes over NULLs, and the IR's does not.
    if (kind == Kind::AnyValue)
      call.filter = ir::makeAnd({call.filter, ir::makeIsNotNull(call.arguments.front())});
    if (kind != Kind::Ordered) call.order.clear();
    if (bound_.type.textual && call.name == "array_agg") return nullptr;
    if (kind == Kind::Ordered && !orderHere(call)) return nullptr;
    return add_(std::move(call), bound_.type);
  }

  /// Gives the call the arguments that its accumulator takes, if it has one for them.
  bool convertToJson(Call& call) {
    if (call.name == "jsonb_agg") {
      // Values that differ may have equal documents, as 1 and 1.0 have in a json.
      if (call.distinct && !kernel::hasEquality(call.arguments.front()->type)) return false;
      call.arguments = {asJson(call.arguments.front(), oid::Jsonb)};
      return true;
    }
    if (call.distinct || call.arguments.empty()) return false;
    const ir::Type first = call.arguments.front()->type;
    if (call.name == "json_agg") {
      const bool isContainer = first.element ||
                               !expressions_.describeFields(call.arguments.front()).empty() ||
                               first.base == oid::Record;
      call.arguments = {asJson(call.arguments.front(), oid::Json),
                        expressions_.literal(isContainer ? ", \n " : ", ", context_.catalog.type(oid::Text))};
      call.signature = {oid::Json, oid::Text};
      return true;
    }
    constexpr ir::Oid kPlainKeys[] = {oid::Text, oid::Varchar, oid::Int2, oid::Int4, oid::Int8, oid::Uuid};
    if ((call.name != "json_object_agg" && call.name != "jsonb_object_agg") ||
        std::ranges::count(kPlainKeys, first.base) == 0)
      return false;
    call.arguments = {cast(call.arguments.front(), oid::Text),
                      asJson(call.arguments.back(), bound_.type.base)};
    call.signature = {oid::Text, bound_.type.base};
    return true;
  }

  /// The call's own order, and then that of its rows.
  std::vector<SortedValue> fullOrder() const {
    std::vector<SortedValue> keys = call_.order;
    if (call_.distinct || bound_.direct) return keys;
    for (const ir::SortKey& key : rows_.keys)
      keys.push_back({context_.reference(key.column), key.descending, key.nullsFirst, call_.span});
    return keys;
  }

  /// Gives the call that order, if a stream can compare its keys.
  bool orderHere(Call& call) {
    const std::vector<SortedValue> keys = fullOrder();
    for (const SortedValue& key : call_.order) requireServerOrder(context_, key.value, key.span);
    if (!std::ranges::all_of(keys, hasOrder, &SortedValue::value)) return false;
    if (!call.distinct) call.order = keys;
    return true;
  }

  ExprPtr percentiles() {
    if (!call_.name.starts_with("percentile_") || bound_.direct->size() != 1 || call_.arguments.size() != 1)
      return nullptr;
    const std::optional<std::vector<double>> fractions = fractionsOf(bound_.direct->front());
    expressions_.requireCollation(call_.arguments.front(), call_.span);
    if (!fractions || !hasOrder(call_.arguments.front())) return nullptr;
    std::vector<ExprPtr> values;
    for (const double fraction : *fractions)
      values.push_back(call_.name == "percentile_disc" ? pick("percentile_disc", fraction)
                                                       : interpolate(fraction));
    if (!bound_.direct->front()->type.element) return values.front();
    const ExprPtr array = expressions_.makeArray(values);
    return ir::makeCase({{ir::makeIsNotNull(values.front()), array}}, ir::nullConstant(array->type));
  }

  ExprPtr pick(const char* name, double fraction) {
    Call call = call_;
    call.name = name;
    call.signature = {oid::AnyElement};
    call.fraction = fmt::format("{}", fraction);
    const ir::Type& type = call.arguments.front()->type;
    return add_(std::move(call),
                ir::isAnonymous(type) ? type : context_.catalog.type(type.oid, -1, type.collation.oid));
  }

  ExprPtr interpolate(double fraction) {
    const ExprPtr below = pick("percentile_below", fraction);
    const ExprPtr above = pick("percentile_above", fraction);
    const ir::Type real = kernel::builtinType(oid::Float8);
    const ExprPtr place = apply(expressions_.literal(fmt::format("{}", fraction), real), "*",
                                cast(apply(count(), "-", ir::int4Constant(1)), oid::Float8));
    const ExprPtr share = apply(place, "-", apply("floor", place));
    return ir::makeCase({{apply(share, "=", expressions_.literal("0", real)), below}},
                        apply(below, "+", apply(apply(above, "-", below), "*", share)));
  }

  ExprPtr onServer() {
    Call rows{.name = "array_agg",
              .signature = {ir::type_oid::AnyNonArray},
              .filter = call_.filter,
              .span = call_.span};
    const bool sortsHere = !call_.distinct && !bound_.direct && orderHere(rows);
    std::vector<ExprPtr> fields;
    const auto fieldFor = [&](const ExprPtr& value) {
      // A record cannot hold a value that has no binary form, so that travels as its text.
      const ExprPtr held = value->type.textual ? cast(value, oid::Text) : value;
      const size_t position =
          std::ranges::find_if(fields, [&](const ExprPtr& field) { return same(field, held); }) -
          fields.begin();
      if (position == fields.size()) fields.push_back(held);
      const bool isDomain =
          std::ranges::count(call_.signature, value->type.oid) > 0 && value->type.oid != value->type.base;
      return fmt::format("r.f{}{}", position + 1,
                         isDomain || value->type.textual ? "::" + value->type.name : "");
    };
    std::string arguments;
    for (const ExprPtr& argument : call_.arguments) {
      const bool isList = &argument == &call_.arguments.back() && bound_.function->variadic != 0 &&
                          bound_.function->variadic != oid::Any;
      arguments +=
          (arguments.empty() ? "" : ", ") + std::string(isList ? "VARIADIC " : "") + fieldFor(argument);
    }
    std::string order;
    for (const SortedValue& key : sortsHere ? std::vector<SortedValue>{} : fullOrder()) {
      order += fmt::format("{}{}{} NULLS {}", order.empty() ? " ORDER BY " : ", ", fieldFor(key.value),
                           key.descending ? " DESC" : "", key.nullsFirst ? "FIRST" : "LAST");
    }
    if (fields.empty()) fields.push_back(ir::booleanConstant(true));
    rows.arguments = {expressions_.makeRow(fields)};
    if (ir::isShapeless(rows.arguments.front()->type) || ir::isShapeless(bound_.type)) {
      refuse(call_.span,
             fmt::format("a stream cannot give {} a value that has no binary form, or no known fields",
                         call_.name),
             "cast it to text");
    }
    const ir::Type array = ir::arrayOfRecords(rows.arguments.front()->type);
    return serverCall(arguments, order, add_(std::move(rows), array));
  }

  ExprPtr serverCall(const std::string& arguments, const std::string& order, const ExprPtr& rows) const {
    const ir::FunctionInfo& function = *bound_.function;
    const bool collects = function.name.ends_with("agg") || function.name.find("_agg_") != std::string::npos;
    const bool ignoresOrder =
        call_.distinct || bound_.direct || (function.oid < ir::kFirstUserOid && !collects);
    ir::Call call{.name = ignoresOrder ? "any order" : "",
                  .arguments = bound_.direct.value_or(std::vector<ExprPtr>{}),
                  .sql = {"(SELECT " + ir::qualifiedName(function.schema, function.name) + "("},
                  .spelling = function.name,
                  .strict = false};
    for (const ExprPtr& direct : call.arguments) {
      if (call.collation.oid == 0) call.collation = direct->type.collation;
      call.sql.emplace_back(&direct == &call.arguments.back() ? "" : ", ");
    }
    call.sql.back() +=
        bound_.direct ? ") WITHIN GROUP (" + order
                      : (call_.distinct ? "DISTINCT " : "") + (arguments.empty() ? "*" : arguments) + order;
    call.sql.back() += ") FROM pg_catalog.unnest(";
    call.arguments.push_back(rows);
    call.sql.emplace_back(") r)");
    return ir::makeExpression(bound_.type, std::move(call));
  }

  Context& context_;
  ExpressionBinder& expressions_;
  const BoundCall bound_;
  const Call& call_;
  const Order& rows_;
  const AddCall& add_;
};

}  // namespace

ExprPtr computeAggregate(Context& context, BoundCall bound, const Order& rows, bool isSorted,
                         const AddCall& add) {
  return Chooser(context, std::move(bound), rows, add).choose(isSorted);
}

}  // namespace domino::frontend::query
