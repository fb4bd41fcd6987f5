// The table of aggregates.
#include <stdexcept>

#include "ir/catalog.h"
#include "ir/function_table.h"
#include "kernel/aggregate/accumulators.h"

namespace domino::ir {

namespace {

using namespace kernel::oid;
using type_oid::AnyNonArray;
namespace aggregate = kernel::aggregate;
using aggregate::Bitwise;
using aggregate::Statistic;
using Kind = AggregateFunction::Kind;
using Aggregates = std::vector<AggregateFunction>;

constexpr Oid Money = 790;

void addStatistics(Aggregates& table) {
  constexpr std::pair<std::string_view, Statistic> kNames[] = {
      {"sum", Statistic::Sum},
      {"avg", Statistic::Average},
      {"var_pop", Statistic::PopulationVariance},
      {"var_samp", Statistic::SampleVariance},
      {"variance", Statistic::SampleVariance},
      {"stddev_pop", Statistic::PopulationDeviation},
      {"stddev_samp", Statistic::SampleDeviation},
      {"stddev", Statistic::SampleDeviation},
  };
  for (const auto& [name, statistic] : kNames) {
    for (const Oid type : {Int2, Int4, Int8, Numeric}) {
      if (statistic == Statistic::Sum && (type == Int2 || type == Int4)) {
        table.push_back({name, {type}, Kind::IntegerSum});
      } else {
        table.push_back(
            {name, {type}, Kind::Accumulated, aggregate::decimalStatistic(kernel::repOf(type), statistic)});
      }
    }
    for (const Oid type : {Float4, Float8}) {
      table.push_back(
          {name, {type}, Kind::Accumulated, aggregate::floatStatistic(kernel::repOf(type), statistic)});
    }
    if (!needsSquares(statistic)) {
      table.push_back({name, {Interval}, Kind::Accumulated, aggregate::intervalStatistic(statistic)});
    }
  }
}

void addRegressions(Aggregates& table) {
  using enum aggregate::Regression;
  constexpr std::pair<std::string_view, aggregate::Regression> kNames[] = {
      {"regr_avgx", AverageX},          {"regr_avgy", AverageY},
      {"regr_sxx", SquaresX},           {"regr_syy", SquaresY},
      {"regr_sxy", Products},           {"covar_pop", PopulationCovariance},
      {"covar_samp", SampleCovariance}, {"corr", Correlation},
      {"regr_r2", Determination},       {"regr_slope", Slope},
      {"regr_intercept", Intercept},
  };
  for (const auto& [name, statistic] : kNames)
    table.push_back({name, {Float8, Float8}, Kind::Accumulated, aggregate::regression(statistic)});
}

void addBitwise(Aggregates& table, std::string_view name, Bitwise operation,
                std::initializer_list<Oid> types) {
  for (const Oid type : types) {
    table.push_back({name, {type}, Kind::Accumulated, aggregate::bitwise(kernel::repOf(type), operation)});
  }
}

Aggregates makeAggregates() {
  Aggregates table = {
      {"count", {}, Kind::Count},
      {"min", {}, Kind::Least},
      {"max", {}, Kind::Greatest},
      {"any_value", {}, Kind::AnyValue},
      {"sum", {Money}, Kind::Accumulated, aggregate::moneySum()},
      {"string_agg", {Text, Text}, Kind::Ordered, aggregate::joinedStrings()},
      {"string_agg", {Bytea, Bytea}, Kind::Ordered, aggregate::joinedStrings()},
      {"array_agg", {AnyNonArray}, Kind::Ordered, aggregate::arrayOfElements()},
      {"array_agg", {AnyArray}, Kind::Ordered, aggregate::arrayOfArrays()},
      {"jsonb_agg", {AnyElement}, Kind::Ordered, aggregate::jsonbArray()},
      {"mode", {}, Kind::Ordered, aggregate::mode()},
      // The binder converts the arguments of these to what their accumulators take.
      {"json_agg", {Json, Text}, Kind::Ordered, aggregate::jsonArray()},
      {"json_object_agg", {Text, Json}, Kind::Ordered, aggregate::jsonObject()},
      {"jsonb_object_agg", {Text, Jsonb}, Kind::Ordered, aggregate::jsonbObject()},
      {"percentile_disc", {AnyElement}, Kind::Percentile},
      {"percentile_below", {AnyElement}, Kind::Below},
      {"percentile_above", {AnyElement}, Kind::Above},
  };
  addStatistics(table);
  addRegressions(table);
  addBitwise(table, "bool_and", Bitwise::And, {Bool});
  addBitwise(table, "every", Bitwise::And, {Bool});
  addBitwise(table, "bool_or", Bitwise::Or, {Bool});
  addBitwise(table, "bit_and", Bitwise::And, {Int2, Int4, Int8});
  addBitwise(table, "bit_or", Bitwise::Or, {Int2, Int4, Int8});
  addBitwise(table, "bit_xor", Bitwise::Xor, {Int2, Int4, Int8});
  return table;
}

bool matches(const AggregateFunction& function, const AggregateCall& call) {
  if (function.name != call.name) return false;
  if (function.name == "jsonb_agg" && call.signature == std::vector{Jsonb}) return true;
  return function.signature.empty() || function.signature == call.signature;
}

}  // namespace

std::span<const AggregateFunction> aggregateTable() {
  static const Aggregates kTable = makeAggregates();
  return kTable;
}

const AggregateFunction* findAggregate(const AggregateCall& call) {
  for (const AggregateFunction& function : aggregateTable()) {
    if (matches(function, call)) return &function;
  }
  return nullptr;
}

bool keepsValues(const AggregateCall& call) {
  const AggregateFunction* function = findAggregate(call);
  return function && function->kind >= Kind::Ordered;
}

kernel::Site makeSite(const AggregateCall& call, std::span<const ColumnInfo> columns,
                      kernel::Environment& environment) {
  kernel::Site site{{.result = columns[call.result].type}, &environment};
  for (const ColumnId argument : call.arguments) site.shape.arguments.push_back(columns[argument].type);
  site.shape.constants.resize(call.arguments.size());
  return site;
}

}  // namespace domino::ir
