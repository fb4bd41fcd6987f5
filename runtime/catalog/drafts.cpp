#include "runtime/catalog/drafts.h"

#include "runtime/catalog/first_column.h"

namespace domino::catalog {

bool makeDraft(pg::Connection& connection, StreamId draft, StreamId replaced, const std::string& plainQuery) {
  return connection.query("SELECT domino_private.make_draft($1, $2, $3)", {draft, replaced, plainQuery})
      .boolean(0, 0);
}

bool isSameStream(pg::Connection& connection, StreamId one, StreamId other) {
  return connection
             .query(
                 "SELECT FROM domino_private.streams a, domino_private.streams b"
                 " WHERE a.id = $1 AND b.id = $2 AND domino_private.is_same_stream(a, b, NULL)",
                 {one, other})
             .rows() > 0;
}

void copyOptions(pg::Connection& connection, StreamId draft, StreamId replaced) {
  connection.query(
      "UPDATE domino_private.streams draft SET on_error = old.on_error, clock_period = old.clock_period"
      " FROM domino_private.streams old WHERE draft.id = $1 AND old.id = $2",
      {draft, replaced});
}

void lockForSwitch(pg::Connection& connection, StreamId draft) {
  connection.query("SELECT FROM domino_private.lock_for_switch($1)", {draft});
}

bool switchToDraft(pg::Connection& connection, StreamId draft, bool keepsErrors) {
  return connection.query("SELECT domino_private.switch_to_draft($1, $2)", {draft, keepsErrors})
      .boolean(0, 0);
}

std::set<std::string> newColumnsOf(pg::Connection& connection, StreamId draft) {
  const pg::Result rows = connection.query(
      "SELECT c.name FROM domino_private.streams draft"
      " JOIN domino_private.streams old ON old.id = draft.replaces,"
      " domino_private.column_changes(old.relation, draft.query) c WHERE draft.id = $1 AND action <> 'drop'",
      {draft});
  return firstColumn<std::set<std::string>>(rows);
}

void muteTable(pg::Connection& connection, StreamId id, bool mutes) {
  connection.query(
      "SELECT domino_private.emit(domino_private.tree_of(relation), $2, '')"
      " FROM domino_private.streams WHERE id = $1",
      {id, mutes ? "mute" : "unmute"});
}

void addDeclaredKey(pg::Connection& connection, StreamId id) {
  connection.query("SELECT domino_private.add_declared_key($1)", {id});
}

void pauseStream(pg::Connection& connection, StreamId id) {
  connection.query("SELECT domino_private.set_state($1, 'paused', NULL, NULL, NULL)", {id});
}

}  // namespace domino::catalog
