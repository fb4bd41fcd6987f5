// The machine code that the program makes, and keeps.

#include <sys/stat.h>

#include <map>

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;

/// The cache replaces a file by renaming another, so one that is written again has a new inode.
std::map<fs::path, ino_t> inodesIn(const fs::path& folder) {
  std::map<fs::path, ino_t> inodes;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    struct stat status{};
    EXPECT_EQ(stat(file.path().c_str(), &status), 0);
    inodes[file.path()] = status.st_ino;
  }
  return inodes;
}

using CodeCache = Served;

TEST_F(CodeCache, ServesARestart) {
  createTotals();
  service_.stop();
  const fs::path cache = service_.dataDirectory() / "code";
  const auto before = inodesIn(cache);
  ASSERT_FALSE(before.empty());
  // Loading a file renews its time.
  const auto yesterday =
      std::chrono::floor<std::chrono::days>(fs::file_time_type::clock::now()) - std::chrono::days(1);
  for (const auto& [file, inode] : before) fs::last_write_time(file, yesterday);

  service_.start();
  sql_.execute("DELETE FROM t WHERE v = 5");
  EXPECT_EQ(totalsDifference(), "");
  EXPECT_EQ(inodesIn(cache), before);
  for (const auto& [file, inode] : before) EXPECT_TRUE(fs::last_write_time(file) > yesterday) << file;
}

TEST(Code, FilterWithArithmeticUsesVectorInstructions) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "filter.sql";
  writeFile(file,
            "CREATE TABLE t (k int, a int, b int);"
            "CREATE STREAM s AS (SELECT k FROM STREAMING t WHERE a * 3 + b > 100)");
  EXPECT_THAT(outputOf(runDomino({"compile", file, "--emit", "llvm"})),
              AllOf(ContainsRegex("mul[^\n]*<[0-9]+ x i32>"), ContainsRegex("add[^\n]*<[0-9]+ x i32>"),
                    ContainsRegex("icmp [a-z]+ <[0-9]+ x i32>")));
  // An addition of packed 32-bit integers: on x86-64, or on AArch64.
  EXPECT_THAT(outputOf(runDomino({"compile", file, "--emit", "asm"})),
              ContainsRegex("paddd|add\tv[0-9]+\\.4s"));
}

}  // namespace
}  // namespace domino::testing
