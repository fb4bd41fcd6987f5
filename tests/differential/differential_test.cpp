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

void runSeeds(std::string (*write)(uint64_t seed), uint64_t usualCount) {
  const uint64_t first = firstSeed();
  const uint64_t count = numberFromEnvironment("DOMINO_SEEDS", usualCount);
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string script = write(seed) + kNoDrift;
    const std::string failure = runCase(script, "");
    EXPECT_TRUE(failure.empty()) << "seed " << seed << ": " << failure
                                 << "\n-- To reproduce it, save this and run build/acceptance_test FILE.\n"
                                 << script << "-- The script ends here.";
  }
}

TEST(Differential, RandomStreamsAgreeWithPostgres) {
  runSeeds(randomCase, 30);
}

TEST(Differential, RandomStreamsAgreeInGroups) {
  runSeeds(randomGroups, 12);
}

TEST(Differential, RandomStreamsAgreeOverOtherServers) {
  runSeeds(randomShards, 10);
}

TEST(Differential, WindowsFollowChangesOfAFewRows) {
  runSeeds(randomWindows, 6);
}

TEST(Differential, JoinsByInequalitiesAgreeWithPostgres) {
  runSeeds(randomRanges, 5);
}

TEST(Differential, RollupsLiveThroughPurgesAndChanges) {
  runSeeds(randomLifetime, 12);
}

}  // namespace
}  // namespace domino::testing
