#include "runtime/catalog/nodes.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "runtime/catalog/first_column.h"
#include "runtime/catalog/sources.h"

namespace domino::catalog {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeAddress, id, server, group, name, isDefined, options, readers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RemoteLeaf, oid, name, server, isCitus, roots, retracts, isDimension,
                                   remoteName)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Needs::Root, oid, name, isCitus, retracts)

const NodeAddress* Needs::findNode(NodeId id) const {
  const auto found = std::ranges::find(nodes, id, &NodeAddress::id);
  return found == nodes.end() ? nullptr : &*found;
}

Needs readNeeds(pg::Connection& connection) {
  const auto all =
      nlohmann::json::parse(connection.prepared("SELECT domino_private.needs_of_nodes()").view(0, 0));
  Needs needs;
  all.at("nodes").get_to(needs.nodes);
  all.at("roots").get_to(needs.roots);
  all.at("unread").get_to(needs.unread);
  for (const nlohmann::json& leaf : all.at("leaves")) leaf.get_to(needs.leaves[leaf.at("oid")]);
  return needs;
}

bool hasRemoteRows(pg::Connection& connection, const std::set<Oid>& tables) {
  return connection
      .prepared(
          "SELECT bool_or(is_citus OR ftrelid IS NOT NULL) FROM domino_private.tables"
          " LEFT JOIN domino_private.leaves USING (relation) LEFT JOIN pg_foreign_table ON ftrelid = leaf"
          " WHERE relation = ANY ($1::oid[]::regclass[])",
          {pg::arrayOf(tables)})
      .boolean(0, 0);
}

bool isCitusTable(pg::Connection& connection, Oid table) {
  return connection.prepared("SELECT domino_private.is_citus($1::oid)", {table}).boolean(0, 0);
}

void distribute(pg::Connection& connection, Oid table, const std::string& column) {
  connection.query("SELECT domino_private.distribute($1::oid, $2)", {table, column});
}

std::map<StreamId, std::string> readMappedStreams(pg::Connection& connection) {
  const pg::Result rows = connection.prepared(R"(
      SELECT id, md5(concat(owner, (SELECT string_agg(m::text, '' ORDER BY umid) FROM pg_user_mappings m WHERE umuser IN (0, owner))))
      FROM domino_private.streams WHERE state = 'running' AND owner <> domino_private.service_role()
        AND id IN (SELECT stream FROM domino_private.remote_readings() WHERE server <> 0))");
  std::map<StreamId, std::string> streams;
  for (int row = 0; row < rows.rows(); ++row) streams[rows.integer(row, 0)] = rows.text(row, 1);
  return streams;
}

void failForRights(pg::Connection& connection, StreamId id, const std::string& reason) {
  connection.query(
      "UPDATE domino_private.streams SET state = 'failed', failure = 'rights',"
      " full_error = NULL, last_error = $2"
      " WHERE id = $1 AND state = 'running' AND NOT building",
      {id, "its owner can no longer read a foreign table: " + reason});
}

NodeRecord readNode(pg::Connection& connection, NodeId id) {
  const pg::Result row = connection.query(
      "SELECT epoch, system_id, timeline, lsn, to_json(pending), routes"
      " FROM domino_private.nodes WHERE id = $1",
      {id});
  return {row.integer(0, 0),
          row.text(0, 1),
          static_cast<int>(row.integer(0, 2)),
          pg::parseLsn(row.view(0, 3)),
          nlohmann::json::parse(row.view(0, 4)).get<std::set<pg::Lsn>>(),
          row.text(0, 5)};
}

pg::Connection::Request advanceNode(NodeId id, const NodeRecord& record) {
  return {
      "UPDATE domino_private.nodes SET epoch = coalesce(nullif($2::bigint, 0), epoch), lsn = $3,"
      " pending = $4, routes = coalesce(nullif($5, ''), routes) WHERE id = $1",
      {id, record.epoch, pg::formatLsn(record.position), pg::arrayOf(record.pending), record.routes}};
}

void setNodeHistory(pg::Connection& connection, NodeId id, const std::string& systemId, int timeline) {
  connection.query("UPDATE domino_private.nodes SET system_id = $2, timeline = $3 WHERE id = $1",
                   {id, systemId, timeline});
}

void endNodeEpoch(pg::Connection& connection, NodeId id) {
  connection.query("UPDATE domino_private.nodes SET epoch = 0 WHERE id = $1", {id});
}

void forgetNode(pg::Connection& connection, NodeId id) {
  connection.query("DELETE FROM domino_private.nodes WHERE id = $1", {id});
}

std::optional<std::string> describeCuts(pg::Connection& connection, StreamId id) {
  return firstValue(
      connection.query("SELECT sum(position - '0/0') FROM domino.nodes"
                       " WHERE EXISTS (SELECT FROM domino_private.remote_readings() WHERE stream = $1)",
                       {id}));
}

pg::Connection::Request emitCut(std::string cut) {
  return {"SELECT domino_private.emit($1, 'cut', $2)", {kCutEvents, pg::Parameter::binary(std::move(cut))}};
}

std::string nodePrefix(pg::Connection& connection) {
  return connection
      .execute(
          "SELECT 'domino_node_' ||"
          " left(md5(concat_ws(' ', system_identifier, oid, 'domino_private.streams'::regclass::oid)), 12)"
          " FROM pg_control_system(), pg_database WHERE datname = current_database()")
      .text(0, 0);
}

pg::Lsn leastConfirmed(pg::Connection& connection) {
  return pg::parseLsn(
      connection
          .prepared("SELECT min(coalesce(confirmed_flush_lsn, '0/0')) FROM domino_private.slots"
                    " LEFT JOIN pg_replication_slots ON slot_name = slot")
          .view(0, 0));
}

}  // namespace domino::catalog
