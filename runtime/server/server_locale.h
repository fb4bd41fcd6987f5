// The time zone rules and collations of one database's server, as its streams need them.
#pragma once

#include <map>
#include <mutex>

#include "kernel/text/collation.h"
#include "kernel/time/zone.h"
#include "runtime/postgres/connection_pool.h"

namespace domino::server {

/// Any thread may use it.
class ServerLocale : public kernel::text::Delegate {
 public:
  using Rules = std::shared_ptr<const kernel::time::Transitions>;

  explicit ServerLocale(pg::ConnectionPool& connections) : connections_(connections) {}

  /// It reads each zone once. Null if the server has none of that name.
  Rules zone(std::string_view name);
  /// Whether the server now has other rules for a zone that was read.
  bool isOutOfDate();
  static std::string digestOf(const Rules& rules);
  /// As kernel::Settings::compute.
  std::optional<std::string> compute(const kernel::Settings& settings, const std::string& sql) const;

  std::string versionOf(const kernel::Collation& collation) const override;
  int compare(const kernel::Collation& collation, std::string_view a, std::string_view b) const override;
  std::string map(const kernel::Collation& collation, std::string_view text,
                  kernel::text::CaseMapper::Case target) const override;

 private:
  pg::ConnectionPool& connections_;
  std::mutex mutex_;
  std::map<std::string, Rules, std::less<>> zones_;
};

}  // namespace domino::server
