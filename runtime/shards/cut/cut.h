// A cut, as it stands in the WAL of the catalog's database: which changes of the nodes come at that place.
//
// The decoder that meets it copies those changes into its TLog. So streams take them as one local
// transaction, and a replay takes them in the same order.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "runtime/catalog/nodes.h"
#include "runtime/tlog/tick.h"

namespace domino::shards {

using catalog::NodeId;
using tlog::Lsn;
using tlog::Oid;

/// A column that has another name or type here than on its node.
struct Rename {
  std::string from;  ///< If empty, each column of that type keeps its name.
  Oid fromType = 0;
  std::string to;
  Oid toType = 0;

  bool operator==(const Rename&) const = default;
};

/// The rows of a node's table belong to a leaf here.
struct Link {
  Oid table = 0;
  Oid leaf = 0;
  std::vector<Rename> renames;
  bool isWhole = false;  ///< The leaf has no others.

  bool operator==(const Link&) const = default;
};

struct Cut {
  /// Transactions of one node, from one position up to another.
  struct Piece {
    NodeId node = 0;
    int64_t epoch = 0;
    Lsn from = 0;
    Lsn to = 0;
    std::set<size_t> links;
    std::set<Oid> events;  ///< The tables whose events count.
  };
  /// Streams apply its changes of dimensions before its others.
  struct Passage {
    bool isCitus = false;
    std::set<Oid> truncated;  ///< Leaves, before the pieces.
    std::vector<Piece> pieces;
    /// After the pieces, these tables get the events of those names.
    std::set<Oid> lost;
    std::set<Oid> shrunk;
  };
  std::vector<Link> links;
  std::vector<Passage> passages;
  /// The tables whose changes are lost if a spool lacks a piece.
  std::set<Oid> roots;
};

std::string formatCut(const Cut& cut);
Cut parseCut(std::string_view stored);

}  // namespace domino::shards
