#include "ir/lower.h"
#include "ir/rewrite/passes.h"
#include "ir/rewrite/properties.h"

namespace domino::ir {

RelationPtr rewrite(Query& query, const RelationPtr& relation) {
  return arrange(query, decorrelate(query, anchorDimensions(query, expandSets(query, relation))));
}

Query optimize(Query query) {
  const bool readsClock = readsOf(*query.root).clock;
  if (readsClock) query.root = correlateClockJoins(query.root);
  query.root = rewrite(query, evaluateLate(query, breakTies(query, query.root)));
  if (readsClock) query.root = liftClockTests(query, findHorizons(query, query.root));
  return query;
}

}  // namespace domino::ir
