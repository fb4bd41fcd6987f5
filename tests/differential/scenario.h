#pragma once

#include <cstdint>
#include <string>

namespace domino::testing {

/// A random case, as tests/cases/README.md describes them: tables, streams of every shape, transactions,
/// restarts, and a check after each step.
std::string randomCase(uint64_t seed);
/// The same, with streams that share work, and that come and go in groups.
std::string randomGroups(uint64_t seed);
/// The same over foreign tables and partitions.
std::string randomShards(uint64_t seed);
/// One in which single rows change under window functions, in partitions much longer than their frames.
std::string randomWindows(uint64_t seed);
/// One of joins by inequalities, and of comparisons with scalar subqueries.
std::string randomRanges(uint64_t seed);
/// One in which rollups live through purges, replacements and wider columns.
std::string randomLifetime(uint64_t seed);

}  // namespace domino::testing
