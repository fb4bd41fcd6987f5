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
    domino({"verify"});
  }
};

TEST_F(Manual, Readme) {
  runPage("README.md");
  EXPECT_EQ(valueOf(sql_, "SELECT revenue FROM sales WHERE region = 'north'"), "15");
}

TEST_F(Manual, Tutorial) {
  runPage("docs/tutorial.md");
  EXPECT_EQ(valueOf(sql_, "SELECT r FROM by_country r"), "(NO,50)");
  EXPECT_EQ(valueOf(sql_, "SELECT r FROM by_present_country r"), "(SE,50)");
}

TEST_F(Manual, Migrations) {
  runPage("docs/migrations.md");
  EXPECT_EQ(valueOf(sql_, "SELECT string_agg(name, ' ' ORDER BY name) FROM domino.streams"),
            "click_totals page_totals");
  EXPECT_EQ(errorOf(sql_, "SELECT longest FROM page_totals"), "");
}

}  // namespace
}  // namespace domino::testing
