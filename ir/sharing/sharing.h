// Finds the work that several plans have in common, and takes it out of them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::delta {

/// A join or an aggregate, with all that leads to it, which gives the same rows in several plans.
struct SharedPart {
  struct Use {
    size_t member;  ///< The plan's place among those given.
    OperatorId root;
    /// For each of the root's columns, its place in the part's sink.
    std::vector<size_t> places;
  };
  /// It is the first user's work, with the columns that the others need besides.
  Plan plan;
  std::vector<Use> uses;
};

/// No operator is in two parts. A plan that is null, or that has history, shares nothing.
std::vector<SharedPart> findSharedParts(const std::vector<const Plan*>& members);

/// Whether the result depends on where transactions end, so that it cannot take its rows from another plan.
bool dependsOnTransactions(const Plan& plan);

/// The operators that are still needed if the rows of `roots` come from elsewhere. Those are not among them.
std::set<OperatorId> neededWithout(const Plan& plan, const std::set<OperatorId>& roots);
/// Each root becomes a Source of no table, and what is no longer needed a Seed that nothing reads. So the
/// other operators keep their ids, and can go on with their state.
Plan withoutParts(Plan plan, const std::set<OperatorId>& roots);
inline bool readsTable(const Source& source) {
  return source.table != 0;
}

/// For each root of one member, the words that say with whom it is shared.
std::map<OperatorId, std::string> describeSharing(const std::vector<SharedPart>& parts, size_t member,
                                                  const std::vector<std::string>& names);

}  // namespace domino::delta
