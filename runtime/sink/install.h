// The objects in the server through which a stream's table is written and its expressions are evaluated.
//
// Types, views and plain functions go in catalog::kSharedSchema. Functions that run as the stream's owner go
// in catalog::kPrivateSchema. All are named "<stream id>$...". Each call here needs an open transaction, with
// search_path set to pg_catalog.
#pragma once

#include <cstdint>

#include "ir/delta_plan.h"
#include "runtime/postgres/connection.h"

namespace domino::sink {

using StreamId = int64_t;

/// Makes what a Sink needs, for the table's present owner. The table has the plan's columns, and its primary
/// key if one is declared. Call it again in the transaction that moves the stream to a new plan or owner.
void installSink(pg::Connection& connection, StreamId stream, kernel::Oid table, const delta::Plan& plan);

/// Makes what the plan's ServerFunctions need, to run as the table's owner. An expression that is there
/// already stays, for what it calls may have been renamed since the plan was made.
void installServerFunctions(pg::Connection& connection, StreamId stream, kernel::Oid table,
                            const delta::Plan& plan);
/// Must precede those of a new plan.
void dropServerFunctions(pg::Connection& connection, StreamId stream);

/// Drops whatever is left of all this, which must precede DROP TABLE. The table keeps its indexes.
void uninstall(pg::Connection& connection, StreamId stream);
/// Drops the indexes that installSink() gave the table.
void dropIndexes(pg::Connection& connection, kernel::Oid table);

}  // namespace domino::sink
