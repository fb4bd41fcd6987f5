// Walks the table of aggregates, and compares each with the server after rows have come and gone.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "ir/function_table.h"
#include "kernel/wire.h"
#include "tests/functions/oracle.h"
#include "tests/functions/values/values.h"

namespace domino::testing {
namespace {

using kernel::Rep;
using kernel::Status;
using kernel::Type;
using Kind = ir::AggregateFunction::Kind;
using Names = std::vector<std::string>;

/// One aggregate of one group.
class Group {
 public:
  Group(const ir::AggregateFunction& function, const kernel::Site& site) : function_(function), site_(site) {}

  void add(const Row& row, int64_t weight) {
    if (function_.kind == Kind::Accumulated && !row[0].text) return;
    const auto reallocate = [](kernel::AccumulatorState& state, size_t size) {
      // It moves each time, so that the sanitizers catch a stale pointer.
      auto& bytes = *static_cast<std::vector<char>*>(state.owner);
      std::vector<char> moved(size);
      std::copy_n(bytes.begin(), std::min(size, bytes.size()), moved.begin());
      bytes = std::move(moved);
      state.data = bytes.data();
      state.size = size;
    };
    kernel::AccumulatorState state{state_.data(), state_.size(), reallocate, &state_, 0};
    const Arguments arguments(site_.shape.arguments, row);
    function_.accumulator.add(context_, site_, state, arguments.values, arguments.nulls, weight);
  }

  Answer finish() {
    kernel::Datum result{};
    const Status status = function_.accumulator.finish(context_, site_, state_, result);
    return Answer::ofKernel(status, context_, site_.shape.result, result);
  }

  size_t size() const { return state_.size(); }

 private:
  const ir::AggregateFunction& function_;
  const kernel::Site& site_;
  kernel::Context context_;
  std::vector<char> state_;
};

double asDouble(const Type& type, const std::string& wire) {
  const kernel::Datum value = kernel::fromWire(type.rep(), wire);
  return type.rep() == Rep::Float32 ? value.float32 : value.float64;
}

bool isFloat(const Type& type) {
  return type.rep() == Rep::Float32 || type.rep() == Rep::Float64;
}

/// For results that the server rounds more often than we do.
bool isClose(const Type& type, const Answer& a, const Answer& b, double tolerance, double scale) {
  if (a == b || a.status != Status::Ok || b.status != Status::Ok) return a == b;
  const double expected = asDouble(type, b.bytes);
  return std::fabs(asDouble(type, a.bytes) - expected) <= tolerance * (std::fabs(expected) + scale);
}

class AggregateTest : public ::testing::Test {
 protected:
  void choose(const std::string& name, const std::vector<kernel::Oid>& signature, const Names& typeNames) {
    ir::AggregateCall call{.result = 0, .name = name, .signature = signature};
    std::vector<ir::ColumnInfo> columns(1);
    std::string nulls;
    for (const std::string& typeName : typeNames) {
      call.arguments.push_back(columns.size());
      columns.push_back({.type = oracle_.type(typeName)});
      nulls += (nulls.empty() ? "NULL::" : ", NULL::") + pg::quoteIdentifier(typeName);
    }
    const kernel::Oid result =
        oracle_.connection().query("SELECT " + name + "(" + nulls + ") WHERE false").type(0);
    columns[0].type = oracle_.type(oracle_.typeName(result));
    function_ = ir::findAggregate(call);
    site_ = ir::makeSite(call, columns, environment_);
    sql_ = name + (typeNames.size() == 1 ? "(a)" : "(a, b)");
  }

  void choose(const std::string& name, const std::string& type) {
    choose(name, {oracle_.type(type).oid}, {type});
  }

  std::vector<Row> rowsOf(const Names& literals) {
    std::vector<Row> rows;
    for (const Value& value : oracle_.read(site_.shape.arguments[0], literals)) rows.push_back({value});
    return rows;
  }

  /// With `tame`, the server's answer does not depend on the order of the rows, but for rounding in
  /// variances.
  std::string literal(const Type& type, bool tame) {
    if (type.baseName == "money") return std::to_string(values_.between(-9'999'999, 9'999'999));
    if (tame && isFloat(type)) {
      return values_.oneIn(12) ? values_.oneOf({"NaN", "inf", "-inf", "-0", "0"})
                               : fmt::format("{}", static_cast<double>(values_.between(-4000, 4000)) / 16);
    }
    if (tame && type.rep() == Rep::Interval) {
      if (oracle_.settings().serverVersion >= 170000 && values_.oneIn(12))
        return values_.oneOf({"infinity", "-infinity"});
      const auto field = [&](int bits) {
        return values_.between(-(int64_t{1} << bits), int64_t{1} << bits) >> values_.between(0, bits);
      };
      return fmt::format("{} mons {} days {} microseconds", field(26), field(26), field(58));
    }
    return values_.literal(type.baseName);
  }

  std::vector<Row> randomRows(size_t count, bool tame) {
    std::vector<Row> rows(count);
    for (const Type& type : site_.shape.arguments) {
      Names literals(count);
      for (std::string& text : literals) text = literal(type, tame);
      const std::vector<Value> column = oracle_.read(type, literals);
      for (size_t i = 0; i < count; ++i) rows[i].push_back(values_.oneIn(10) ? Value{} : column[i]);
    }
    return rows;
  }

  /// Puts the rows in, with others that are taken out again, all in any order. Then takes the rows out too.
  Answer accumulate(const std::vector<Row>& rows, const std::vector<Row>& passing) {
    std::vector<std::pair<const Row*, int64_t>> changes;
    for (const Row& row : rows) {
      if (!changes.empty() && describe(*changes.back().first) == describe(row)) {
        ++changes.back().second;
      } else {
        changes.emplace_back(&row, 1);
      }
    }
    Group fresh(*function_, site_);
    for (const auto& [row, weight] : changes) fresh.add(*row, weight);
    if (function_->kind == Kind::Ordered) return fresh.finish();

    for (const Row& row : passing) {
      const int64_t weight = values_.oneIn(4) ? values_.between(2, int64_t{1} << 50) : 1;
      changes.insert(changes.end(), {{&row, weight}, {&row, -1}, {&row, 1 - weight}});
    }
    for (size_t i = 1; i < changes.size(); ++i)
      std::swap(changes[i], changes[values_.between(0, std::ssize(changes) - 1)]);
    Group group(*function_, site_);
    for (const auto& [row, weight] : changes) {
      group.add(*row, weight);
      if (values_.oneIn(8)) group.finish();
    }
    Answer answer = group.finish();
    EXPECT_EQ(answer, fresh.finish()) << sql_;
    for (const Row& row : rows) group.add(row, -1);
    EXPECT_EQ(group.size(), 0U) << sql_;
    return answer;
  }

  void expect(const std::vector<Row>& rows, const Answer& expected, double tolerance) {
    const Type& type = site_.shape.result;
    const Answer ours = accumulate(rows, randomRows(values_.between(0, 4), false));
    // Products of two variables may cancel, which leaves the server's rounding errors.
    const double scale = site_.shape.arguments.size() == 2 ? 1e5 : 0;
    if (tolerance == 0 ? ours == expected : isClose(type, ours, expected, tolerance, scale)) return;
    std::string listed;
    for (const Row& row : rows) listed += " (" + describe(row) + ")";
    ADD_FAILURE() << sql_ << " of " << site_.shape.arguments[0].baseName << listed
                  << "\n  ours:   " << ours.describe(type) << "\n  server: " << expected.describe(type);
  }

  void expectAsServer(const std::vector<Row>& rows) {
    const bool isRounded =
        isFloat(site_.shape.result) && function_->name != "sum" && function_->name != "avg";
    expect(rows, oracle_.select(sql_, site_.shape.result, site_.shape.arguments, rows).at(0),
           isRounded ? 1e-12 : 0);
  }

  Names definiteTypes(const ir::AggregateFunction& function) {
    Names names;
    for (const kernel::Oid type : function.signature) {
      const std::string& name = oracle_.typeName(type);
      const std::string element(values_.pick(Values::types()));
      names.push_back(name == "anyelement"    ? "jsonb"
                      : name == "anyarray"    ? "_" + element
                      : name == "anynonarray" ? element
                                              : name);
    }
    return names;
  }

  const uint64_t groups_ = numberFromEnvironment("DOMINO_EVALUATIONS", 40'000) / 2000 + 1;
  Oracle oracle_;
  Values values_{firstSeed(), oracle_.settings().serverVersion};
  kernel::Environment environment_{oracle_.settings()};
  const ir::AggregateFunction* function_ = nullptr;
  kernel::Site site_;
  std::string sql_;
};

TEST_F(AggregateTest, EveryAccumulatorAgreesWithTheServer) {
  for (const ir::AggregateFunction& function : ir::aggregateTable()) {
    // The other kinds are generated code.
    if (function.kind != Kind::Accumulated && function.kind != Kind::Ordered) continue;
    // These do not take what the server's take. The cases compare them, as the binder calls them.
    if (function.name == "mode" || function.name.starts_with("json_") || function.name == "jsonb_object_agg")
      continue;
    for (uint64_t group = 0; group < groups_; ++group) {
      choose(std::string(function.name), function.signature, definiteTypes(function));
      ASSERT_EQ(function_, &function);
      std::vector<Row> rows = randomRows(values_.between(0, values_.oneIn(2) ? 2 : 9), true);
      if (!rows.empty() && values_.oneIn(3)) rows.insert(rows.end(), values_.between(1, 3), Row(rows.back()));
      expectAsServer(rows);
    }
  }
}

/// The server computes with the floats' exact decimal values, and rounds once.
TEST_F(AggregateTest, FloatsAreSummedExactly) {
  const Type numeric = oracle_.type("numeric");
  for (uint64_t group = 0; group < 10 * groups_; ++group) {
    const bool isSum = values_.oneIn(2);
    choose(isSum ? "sum" : "var_samp", values_.oneOf({"float4", "float8"}));
    const Type& type = site_.shape.arguments[0];
    std::vector<Row> rows;
    std::vector<Row> exact;
    for (Row& row : randomRows(values_.between(1, 8), false)) {
      const double value = row[0].text ? std::fabs(asDouble(type, row[0].wire)) : 0;
      if (value == 0 || !(value < (type.rep() == Rep::Float32 ? 1e37 : isSum ? 1e307 : 1e150))) continue;
      if (!isSum && value < 1e-130) continue;
      exact.push_back({{fmt::format("{:.1074f}", asDouble(type, row[0].wire))}});
      rows.push_back(std::move(row));
    }
    const Type& result = site_.shape.result;
    expect(rows, oracle_.select(sql_ + "::" + result.baseName, result, {&numeric, 1}, exact).at(0),
           isSum ? 0 : 5e-16);
  }
}

TEST_F(AggregateTest, LimitsAreTheServers) {
  const struct {
    Names aggregates;
    std::string type;
    std::vector<Names> groups;
  } cases[] = {
      {{"sum", "avg", "var_pop", "stddev"},
       "float8",
       {{"1e308", "1e308"},
        {"1e200", "1"},
        {"1e200", "1e200"},
        {"-0"},
        {"-0", "0"},
        {"1", "-1"},
        {"5e-324", "0"}}},
      {{"sum", "avg"}, "float4", {{"3e38", "3e38"}, {"-0", "-0"}, {"1e-45", "1e-45"}}},
      {{"sum", "avg", "variance"},
       "numeric",
       {{"9e131071", "9e131071"}, {"1.10", "-1.1"}, {"1e-16383", "1"}}},
      {{"sum", "avg"}, "interval", {{"178000000 years", "178000000 years"}, {"2147483647 days", "1 day"}}},
      {{"sum"}, "money", {{"92233720368547758.07", "0.01"}}},
  };
  for (const auto& [aggregates, type, groups] : cases) {
    for (const std::string& name : aggregates) {
      choose(name, type);
      for (const Names& literals : groups) expectAsServer(rowsOf(literals));
    }
  }
}

TEST_F(AggregateTest, StateDoesNotGrowWithRows) {
  for (const char* type : {"int8", "numeric", "float8"}) {
    choose("sum", type);
    Names literals;
    for (int i = 0; i < 1000; ++i) literals.push_back(std::to_string(values_.between(-1'000'000, 1'000'000)));
    Group group(*function_, site_);
    for (const Row& row : rowsOf(literals)) group.add(row, 1);
    EXPECT_EQ(group.size(), 28U) << type;
  }
}

}  // namespace
}  // namespace domino::testing
