// DOMINO_SEED is the first seed, and DOMINO_SEEDS how many to run.
#include <gtest/gtest.h>

#include "tests/acceptance/case_run.h"
#include "tests/differential/scenario.h"
#include "tests/support/random.h"

namespace domino::testing {
namespace {

/// A wrong retraction would otherwise be hidden by the rebuild that it brings about.
constexpr const char* kNoDrift = R"(
CREATE VIEW drifted AS SELECT name FROM domino.streams WHERE drifts > 0;
-- check drifted = SELECT '' WHERE false
)";

TEST(Differential, RandomStreamsAgreeWithPostgres) {
  const uint64_t first = firstSeed();
  const uint64_t count = numberFromEnvironment("DOMINO_SEEDS", 30);
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string script = randomCase(seed) + kNoDrift;
    const std::string failure = runCase(script, "");
    EXPECT_TRUE(failure.empty()) << "seed " << seed << ": " << failure
                                 << "\n-- To reproduce it, save this and run build/acceptance_test FILE.\n"
                                 << script << "-- The script ends here.";
  }
}

}  // namespace
}  // namespace domino::testing
