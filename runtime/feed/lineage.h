// Whether a TLog still continues the server's history, and starting it anew where it does not.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/decoder/decoder.h"
#include "runtime/postgres/lsn.h"
#include "runtime/tlog/log.h"

namespace domino::feed {

/// Which history a TLog's positions belong to.
struct Lineage {
  std::string systemId;
  int timeline = 0;
  int64_t epoch = 0;  ///< Names one unbroken run of the slot.
  int64_t log = 0;    ///< Names one unbroken run of the TLog.
};

/// Compares a feed's TLog with the server, as they are when it is made.
class LineageCheck {
 public:
  /// `connection` holds the service's lock.
  LineageCheck(pg::Connection& connection, const decoder::Options& decoder, int64_t feed,
               const std::filesystem::path& directory, tlog::Log& log);

  /// Why the slot cannot continue the log, if it cannot.
  const std::optional<std::string>& gap() const { return gap_; }
  /// The lineage of what the log holds now, if the streams' positions belong to it.
  const std::optional<Lineage>& known() const { return known_; }
  /// Whether the server has all of that history too, and not only the part up to those positions.
  bool isSound() const { return known_ && !moved_ && !forked_ && repeatsLog_; }
  /// How far the slot was confirmed. Call it after closeGap().
  pg::Lsn confirmed() const { return confirmed_.value_or(0); }

  /// Closes the gap, if there is one, by emptying the log. Gives the lineage from here on.
  Lineage closeGap();

 private:
  void beginEpoch();

  pg::Connection& connection_;
  pg::Connection replication_;
  const int64_t feed_;
  const std::filesystem::path file_;
  tlog::Log& log_;
  const std::string slot_;
  Lineage present_;
  bool isNew_ = false;
  bool moved_ = false;  ///< The catalog came from another database, by a dump or an upgrade.
  bool forked_ = false;
  bool repeatsLog_ = true;  ///< The slot was not found to give other transactions than the log has.
  std::optional<pg::Lsn> confirmed_;
  std::optional<Lineage> known_;
  std::optional<std::string> gap_;
};

}  // namespace domino::feed
