// The rewrites that `optimize` runs, in this order. Each adds the columns that it needs to the query.
#pragma once

#include "ir/walk.h"

namespace domino::ir {

/// Makes a left join with a dimension lateral, if the clock decides which of its rows match.
RelationPtr correlateClockJoins(const RelationPtr& relation);

/// Makes the copies of a LIMIT or a window, as of a WITH query that is used twice, agree among rows that tie.
RelationPtr breakTies(Query& query, const RelationPtr& relation);

/// Spares subqueries and lateral joins the rows that PostgreSQL spares them, and so their errors.
RelationPtr evaluateLate(Query& query, const RelationPtr& root);

/// Runs the next four. The relation has no free columns.
RelationPtr rewrite(Query& query, const RelationPtr& relation);

/// Leaves no set operation but UNION ALL, and no VALUES that uses a column or a subquery.
RelationPtr expandSets(Query& query, const RelationPtr& relation);

/// Moves each subquery or lateral join that reads only dimensions below the joins and subqueries that bring
/// in other streams than the one whose columns it uses.
RelationPtr anchorDimensions(Query& query, const RelationPtr& relation);

/// Leaves no subquery, and no lateral join but that of an Unnest. The relation has no free columns.
RelationPtr decorrelate(Query& query, const RelationPtr& relation);

/// Pushes filters down, pulls projections up and orders joins. The relation is decorrelated.
RelationPtr arrange(Query& query, const RelationPtr& relation, std::vector<ExprPtr> filters = {});

/// Gives each streamed table the horizon that the filters above it imply, if they imply one.
RelationPtr findHorizons(const Query& query, const RelationPtr& root);

/// Maps the part of streamed rows that has the `needed` columns, and comes before the clock's tests of those
/// rows. The mapper adds one column, which is passed up. Throws Unsupported if there is no such part.
RelationPtr beforeClock(const Query& query, const RelationPtr& rows, const ColumnSet& needed, ColumnId added,
                        const RelationMapper& mapper);

/// Moves the tests of the clock above the joins with dimensions. So a row meets a dimension when it is
/// committed, whenever the clock lets it in.
RelationPtr liftClockTests(const Query& query, const RelationPtr& root);

}  // namespace domino::ir
