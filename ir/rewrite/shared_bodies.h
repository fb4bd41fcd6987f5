// Lets a rewrite enter the body of a Shared, which stays shared.
#pragma once

#include <map>

#include "ir/build.h"
#include "ir/walk.h"

namespace domino::ir {

class SharedBodies {
 public:
  /// Calls `rewrite` once for each body.
  RelationPtr map(Shared shared, const RelationMapper& rewrite) {
    RelationPtr& body = rewritten_[shared.body];
    if (!body) body = rewrite(shared.body);
    shared.body = body;
    return makeRelation(std::move(shared));
  }

 private:
  std::map<RelationPtr, RelationPtr> rewritten_;
};

}  // namespace domino::ir
