// Takes a stream's history across domino.alter_source, which has made columns of its tables wider.
//
// The old plan stops wherever its table stands, and the new one goes on from there: it reads the changes from
// before the DDL as if they had the new types.
#pragma once

#include "runtime/stream/runner.h"

namespace domino::stream {

/// While the old plan is loaded: stores its state as the table has it, if it can.
void settleBeforeWidening(Context& context);
/// In the transaction that stores the new plan: converts the groups in the server, and notes the old plan.
void widenGroups(Context& context, pg::Connection& connection, const delta::Plan& plan);
/// Once the new plan is loaded: converts the old one's state, and commits. Null if that is lost.
std::unique_ptr<Runner> widenState(Context& context, const Caller& caller);

/// Whether the table should have all that the stream's groups and ledgers give, and nothing else.
bool showsAllGroups(Context& context);

}  // namespace domino::stream
