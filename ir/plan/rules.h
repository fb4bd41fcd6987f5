// The relational operators that take more than one operator of a plan. Their ids are the query's.
#pragma once

#include "ir/plan/builder.h"

namespace domino::delta {

/// Joins `right` as it changes.
Flow lowerJoin(Builder& builder, const ir::Join& join, Flow left, Flow right);

/// Joins `dimension` as it stands when each row arrives. The join is inner or left.
Flow lowerLookup(Builder& builder, const ir::Join& join, Flow input, Flow dimension);

Flow lowerAggregate(Builder& builder, const ir::Aggregate& aggregate, Flow input,
                    std::span<const ir::ColumnInfo> queryColumns);

/// Groups by `keys`, and gives the columns of the calls' results. Here the ids are the plan's, and the flow
/// loses the query's.
std::vector<ColumnId> group(Builder& builder, Flow& flow, const std::vector<ColumnId>& keys, bool byIdentity,
                            std::vector<ir::AggregateCall> calls, std::vector<ir::ColumnInfo> results);

}  // namespace domino::delta
