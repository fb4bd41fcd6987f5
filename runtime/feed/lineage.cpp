#include "runtime/feed/lineage.h"

#include <fmt/core.h>

#include <sstream>

#include "runtime/catalog/feeds.h"
#include "runtime/catalog/slots.h"
#include "runtime/decoder/history.h"
#include "runtime/system/logging.h"
#include "runtime/system/unique_number.h"
#include "runtime/system/versioned_file.h"

namespace domino::feed {

namespace {

constexpr int kFileVersion = 1;

std::optional<Lineage> readLineage(const std::filesystem::path& path) {
  const std::optional<std::string> text = readVersionedFile(path, kFileVersion);
  if (!text) return std::nullopt;
  std::istringstream fields(*text);
  Lineage lineage;
  fields >> lineage.systemId >> lineage.timeline >> lineage.epoch >> lineage.log;
  return fields ? std::optional(lineage) : std::nullopt;
}

}  // namespace

LineageCheck::LineageCheck(pg::Connection& connection, const decoder::Options& decoder, int64_t feed,
                           const std::filesystem::path& directory, tlog::Log& log)
    : connection_(connection),
      replication_(decoder.endpoint.connect({.replication = true})),
      feed_(feed),
      file_(directory / "lineage"),
      log_(log),
      slot_(decoder.slot),
      confirmed_(catalog::claimSlot(connection, slot_)) {
  const pg::Result system = replication_.execute("IDENTIFY_SYSTEM");
  present_ = {.systemId = system.text(0, 0), .timeline = static_cast<int>(system.integer(0, 1))};
  const pg::Lsn serverEnd = pg::parseLsn(system.view(0, 2));

  const std::optional<catalog::FeedRecord> record = catalog::readFeed(connection, feed, present_.systemId);
  isNew_ = !record;
  moved_ = record && record->hasMoved;
  present_.epoch = record ? record->epoch : 0;

  const std::optional<Lineage> local = readLineage(file_);
  if (local && !isNew_ && local->epoch == present_.epoch) known_ = local;
  const bool isDamaged = known_ && !moved_ && confirmed_ && !log.isIntact(*confirmed_, log.end());
  if (known_ && !moved_) {
    const std::optional<pg::Lsn> sharedUpTo =
        local->timeline == present_.timeline
            ? serverEnd
            : decoder::forkPoint(replication_, local->timeline, present_.timeline);
    forked_ = !sharedUpTo || log.end() > *sharedUpTo;
    repeatsLog_ = forked_ || local->timeline != present_.timeline || !confirmed_ ||
                  decoder::slotRepeatsLog(connection, decoder, *confirmed_, log);
    // A damaged log proves no fork. It is given up like a lost one, and the slot gives its end again.
    forked_ |= !repeatsLog_ && !isDamaged;
  }

  if (moved_) {
    gap_ = "the database was restored from a dump, or its server was upgraded";
  } else if (!confirmed_) {
    gap_ = fmt::format("replication slot {} was dropped or invalidated", slot_);
  } else if (forked_) {
    gap_ = "the server's history has forked from the one that the service had read";
  } else if (isDamaged) {
    gap_ = "the TLog is damaged";
  } else if (!known_ || *confirmed_ > log.end()) {
    gap_ = "the data directory lacks changes that the slot has given";
  }
}

// The epoch changes before the slot does, so that no crash in between can hide the gap.
void LineageCheck::beginEpoch() {
  present_.epoch = uniqueNumber();
  const bool shared = feed_ == catalog::kSharedFeed;
  if (!shared) catalog::requireFreeSlot(connection_, slot_);
  if (moved_) catalog::dropSlot(connection_, slot_);
  catalog::beginEpoch(connection_, feed_, present_.epoch, present_.systemId);

  if (isNew_ && shared && confirmed_) return;
  catalog::dropSlot(connection_, slot_);
  if (shared) {
    logging::info(fmt::format("making replication slot {}, once the open transactions have ended", slot_));
    confirmed_ = catalog::createSlot(connection_, slot_);
    return;
  }
  confirmed_ = catalog::copySlot(connection_, catalog::slotName(connection_, catalog::kSharedFeed), slot_);
  if (catalog::hasFailoverSlots(connection_)) {
    replication_.execute(fmt::format("ALTER_REPLICATION_SLOT {} (FAILOVER true)", slot_));
  }
}

Lineage LineageCheck::closeGap() {
  if (gap_) {
    if (isNew_ || moved_ || !confirmed_) beginEpoch();
    // Sink commits that the slot was confirmed after may be gone with the old history.
    if (forked_) catalog::setAllBehind(connection_);
    std::filesystem::remove(file_);
    log_.reset(*confirmed_);
  }
  present_.log = gap_ ? uniqueNumber() : known_->log;
  if (gap_ || known_->timeline != present_.timeline) {
    writeVersionedFile(
        file_, kFileVersion,
        fmt::format("{} {} {} {}\n", present_.systemId, present_.timeline, present_.epoch, present_.log));
  }
  if (isNew_) gap_.reset();
  return present_;
}

}  // namespace domino::feed
