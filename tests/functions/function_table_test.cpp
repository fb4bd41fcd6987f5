// Walks the function table, and compares every line with the server in value, type and error.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/functions/calls.h"

namespace domino::testing {
namespace {

using kernel::Status;

constexpr const char* kTimeZones[] = {
    "UTC",           "America/New_York", "Australia/Lord_Howe", "<+05:30>-05:30", "America/Sao_Paulo",
    "Europe/London", "Pacific/Apia"};

struct Tally {
  uint64_t evaluations = 0;
  uint64_t errors = 0;
  uint64_t differences = 0;
};

/// One database, in one time zone.
class Round {
 public:
  Round(Oracle& oracle, CallMaker& maker, Values& values) : oracle_(oracle), maker_(maker), values_(values) {}

  /// Compares up to `count` rows that the table gives to this line.
  void compare(const ir::Function& line, const kernel::Collation& preferred, size_t count, Tally& tally) {
    // A line takes only some types, collations and constants.
    for (int attempt = 0; attempt < 20; ++attempt) {
      const SampleCall call = maker_.call(line, attempt < 4 ? preferred : values_.pick(oracle_.collations()));
      std::vector<Row> rows;
      std::vector<Answer> answers;
      for (size_t misses = 0; rows.size() < count && misses < 20 * (rows.size() + 1);) {
        Row row = maker_.row(call);
        if (const std::optional<Answer> answer = evaluate(call, row)) {
          rows.push_back(std::move(row));
          answers.push_back(*answer);
        } else {
          ++misses;
        }
      }
      if (!rows.empty()) return check(call, rows, answers, tally);
    }
  }

 private:
  std::optional<Answer> evaluate(const SampleCall& call, const Row& row) {
    const ir::Function& line = *call.line;
    const ir::Expression expression = call.expression(row, values_.oneIn(2) ? ~0U : values_.between(0, 7));
    if (ir::findFunction(expression, oracle_.settings()) != &line) return std::nullopt;
    const kernel::Site site = ir::makeSite(line, expression, environment_);
    for (const kernel::Oid type : environment_.enumTypes()) {
      environment_.setEnumLabels(type, {"sad", "ok", "happy", "Über"});
    }
    const Arguments arguments(call.arguments, row);
    kernel::Datum result{};
    context_.arena.reset();
    const Status status =
        line.kernel(context_, site, arguments.values, line.strict ? nullptr : arguments.nulls, result);
    EXPECT_TRUE(line.fallible || status != Status::Error) << call.sql << " is not marked as fallible";
    return Answer::ofKernel(status, context_, call.result, result);
  }

  /// An error ends a statement, so only the rows that should pass go together.
  void check(const SampleCall& call, const std::vector<Row>& rows, const std::vector<Answer>& answers,
             Tally& tally) {
    std::vector<Row> passing;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (answers[i].status != Status::Error) passing.push_back(rows[i]);
    }
    const std::vector<Answer> together = oracle_.select(call.sql, call.result, call.arguments, passing);
    const bool allPassed = together.empty() || together.front().status != Status::Error;
    for (size_t i = 0, next = 0; i < rows.size(); ++i) {
      const Answer expected =
          allPassed && answers[i].status != Status::Error
              ? together.at(next++)
              : oracle_.select(call.sql, call.result, call.arguments, {&rows[i], 1}).at(0);
      ++tally.evaluations;
      tally.errors += expected.status == Status::Error;
      if (answers[i] != expected && ++tally.differences <= 3) report(call, rows[i], answers[i], expected);
    }
  }

  void report(const SampleCall& call, const Row& row, const Answer& ours, const Answer& expected) {
    std::string types;
    for (const kernel::Type& type : call.arguments) types += type.baseName + " ";
    ADD_FAILURE() << fmt::format("{} of {}{} in {} {}\n  ours:   {}\n  server: {}", call.sql, types,
                                 describe(row), oracle_.settings().valueOr("TimeZone", ""),
                                 call.collation.name, ours.describe(call.result),
                                 expected.describe(call.result));
  }

  Oracle& oracle_;
  CallMaker& maker_;
  Values& values_;
  kernel::Environment environment_{oracle_.settings()};
  kernel::Context context_;
};

TEST(FunctionTable, EveryLineAgreesWithTheServer) {
  const uint64_t seed = firstSeed();
  const uint64_t wanted = numberFromEnvironment("DOMINO_EVALUATIONS", 40'000);
  SCOPED_TRACE(fmt::format("DOMINO_SEED={} DOMINO_EVALUATIONS={}", seed, wanted));
  Oracle oracles[] = {Oracle(Oracle::Locale::Plain), Oracle(Oracle::Locale::Turkish)};
  Values values(seed, oracles[0].settings().serverVersion);
  CallMaker makers[] = {{oracles[0], values}, {oracles[1], values}};

  const std::span<const ir::Function> table = ir::functionTable();
  const size_t rowsAtOnce = std::clamp<size_t>(wanted / table.size() / std::size(kTimeZones), 4, 50);
  std::vector<Tally> tallies(table.size());
  Tally total;
  for (size_t number = 0; number < std::size(kTimeZones) || total.evaluations < wanted; ++number) {
    Oracle& oracle = oracles[number % 2];
    oracle.setTimeZone(kTimeZones[number % std::size(kTimeZones)]);
    Round round(oracle, makers[number % 2], values);
    total = {};
    for (size_t i = 0; i < table.size(); ++i) {
      round.compare(table[i], oracle.collations()[number % oracle.collations().size()], rowsAtOnce,
                    tallies[i]);
      total.evaluations += tallies[i].evaluations;
      total.errors += tallies[i].errors;
      total.differences += tallies[i].differences;
    }
  }
  for (size_t i = 0; i < table.size(); ++i) {
    EXPECT_GT(tallies[i].evaluations, 0U) << "no call reached line " << i << ", " << table[i].name;
  }
  fmt::print("{} lines, {} evaluations, of which {} are errors; {} differences\n", table.size(),
             total.evaluations, total.errors, total.differences);
}

TEST(FunctionTable, EveryLineIsAFunctionOfTheServer) {
  Oracle oracle;
  for (const ir::Function& line : ir::functionTable()) {
    if (line.signature.empty() || line.name == "io cast") continue;
    std::string signature;
    for (const kernel::Oid type : line.signature) signature += std::to_string(type) + " ";
    const pg::Result found = oracle.connection().prepared(
        "SELECT prorettype, proisstrict, provolatile FROM pg_proc "
        "WHERE proname = $1 AND proargtypes = $2::oidvector AND pronamespace = 'pg_catalog'::regnamespace",
        {line.name, signature});
    SCOPED_TRACE(std::string(line.name) + " " + signature);
    ASSERT_EQ(found.rows(), 1);
    EXPECT_EQ(found.integer(0, 0), line.result);
    EXPECT_EQ(found.boolean(0, 1), line.strict);
    EXPECT_NE(found.text(0, 2), "v");
  }
}

}  // namespace
}  // namespace domino::testing
