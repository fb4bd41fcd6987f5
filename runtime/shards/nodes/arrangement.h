// How a database keeps its rows on other servers: by Citus, or by postgres_fdw.
#pragma once

#include <memory>

#include "runtime/catalog/sources.h"
#include "runtime/decoder/decoder.h"
#include "runtime/shards/cut/routes.h"

namespace domino::shards {

struct Column {
  std::string name;
  std::string remoteName;  ///< Its name on the node, if it belongs to a foreign table.
  int number = 0;
  Oid type = 0;
  std::string typeName;
  /// These two are of the type without its domains.
  std::string baseName;
  int modifier = -1;
  bool isEnum = false;
  /// Its binary form has OIDs, which differ from one server to the next.
  bool holdsOids = false;
  bool isGenerated = false;
  std::string version;
  std::map<std::string, std::string> labels;  ///< Of the enums in its type, by their OIDs.
};
/// By table.
using Columns = std::map<Oid, std::vector<Column>>;
Columns describeColumns(pg::Connection& connection, const std::set<Oid>& tables);

/// What the nodes are to give, as the catalog's database said at one time.
struct Demand {
  catalog::Needs needs;
  Columns columns;  ///< Of the foreign tables, and the roots of Citus tables.
};
Demand readDemand(pg::Connection& connection);

/// A table on a node, as a snapshot reads it.
struct Portion {
  Oid leaf;
  catalog::Leaf table;
  /// By its name here, each column that has another there.
  std::map<std::string, std::string> names;
};

/// For one node. Each call takes a connection to it, which has had sessionSql().
class Arrangement {
 public:
  virtual ~Arrangement() = default;

  virtual std::string sessionSql() const = 0;
  /// Makes the publications, and fills in how they are read. Gives false if one was not there.
  virtual bool prepare(pg::Connection& node, decoder::Options& options) const = 0;
  /// In the snapshot at which the slot begins.
  virtual Placements readPlacements(pg::Connection& node) const = 0;
  /// Publishes what is needed and no more, as far as it gets the locks at once.
  virtual void align(pg::Connection& node, const Demand& demand, Survey& survey) const = 0;
  /// In a snapshot. Throws pg::Error if the leaf or one of the columns cannot be followed, and TryAgain if it
  /// is not published yet.
  virtual std::vector<Portion> portionsOf(pg::Connection& node, const Demand& demand,
                                          const catalog::RemoteLeaf& leaf,
                                          const std::set<std::string>& columns) const = 0;
  /// Removes all of ours but the slot.
  virtual void clear(pg::Connection& node, Survey& survey) const = 0;
};

/// `name` is that of the node's slot.
std::unique_ptr<Arrangement> makeForeign(Oid server, std::string name);
std::unique_ptr<Arrangement> makeCitus(bool isCoordinator);

// What both arrangements need.

pg::Error refusal(const catalog::RemoteLeaf& leaf, const std::string& reason);
/// Throws unless the column's values mean the same here as on a node.
void requirePortable(const catalog::RemoteLeaf& leaf, const Column& column);
/// Makes a publication of all changes and one of inserts, unless both are there. Gives whether they were.
bool makePublications(pg::Connection& node, const std::string& changes, const std::string& inserts);
/// Runs the statements as one transaction. Gives false if it cannot have its locks at once.
bool tryBriefly(pg::Connection& node, const std::string& statements);

}  // namespace domino::shards
