// Which leaf the rows of a node's tables belong to, as of the last cut.
#pragma once

#include <map>

#include "runtime/shards/cut/cut.h"
#include "runtime/shards/cut/transaction.h"

namespace domino::shards {

/// What tells that a node's tables have changed without a word in its WAL.
struct Facts {
  /// Changes were missed if one gets another value. An empty one is not known now, and stays as it was.
  std::map<std::string, std::string> lasting;
  /// The tables that have the rows, each with whether it has always belonged there.
  std::map<Oid, bool> parts;
  /// Values were rewritten if both of these change: the tables' files, and a column's version.
  std::string files;
  std::map<std::string, std::string> versions;

  bool operator==(const Facts&) const = default;
};

enum class Harm { None, Shrunk, Lost };
/// Brings `known` up to date.
Harm updateFacts(Facts& known, Facts present);

/// What a node's tables are like at some time.
struct Survey {
  std::vector<Link> links;     ///< Of foreign tables.
  std::vector<Rename> types;   ///< Of all shards.
  std::map<Oid, Facts> facts;  ///< By foreign table, or by the root of a Citus table.
  /// What REPLICA IDENTITY FULL has replaced, as SQL.
  std::map<Oid, std::string> identities;
  /// Differs when a role may have lost its right to read one of the foreign tables. It is not stored.
  std::string rights;

  bool operator==(const Survey&) const = default;
};

/// Citus gives no shard a lower number.
inline constexpr int64_t kFirstShard = 102008;

/// What a node of Citus has said in its WAL.
struct Placements {
  Oid transactionTable = 0;
  Oid placementTable = 0;
  Oid shardTable = 0;
  std::map<Oid, int64_t> shardOfTable;
  /// By its id, the shard and the group of each.
  std::map<int64_t, std::pair<int64_t, int>> all;
  std::map<int64_t, Oid> leafOfShard;  ///< On the coordinator.

  void apply(const CatalogChange& change);
  /// Of a shard with several copies, only the one in the least group counts.
  std::set<int64_t> countedIn(int group) const;
};

struct Routes {
  Survey survey;
  /// Links that the survey no longer has, whose last rows are yet to be cut.
  std::vector<Link> retired;
  Placements placements;
};

std::string formatRoutes(const Routes& routes);
/// Takes an empty text too.
Routes parseRoutes(std::string_view stored);

}  // namespace domino::shards
