// The other servers that streams read, and what they need of them.
#pragma once

#include <set>
#include <vector>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

using NodeId = int;

struct NodeAddress {
  NodeId id = 0;
  Oid server = 0;  ///< Its foreign server; 0 for a node of Citus.
  int group = -1;  ///< In Citus, where the coordinator has 0.
  std::string name;
  bool isDefined = false;  ///< The database still says where it is.
  /// Those that libpq knows say how to connect to the node. They may hold a password.
  std::map<std::string, std::string> options;
  std::set<StreamId> readers;

  bool isCitus() const { return server == 0; }
};

/// A foreign table; or a table or a partition that a stream on Citus reads.
struct RemoteLeaf {
  Oid oid = 0;
  std::string name;
  Oid server = 0;
  bool isCitus = false;
  std::set<Oid> roots;  ///< The tables that streams name.
  bool retracts = false;
  bool isDimension = false;
  std::string remoteName;  ///< Of a foreign table.
};

struct Needs {
  /// A table that a stream on Citus names.
  struct Root {
    Oid oid = 0;
    std::string name;
    bool isCitus = false;
    bool retracts = false;
  };
  std::vector<NodeAddress> nodes;
  std::map<Oid, RemoteLeaf> leaves;
  std::vector<Root> roots;
  /// The published leaves whose rows in this database no stream on Citus reads.
  std::set<Oid> unread;

  /// Null if it is not among `nodes`.
  const NodeAddress* findNode(NodeId id) const;
};
Needs readNeeds(pg::Connection& connection);
/// Whether any of these tables has rows on a node.
bool hasRemoteRows(pg::Connection& connection, const std::set<Oid>& tables);
bool isCitusTable(pg::Connection& connection, Oid table);
/// Has Citus distribute a new stream's table, if the database has Citus.
void distribute(pg::Connection& connection, Oid table, const std::string& column);

/// The running streams that read foreign tables, and whose owners have user mappings other than the
/// service's. Each has a text that differs when those may have changed.
std::map<StreamId, std::string> readMappedStreams(pg::Connection& connection);
void failForRights(pg::Connection& connection, StreamId id, const std::string& reason);

/// How far a node's changes have been taken into cuts.
struct NodeRecord {
  int64_t epoch = 0;  ///< Names one unbroken run of its slot; 0 for none.
  std::string systemId;
  int timeline = 0;
  pg::Lsn position = 0;
  std::set<pg::Lsn> pending;  ///< The transactions before it that no cut has.
  std::string routes;

  pg::Lsn resumesAt() const { return pending.empty() ? position : *pending.begin(); }
};
NodeRecord readNode(pg::Connection& connection, NodeId id);
/// Empty `routes` are unchanged ones.
pg::Connection::Request advanceNode(NodeId id, const NodeRecord& record);
void setNodeHistory(pg::Connection& connection, NodeId id, const std::string& systemId, int timeline);
void endNodeEpoch(pg::Connection& connection, NodeId id);
void forgetNode(pg::Connection& connection, NodeId id);

/// A text that each cut changes, as `domino.nodes` gives it. Nothing unless the stream reads a node.
std::optional<std::string> describeCuts(pg::Connection& connection, StreamId id);
pg::Connection::Request emitCut(std::string cut);
/// Begins the names of our slots and publications on the nodes. No copy of the database has the same.
std::string nodePrefix(pg::Connection& connection);
/// The earliest position from which one of this database's slots may give changes again.
pg::Lsn leastConfirmed(pg::Connection& connection);

}  // namespace domino::catalog
