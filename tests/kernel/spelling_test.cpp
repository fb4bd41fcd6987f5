// Date literals, time zones and LIKE patterns, against the server.
#include <gtest/gtest.h>

#include "kernel/text/like.h"
#include "kernel/time/calendar.h"
#include "kernel/time/format.h"
#include "kernel/time/zone.h"
#include "kernel/wire.h"
#include "tests/support/cluster.h"

namespace domino::kernel {
namespace {

class SpellingTest : public ::testing::Test {
 protected:
  /// Each literal is parsed to the server's value, and that is printed as the server does.
  template <typename Parse, typename Print>
  void expectLiterals(const std::string& type, Parse parse, Print print,
                      const std::vector<std::string>& texts) {
    for (const std::string& literal : texts) {
      const auto value = parse(literal);
      ASSERT_TRUE(value) << literal;
      std::string printed;
      print(printed, *value);
      EXPECT_EQ(printed, connection_.query("SELECT $1::" + type, {literal}).text(0, 0)) << literal;
    }
  }

  int64_t micros(const pg::Result& result, int row, int column) {
    return fromWire(Rep::Int64, result.view(row, column)).int64;
  }

  testing::Database database_;
  pg::Connection connection_ = database_.connect();
  Context context_;
};

TEST_F(SpellingTest, DateAndTimeLiterals) {
  expectLiterals("date", time::parseDate, time::appendDate,
                 {"2024-02-29", "1999-1-2", "0001-02-29 BC", "4714-11-24 BC", "5874897-12-31", "-infinity"});
  expectLiterals("time", time::parseTime, time::appendTime, {"0:00", "24:00:00", "12:30:01.0500"});
  expectLiterals("timestamp", time::parseTimestamp, time::appendTimestamp,
                 {"2024-02-29", "1999-12-31T24:00", "294276-12-31 23:59:59.999999", "0044-03-15 12:00 BC"});
  expectLiterals(
      "timestamptz", [](const std::string& text) { return time::parseTimestamptz(text, true); },
      [](std::string& text, int64_t value) { time::appendTimestamptz(text, value); },
      {"2024-01-01", "2024-01-01 00:30+02", "2024-01-01T00:30:00Z", "0001-12-31 23:00-03:30 BC", "infinity"});
  expectLiterals("interval", time::parseInterval,
                 [](std::string& text, Interval value) { time::appendInterval(text, value); },
                 {"0 days", "1 Year 14 months", "2 weeks 1 day -03:04:05.5", "-1 mon", "1 mon -1 day 1 sec",
                  "99999999 hours", "100:00", "-0:01", "5 mins 3 msecs 1 usec", "99999999 years"});
}

TEST(Literals, DoubtfulOnesAreLeftToTheServer) {
  for (const char* text :
       {"2023-02-29", "0000-01-01", "01-02-03", "today", "5874898-01-01", "2024-01-01 x"}) {
    EXPECT_FALSE(time::parseDate(text)) << text;
  }
  EXPECT_FALSE(time::parseTime("24:00:01"));
  EXPECT_FALSE(time::parseTimestamp("2024-01-01 00:00:00.1234567"));
  EXPECT_FALSE(time::parseTimestamptz("2024-01-01 00:00"));
  for (const char* text : {"", "1", "1 day 2 days", "-1 day 02:00", "1.5 days", "1 hour 02:00", "infinity"}) {
    EXPECT_FALSE(time::parseInterval(text)) << text;
  }
}

TEST_F(SpellingTest, ZonesAgreeAroundClockChanges) {
  for (const char* name : {"America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "Pacific/Apia",
                           "America/Sao_Paulo", "Etc/GMT+5", "<+05:30>-05:30", "<-03>+03"}) {
    SCOPED_TRACE(name);
    connection_.query("SELECT set_config('TimeZone', $1, false)", {name});
    const auto zone = time::Zone::ofSession({.values = {{"TimeZone", name}}});
    ASSERT_TRUE(zone);
    const pg::Result rows = connection_.query(R"(
        WITH days AS (
          SELECT day FROM unnest('{0044-01-01 BC, 1883-01-01, 2011-01-01, 2050-01-01, 250000-01-01}'::timestamp[]) y,
            generate_series(y, y + '1 year', '1 day') day
          WHERE day = y OR (day + '2 days')::timestamptz - day::timestamptz <> '2 days')
        SELECT t, t::timestamptz, (t AT TIME ZONE 'UTC')::timestamp
        FROM days, generate_series(day, day + '1 day', '30 min') t)",
                                              {}, pg::Format::Binary);
    ASSERT_GT(rows.rows(), 0);
    for (int row = 0; row < rows.rows(); ++row) {
      ASSERT_EQ(zone->fromLocal(micros(rows, row, 0)), micros(rows, row, 1));
      ASSERT_EQ(zone->toLocal(micros(rows, row, 0)), micros(rows, row, 2));
    }
  }
}

TEST(Zones, DoubtfulNamesAreLeftToTheServer) {
  for (const char* name : {"EST", "CET", "UTC+3", "+02", "localtime", "Europe/../UTC", "Europe/Nowhere"}) {
    EXPECT_FALSE(time::Zone::named(name, {})) << name;
  }
  EXPECT_FALSE(time::Zone::named("UTC", {.values = {{"TimeZone", "UTC+3"}}}));
}

TEST_F(SpellingTest, EveryShortLikePattern) {
  connection_.execute(R"(
      CREATE FUNCTION words(letters text[], longest int) RETURNS SETOF text LANGUAGE sql AS $$
        WITH RECURSIVE w(s) AS (SELECT '' UNION ALL SELECT s || l FROM w, unnest(letters) l WHERE length(s) < longest)
        SELECT s FROM w $$;
      CREATE FUNCTION outcome(t text, p text) RETURNS text LANGUAGE plpgsql AS $$
        BEGIN RETURN t LIKE p; EXCEPTION WHEN OTHERS THEN RETURN SQLERRM; END $$)");
  const pg::Result rows = connection_.query(R"(
      SELECT t, p, CASE WHEN right(p, 1) = '\' THEN outcome(t, p) ELSE (t LIKE p)::text END
      FROM words(ARRAY['a', 'é', '%'], 3) t, words(ARRAY['a', 'é', '%', '_', '\'], 5) p)");
  ASSERT_GT(rows.rows(), 100'000);
  for (int row = 0; row < rows.rows(); ++row) {
    bool matches = false;
    const bool failed = text::like(context_, rows.view(row, 0), rows.view(row, 1), matches) == Status::Error;
    ASSERT_EQ(failed    ? context_.error.message
              : matches ? "true"
                        : "false",
              rows.view(row, 2))
        << rows.view(row, 0) << " LIKE " << rows.view(row, 1);
    ASSERT_TRUE(!failed || text::endsInEscape(rows.view(row, 1)));
  }
}

TEST(Like, ManyWildcardsDoNotTakeExponentialTime) {
  std::string pattern;
  for (int i = 0; i < 1000; ++i) pattern += "%a";
  Context context;
  bool matches = true;
  EXPECT_EQ(text::like(context, std::string(10'000, 'a'), pattern + "b", matches), Status::Ok);
  EXPECT_FALSE(matches);
}

}  // namespace
}  // namespace domino::kernel
