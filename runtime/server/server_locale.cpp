#include "runtime/server/server_locale.h"

#include <xxhash.h>

#include <algorithm>
#include <span>

#include "runtime/postgres/live_catalog.h"
#include "runtime/postgres/locale.h"

namespace domino::server {

ServerLocale::Rules ServerLocale::zone(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = zones_.find(name); known != zones_.end()) return known->second;
  return zones_.emplace(name, pg::readZone(*connections_.acquire(), name)).first->second;
}

bool ServerLocale::isOutOfDate() {
  std::unique_lock lock(mutex_);
  const auto zones = zones_;
  lock.unlock();
  if (zones.empty()) return false;
  // A backend keeps the rules that it has once loaded.
  pg::Connection fresh = connections_.endpoint().connect();
  return std::ranges::any_of(zones, [&](const auto& zone) {
    return digestOf(pg::readZone(fresh, zone.first)) != digestOf(zone.second);
  });
}

std::string ServerLocale::digestOf(const Rules& rules) {
  if (!rules) return "";
  const auto bytes = std::as_bytes(std::span(rules->changes));
  return std::to_string(XXH3_64bits(bytes.data(), bytes.size()));
}

std::optional<std::string> ServerLocale::compute(const kernel::Settings& settings,
                                                 const std::string& sql) const {
  const auto connection = connections_.acquire();
  pg::Transaction transaction(*connection);
  pg::adoptSettings(*connection, settings);
  const pg::Result value = connection->query("SELECT " + sql, {}, pg::Format::Binary);
  transaction.commit();
  return value.isNull(0, 0) ? std::nullopt : std::optional(value.text(0, 0));
}

std::string ServerLocale::versionOf(const kernel::Collation& collation) const {
  return pg::collationVersion(*connections_.acquire(), collation);
}

int ServerLocale::compare(const kernel::Collation& collation, std::string_view a, std::string_view b) const {
  return pg::compareTexts(*connections_.acquire(), collation, a, b);
}

std::string ServerLocale::map(const kernel::Collation& collation, std::string_view text,
                              kernel::text::CaseMapper::Case target) const {
  return pg::mapCase(*connections_.acquire(), collation, text, target);
}

}  // namespace domino::server
