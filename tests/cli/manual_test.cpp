// The SQL of the manual runs, and gives what the manual says.

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

class Manual : public Served {
 protected:
  void runPage(const char* path) {
    const std::string page = readFile(path);
    constexpr std::string_view kFence = "```sql\n";
    std::string text;
    for (size_t at = 0; (at = page.find(kFence, at)) != std::string::npos;) {
      at += kFence.size();
      text += page.substr(at, page.find("```", at) - at);
    }
    script(text);
    // A page may end with a rebuild under way.
    sql_.execute("CALL domino.sync()");
    domino({"verify"});
  }
};

TEST_F(Manual, Readme) {
  sql_.execute("CREATE TABLE orders (region text, amount numeric)");
  runPage("README.md");
  EXPECT_EQ(valueOf(sql_, "SELECT revenue FROM sales_stream WHERE region = 'north'"), "15");
  executeStream(sql_, "DROP STREAM sales_stream");
  const std::string statement =
      "CREATE STREAM public.sales_stream AS (SELECT * FROM STREAMING public.sales) WITH (dialect = "
      "extended);";
  EXPECT_THAT(domino({"survey"}), HasSubstr(statement));
  EXPECT_THAT(readFile("README.md"), HasSubstr(statement));
}

TEST_F(Manual, Tutorial) {
  runPage("docs/tutorial.md");
  EXPECT_EQ(valueOf(sql_, "SELECT r FROM spending r"), "(SE,50)");
  EXPECT_EQ(valueOf(sql_, "SELECT r FROM spending_then r"), "(NO,50)");
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM pg_matviews"), "0");
}

TEST_F(Manual, Recipes) {
  sql_.execute("LISTEN low_stock");
  runPage("docs/recipes.md");
  EXPECT_EQ(valueOf(sql_, "SELECT r FROM last_hour r"), "(/home,1)");
  EXPECT_EQ(valueOf(sql_, "SELECT document FROM invoice_documents"),
            R"({"lines": [{"item": "tea", "price": 4}], "customer": "Acme"})");
  EXPECT_EQ(valueOf(sql_, "SELECT units FROM lifetime"), "12");
  EXPECT_EQ(valueOf(sql_, "SELECT path FROM paths WHERE id = 3"), "/archive/2024");
  EXPECT_EQ(valueOf(sql_, "SELECT (SELECT sum(total) FROM by_account), (SELECT sum(total) FROM by_day)"),
            "30");
  EXPECT_EQ(valueOf(sql_, "SELECT item FROM reorders"), "tea");
  EXPECT_TRUE(waitUntil([&] { return sql_.waitForNotification(100); }));
}

TEST_F(Manual, Migrations) {
  runPage("docs/migrations.md");
  EXPECT_EQ(valueOf(sql_, "SELECT string_agg(name, ' ' ORDER BY name) FROM domino.streams"),
            "click_totals page_totals");
  EXPECT_EQ(errorOf(sql_, "SELECT longest FROM page_totals"), "");
}

}  // namespace
}  // namespace domino::testing
