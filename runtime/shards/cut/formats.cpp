// How cuts and routes are stored. Both are part of the catalog's format.
#include <nlohmann/json.hpp>

#include "runtime/shards/cut/routes.h"

namespace domino::shards {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rename, from, fromType, to, toType)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Link, table, leaf, renames, isWhole)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cut::Piece, node, epoch, from, to, links, events)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cut::Passage, isCitus, truncated, pieces, lost, shrunk)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cut, links, passages, roots)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Facts, lasting, parts, files, versions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, links, types, facts, identities)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placements, transactionTable, placementTable, shardTable, shardOfTable,
                                   all, leafOfShard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Routes, survey, retired, placements)

std::string formatCut(const Cut& cut) {
  return nlohmann::json(cut).dump();
}

Cut parseCut(std::string_view stored) {
  return nlohmann::json::parse(stored).get<Cut>();
}

std::string formatRoutes(const Routes& routes) {
  return nlohmann::json(routes).dump();
}

Routes parseRoutes(std::string_view stored) {
  return stored.empty() ? Routes{} : nlohmann::json::parse(stored).get<Routes>();
}

}  // namespace domino::shards
