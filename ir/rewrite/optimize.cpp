#include "ir/lower.h"
#include "ir/rewrite/passes.h"

namespace domino::ir {

RelationPtr rewrite(Query& query, const RelationPtr& relation) {
  return arrange(query, decorrelate(query, anchorDimensions(query, expandSets(query, relation))));
}

Query optimize(Query query) {
  query.root = rewrite(query, evaluateLate(query, breakTies(query, query.root)));
  return query;
}

}  // namespace domino::ir
