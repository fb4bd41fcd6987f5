#include "runtime/shards/nodes/site.h"

#include <fmt/core.h>

#include "runtime/catalog/feeds.h"
#include "runtime/catalog/slots.h"
#include "runtime/system/logging.h"

namespace domino::shards {

Site::Site(const catalog::NodeAddress& address, const std::string& conninfo, const std::string& prefix)
    : slot_(fmt::format("{}_{}", prefix, address.id)) {
  std::map<std::string, std::string> options = address.options;
  if (address.isCitus()) {
    if (options.contains("host")) options["hostaddr"] = "";
    conninfo_ = pg::conninfoWith(conninfo, options);
    arrangement_ = makeCitus(address.group == 0);
  } else {
    // Whoever owns the foreign server must not be sent a password of the service's environment.
    options.try_emplace("password", "none");
    conninfo_ = pg::conninfoWith("", options);
    arrangement_ = makeForeign(address.server, slot_);
  }
}

pg::Connection Site::connect(const std::shared_ptr<pg::Sockets>& sockets) const {
  pg::Connection node = pg::Endpoint{conninfo_, sockets}.connect();
  node.executeWithin(pg::kLongestSilence,
                     "SET lock_timeout = '100ms'; SET synchronous_commit = local; SET row_security = off;" +
                         arrangement_->sessionSql());
  return node;
}

void Site::clear(pg::Connection& node, Survey& survey) const {
  catalog::dropSlot(node, slot_);
  arrangement_->clear(node, survey);
}

void clearNodes(pg::Connection& connection) {
  // What a copy knows of the nodes is the original's, which may still need it.
  if (catalog::hasMoved(connection)) return;
  const std::string prefix = catalog::nodePrefix(connection);
  for (const catalog::NodeAddress& address : catalog::readNeeds(connection).nodes) {
    const Site site(address, pg::conninfoOfHost(connection), prefix);
    if (!address.isDefined) {
      logging::warning(
          fmt::format("node {} is no longer defined, and may still have slot {}", address.name, site.slot()));
      continue;
    }
    try {
      pg::Connection node = site.connect(nullptr);
      node.execute("SET lock_timeout = '10s'");
      Survey survey = parseRoutes(catalog::readNode(connection, address.id).routes).survey;
      catalog::endNodeEpoch(connection, address.id);
      site.clear(node, survey);
    } catch (const pg::Error& error) {
      throw pg::Error(fmt::format("cannot clear node {}: {}", address.name, error.what()), "55000", "",
                      "Try again when it is back. "
                      "If it is gone for good, drop its foreign server, or remove it from Citus.");
    }
  }
}

}  // namespace domino::shards
