// The transaction of CREATE STREAM, which makes the view, the table and the record.
#pragma once

#include "runtime/statements/context.h"

namespace domino::statements {

struct Created {
  /// The stream that OR REPLACE has left as it is.
  std::optional<Target> unchanged;
  /// The drafts of earlier statements for the same stream, which this one overrules.
  std::vector<StreamId> overruled;
  /// It has made nothing, for an earlier statement is making the same.
  bool mustWait = false;
};

/// Where OR REPLACE finds a stream, the new one is its draft.
Created createObjects(const Context& context, const frontend::CreateStream& statement,
                      pg::Connection& connection);

}  // namespace domino::statements
