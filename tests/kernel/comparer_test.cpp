// Equality, order and keys of every family, against the server's own operators.
#include "kernel/comparer.h"

#include <gtest/gtest.h>

#include "kernel/container/elements.h"
#include "kernel/row.h"
#include "kernel/wire.h"
#include "tests/support/cluster.h"

namespace domino::kernel {
namespace {

using Provider = Collation::Provider;

const Collation kDefault{100, "default", Provider::Libc, "C.UTF-8", "C.UTF-8"};
const std::string kWords =
    "'', ' ', 'a', 'a ', 'A', 'ab', 'a b', 'B', 'z', 'Å', 'å', U&'a\\030A', "
    "'ä', 'é', 'e', 'ß', 'ss', 'İ', 'i', '10', '9', '_', '😀', repeat('ﷺ', 30), repeat('x', 500)";

Type typeWith(Oid base, Family family, const Collation& collation = {}) {
  return {.oid = base, .base = base, .family = family, .collation = collation};
}

Type arrayOf(const Type& element) {
  Type array = typeWith(0, Family::Array, element.collation);
  array.element = std::make_shared<Type>(element);
  return array;
}

class ComparerTest : public ::testing::Test {
 protected:
  /// Compares every pair of the values, cast to `sqlType`.
  void expectAgreement(const Type& type, const std::string& sqlType, const std::string& values) {
    ASSERT_TRUE(hasOrder(type)) << sqlType;
    const pg::Result pairs = connection_.query(
        "WITH v AS (SELECT s, s::" + sqlType + " AS x FROM unnest(ARRAY[" + values + "]::text[]) s) " +
            "SELECT a.x, b.x, a.x = b.x, a.x < b.x, a.s || ' and ' || b.s FROM v a, v b",
        {}, pg::Format::Binary);
    const Comparer comparer(environment_, type);
    for (int row = 0; row < pairs.rows(); ++row) {
      SCOPED_TRACE(sqlType + ": " + pairs.text(row, 4));
      const Datum a = fromWire(type.rep(), pairs.view(row, 0));
      const Datum b = fromWire(type.rep(), pairs.view(row, 1));
      const bool equal = pairs.view(row, 2) == "\1";
      const int order = comparer.compare(context_, a, b);
      ASSERT_EQ(comparer.equal(context_, a, b), equal);
      ASSERT_EQ(order == 0, equal);
      ASSERT_EQ(order < 0, pairs.view(row, 3) == "\1");
      ASSERT_EQ(encode(type, comparer.key(context_, a)) == encode(type, comparer.key(context_, b)), equal);
      ASSERT_TRUE(!isItsOwnKey(type) || (encode(type, a) == encode(type, b)) == equal);
    }
  }

  /// A server with another ICU must be left to order text itself.
  void expectIcuAgreement(const std::string& name, const std::string& locale, bool deterministic) {
    connection_.execute("CREATE COLLATION " + name + " (provider = icu, locale = '" + locale +
                        "', deterministic = " + (deterministic ? "true" : "false") + ")");
    Collation collation{1, name, Provider::Icu, locale};
    collation.deterministic = deterministic;
    collation.version =
        connection_.query("SELECT pg_collation_actual_version($1::regcollation)", {name}).text(0, 0);
    const Type text = typeWith(oid::Text, Family::Text, collation);
    if (!hasOrder(text)) {
      EXPECT_EQ(hasEquality(text), deterministic);
      return;
    }
    expectAgreement(text, "text COLLATE " + name, kWords);
    expectAgreement(typeWith(oid::Bpchar, Family::Bpchar, collation), "bpchar COLLATE " + name, kWords);
    expectAgreement(arrayOf(text), "text[] COLLATE " + name, "'{a,b}', '{A,b}', '{a,NULL}', '{Z}', '{å}'");
  }

  static std::string encode(const Type& type, Datum value) {
    std::string row;
    appendValue(row, type.rep(), value);
    return row;
  }

  testing::Database database_;
  pg::Connection connection_ = database_.connect();
  Environment environment_{Settings{}};
  Context context_;
};

TEST_F(ComparerTest, Scalars) {
  const std::string floats = "'0', '-0', 'NaN', '-NaN', 'inf', '-inf', '1.5', '-1e-30'";
  expectAgreement(builtinType(oid::Float4), "float4", floats);
  expectAgreement(builtinType(oid::Float8), "float8", floats);
  expectAgreement(builtinType(oid::Bool), "bool", "'t', 'f'");
  expectAgreement(builtinType(oid::Int2), "int2", "'-32768', '0', '256', '1'");
  expectAgreement(builtinType(oid::Date), "date", "'-infinity', '0044-03-15 BC', '2000-01-01', 'infinity'");
  expectAgreement(builtinType(oid::Numeric), "numeric",
                  "'0', '0.00', '2.5', '2.50', '2.5000000000000000000000000000', '100', '1e2', '1e30', "
                  "'1000000000000000000000000000000.0', '-1e30', 'NaN', 'inf', '-inf'");
  expectAgreement(builtinType(oid::Interval), "interval",
                  "'0', '1 day -24 hours', '1 mon', '30 days', '720 hours', '-1 day', '178000000 years', "
                  "'-178000000 years', '213503982 days 08:01:49.551616'");
}

TEST_F(ComparerTest, TextAndBytes) {
  connection_.execute("CREATE EXTENSION citext");
  expectAgreement(builtinType(oid::Text), "text COLLATE \"C\"", kWords);
  expectAgreement(typeWith(oid::Text, Family::Text, kDefault), "text", kWords);
  expectAgreement(typeWith(oid::Bpchar, Family::Bpchar, kDefault), "bpchar", kWords);
  expectAgreement(typeWith(0, Family::Citext, kDefault), "citext", kWords);
  expectAgreement(builtinType(oid::Bytea), "bytea", R"('', '\x00', '\x0000', '\x7f', '\x80', '\xff')");
}

TEST_F(ComparerTest, IcuCollations) {
  expectIcuAgreement("swedish", "sv", true);
  expectIcuAgreement("by_number", "und-u-kn", true);
  expectIcuAgreement("case_blind", "und-u-ks-level2", false);
  expectIcuAgreement("accent_blind", "und-u-ks-level1-ka-shifted", false);
}

TEST_F(ComparerTest, Jsonb) {
  expectAgreement(typeWith(oid::Jsonb, Family::Jsonb, kDefault), "jsonb", R"(
      'null', 'true', 'false', '0', '0.0', '1', '1.0', '10', '1.05', '1.5', '-1', '-1.50', '-1.5', '-10', '-0.5',
      '""', '"1.0"', '"1"', '"a"', '"a\n"', '"a\""', '"a\u0001"', '"a\\"', '"a!"', '"é"', '[]', '[[]]', '[null]',
      '[1]', '[1.00]', '[2]', '[1, 2]', '[[1], 2]', '["],", 1.0]', '["],", 1]', '[{}]', '[true]', '{}',
      '{"a": 1}', '{"a": 1.0}', '{"aa": 1}', '{"b": 1}', '{"b": 1, "aa": 2}', '{"c": 1, "b": 2}',
      '{"a": []}', '{"a": null}', '{"a": {"b": [1.10]}}', '{"a": {"b": [1.1]}}')");
}

TEST_F(ComparerTest, Arrays) {
  expectAgreement(
      arrayOf(builtinType(oid::Numeric)), "numeric[]",
      "'{}', '{NULL}', '{1}', '{1.0}', '{1,2}', '{1,NULL}', '[0:1]={1,2}', '{{1,2}}', '{{1},{2}}', "
      "'{2}', '{1,2,3}', '[2:2][1:2]={{1,2}}'");
  expectAgreement(arrayOf(typeWith(oid::Jsonb, Family::Jsonb, kDefault)), "jsonb[]",
                  "'{1}', '{1.0}', '{null}', '{\"null\"}', '{[]}'");
}

TEST_F(ComparerTest, EnumsFollowTheirLabels) {
  constexpr Oid kMood = 20'000;
  const Type mood = typeWith(kMood, Family::Enum);
  const Comparer comparer(environment_, mood);
  EXPECT_EQ(environment_.enumTypes(), std::vector{kMood});
  connection_.execute("CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy')");
  environment_.setEnumLabels(kMood, {"sad", "ok", "happy"});
  expectAgreement(mood, "mood", "'happy', 'ok', 'sad'");
  EXPECT_FALSE(environment_.missedEnumLabel());

  const Datum known{.bytes = Bytes::of("ok")};
  const Datum added{.bytes = Bytes::of("calm")};
  comparer.compare(context_, added, known);
  EXPECT_TRUE(environment_.missedEnumLabel());
  environment_.setEnumLabels(kMood, {"sad", "calm", "ok", "happy"});
  EXPECT_LT(comparer.compare(context_, added, known), 0);
  EXPECT_FALSE(environment_.missedEnumLabel());
}

TEST(Collations, ThoseThatMayDifferHaveNoOrder) {
  Collation icu{1, "old", Provider::Icu, "sv"};
  icu.version = "58.0.6.50";
  const Collation libc{1, "absent", Provider::Libc, "xx_XX.UTF-8", "xx_XX.UTF-8", "", "2.17"};
  for (const Collation& collation : {icu, libc}) {
    const Type text = typeWith(oid::Text, Family::Text, collation);
    EXPECT_TRUE(hasEquality(text));
    EXPECT_FALSE(hasOrder(text));
    EXPECT_FALSE(hasOrder(arrayOf(text)));
  }
  icu.deterministic = false;
  EXPECT_FALSE(hasEquality(typeWith(oid::Text, Family::Text, icu)));
  EXPECT_FALSE(hasEquality(typeWith(0, Family::Citext, builtinType(oid::Text).collation)));
}

TEST_F(ComparerTest, ElementsAreThoseThatTheServerUnnests) {
  const auto expectElements = [&](Elements elements, const std::string& call) {
    const pg::Result rows = connection_.query("SELECT " + call, {}, pg::Format::Binary);
    for (int row = 0; row < rows.rows(); ++row) {
      Datum value{.bytes = Bytes::of("")};
      ASSERT_TRUE(elements.advance());
      EXPECT_EQ(elements.read(context_.arena, value), !rows.isNull(row, 0));
      EXPECT_EQ(rows.isNull(row, 0) ? "" : value.bytes.view(), rows.view(row, 0));
    }
    EXPECT_FALSE(elements.advance());
  };
  const std::string json = R"('[1.50, null, "a\"\n\u0002,", [[], {"]": 1}], {}, true]'::jsonb)";
  const std::string array = "'{{a,NULL},{\"\",d}}'::text[]";
  const pg::Result values = connection_.query("SELECT " + json + ", " + array, {}, pg::Format::Binary);
  const Bytes jsonb = Bytes::of(values.view(0, 0));
  expectElements(*Elements::ofJsonb(context_, jsonb, false), "jsonb_array_elements(" + json + ")");
  expectElements(*Elements::ofJsonb(context_, jsonb, true), "jsonb_array_elements_text(" + json + ")");
  expectElements(Elements::ofArray(Bytes::of(values.view(0, 1)), Rep::Bytes), "unnest(" + array + ")");
  EXPECT_FALSE(Elements::ofJsonb(context_, Bytes::of("\1{}"), false));
  EXPECT_EQ(context_.error.message, "cannot extract elements from an object");
}

}  // namespace
}  // namespace domino::kernel
