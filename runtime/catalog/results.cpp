#include "runtime/catalog/results.h"

#include "kernel/wire_reader.h"

namespace domino::catalog {

pg::Connection::Request addErrors(StreamId id, ErrorArrays errors) {
  return {"SELECT domino_private.add_errors($1, $2, $3, $4, $5, $6)",
          {id, std::move(errors.identities), std::move(errors.sqlStates), std::move(errors.messages),
           std::move(errors.rows), std::move(errors.weights)}};
}

pg::Connection::Request putGroups(StreamId id, GroupArrays groups) {
  return {"SELECT domino_private.put_groups($1, $2, $3, $4)",
          {id, std::move(groups.aggregates), std::move(groups.keys), std::move(groups.states)}};
}

void forgetGroups(pg::Connection& connection, StreamId id) {
  connection.query("DELETE FROM domino_private.groups WHERE stream = $1", {id});
}

bool hasGroups(pg::Connection& connection, StreamId id) {
  return connection.query("SELECT FROM domino_private.groups WHERE stream = $1 LIMIT 1", {id}).rows() > 0;
}

bool hasErrors(pg::Connection& connection, StreamId id) {
  return connection.query("SELECT FROM domino_private.errors WHERE stream = $1 LIMIT 1", {id}).rows() > 0;
}

void readGroups(pg::Connection& connection, StreamId id,
                const std::function<void(size_t, std::string_view, std::string_view)>& consume) {
  const pg::Transaction transaction(connection);
  connection.query(
      "DECLARE groups CURSOR FOR SELECT aggregate, key, state FROM domino_private.groups WHERE stream = $1"
      " ORDER BY aggregate",
      {id});
  while (true) {
    const pg::Result groups = connection.query("FETCH 10000 groups", {}, pg::Format::Binary);
    if (groups.rows() == 0) return;
    for (int row = 0; row < groups.rows(); ++row)
      consume(kernel::WireReader(groups.view(row, 0)).read<int32_t>(), groups.view(row, 1),
              groups.view(row, 2));
  }
}

}  // namespace domino::catalog
