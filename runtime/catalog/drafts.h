// The stream that CREATE OR REPLACE builds beside the one that it replaces. sql/replace.sql says more.
#pragma once

#include <set>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// After its plan is stored. Gives false if it is the same as the stream that it would replace. Throws
/// pg::Error if that one's table could not take its columns.
bool makeDraft(pg::Connection& connection, StreamId draft, StreamId replaced, const std::string& plainQuery);
bool isSameStream(pg::Connection& connection, StreamId one, StreamId other);
/// Gives a draft the options of the stream that it is to replace.
void copyOptions(pg::Connection& connection, StreamId draft, StreamId replaced);

/// Takes the locks of the switch, for the open transaction.
void lockForSwitch(pg::Connection& connection, StreamId draft);
/// Ends the old stream, whose sink must be gone, and gives the draft its table. Gives whether
/// addDeclaredKey() must follow once that has the new rows.
bool switchToDraft(pg::Connection& connection, StreamId draft, bool keepsErrors);
void addDeclaredKey(pg::Connection& connection, StreamId id);
/// For one that has replaced a stream which was never started.
void pauseStream(pg::Connection& connection, StreamId id);

/// The columns that the table will gain, or have with another type.
std::set<std::string> newColumnsOf(pg::Connection& connection, StreamId draft);
/// While a stream's table is muted, the streams that read it skip its rows. It must not be so at the commit.
void muteTable(pg::Connection& connection, StreamId id, bool mutes);

}  // namespace domino::catalog
