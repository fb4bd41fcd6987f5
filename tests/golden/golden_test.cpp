// Each NAME.sql has what the program prints for it in NAME.out.
#include "tests/golden/golden.h"

#include <set>

#include "tests/support/service.h"

namespace domino::testing {
namespace {

using std::filesystem::path;

std::set<path> scriptsIn(const path& folder) {
  std::set<path> scripts;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".sql") scripts.insert(entry.path());
  }
  EXPECT_FALSE(scripts.empty());
  return scripts;
}

TEST(Golden, Plans) {
  for (const path& script : scriptsIn("tests/golden/plans")) {
    std::string printed;
    for (const std::string emit : {"ir", "delta"}) {
      const Outcome outcome = runDomino({"compile", script, "--emit", emit});
      EXPECT_EQ(outcome.status, 0) << outcome.output;
      printed += "== " + emit + "\n" + outcome.output;
    }
    expectGolden(path(script).replace_extension("out"), printed);
  }
}

TEST(Golden, Errors) {
  for (const path& script : scriptsIn("tests/golden/errors")) {
    const Outcome outcome = runDomino({"compile", script});
    EXPECT_EQ(outcome.status, 1) << script;
    expectGolden(path(script).replace_extension("out"), outcome.output);
  }
}

TEST(Golden, Samples) {
  for (const path& script : scriptsIn("samples")) {
    const Database database;
    const Service service(database);
    const Outcome outcome = runDomino({"sql", "--db", database.conninfo(), "-f", script});
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    expectGolden("tests/golden/samples" / script.filename().replace_extension("out"), outcome.output);
  }
}

}  // namespace
}  // namespace domino::testing
