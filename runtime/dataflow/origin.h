// Where the rows that are flowing have come from.
#pragma once

#include <optional>

#include "ir/state_ids.h"
#include "ir/succession.h"

namespace domino::dataflow {

/// Names what the rows of one partition have put into an operator. Its bytes begin the keys of that.
struct ShareId {
  delta::StateId source;
  kernel::Oid partition;
};

/// It holds from a Source or a Ledger up to the first other operator that keeps state.
struct Origin {
  std::optional<ShareId> share;  ///< Set if the partition's rows are counted.
  bool keepsShare = false;       ///< The operator must be able to take them back.
  bool isPurge = false;          ///< The retractions are of rows that go on counting.
  /// The rows lack the values that these calls need.
  const delta::CallSet* unknown = nullptr;

  bool isPlain() const { return !keepsShare && !isPurge && unknown == nullptr; }
};

/// Sets the origin for as long as it lives.
class OriginScope {
 public:
  OriginScope(Origin& current, const Origin& origin) : current_(current), outer_(current) {
    current = origin;
  }
  OriginScope(const OriginScope&) = delete;
  ~OriginScope() { current_ = outer_; }

  const Origin& outer() const { return outer_; }

 private:
  Origin& current_;
  const Origin outer_;
};

}  // namespace domino::dataflow
