#include "ir/lower.h"
#include "ir/rewrite/passes.h"

namespace domino::ir {

Query optimize(Query query) {
  query.root = arrange(query, decorrelate(query, expandSets(query, query.root)));
  return query;
}

}  // namespace domino::ir
