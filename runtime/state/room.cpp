#include "runtime/state/room.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <system_error>

#include "runtime/state/database.h"

namespace domino::state {
namespace {

constexpr uint64_t kGigabyte = 1 << 30;
/// The parts of the file system that are the reserve, and that a runaway takes at least. Neither is more than
/// a gigabyte.
constexpr uint64_t kReserveShare = 20;
constexpr uint64_t kRunawayShare = 8;
/// Joins and their ledgers keep a few times their input.
constexpr uint64_t kRunawayGrowth = 50;

std::string formatBytes(uint64_t bytes) {
  return bytes < 10 << 20 ? fmt::format("{} kB", (bytes + 1023) >> 10) : fmt::format("{} MB", bytes >> 20);
}

}  // namespace

uint64_t Room::Space::reserve() const {
  return std::min(capacity / kReserveShare, kGigabyte);
}

bool Room::Space::fits(uint64_t bytes, Claim claim) const {
  const uint64_t kept = claim == Claim::Growth ? reserve() : claim == Claim::Upkeep ? reserve() / 2 : 0;
  return free >= bytes + kept;
}

Room::Space Room::space() const {
  struct statvfs status{};
  if (statvfs(directory_.c_str(), &status) != 0 || status.f_blocks == 0) return {UINT64_MAX, UINT64_MAX};
  return {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
}

void Room::require(uint64_t bytes, Claim claim) const {
  const Space now = space();
  if (now.fits(bytes, claim)) return;
  // The text must not vary, as a wait is logged whenever its reason changes.
  throw NoRoom(fmt::format("cannot write the stored state: {}, beyond a reserve of {}",
                           std::generic_category().message(ENOSPC), formatBytes(now.reserve())));
}

void Footprint::attempt(const std::function<void()>& write) const try { write(); } catch (const NoRoom&) {
  checkRunaway();
  throw;
}

void Footprint::checkRunaway() const {
  const std::lock_guard lock(mutex_);
  // A key that is written again and again takes its room only once.
  const uint64_t bytes = spilled_ + (storedBytes_ ? std::min<uint64_t>(written_, storedBytes_()) : 0);
  const bool isLarge = bytes >= std::min(room_.space().capacity / kRunawayShare, kGigabyte);
  if (!storedBytes_ || !isLarge || bytes / kRunawayGrowth <= input_) return;
  throw Runaway(
      fmt::format("the stream fills the disk: it wrote {} for {} of input, and has not finished; "
                  "look for a join that multiplies rows, or give the data directory more room",
                  formatBytes(bytes), formatBytes(input_)));
}

void Footprint::restart(std::function<uint64_t()> storedBytes) {
  const std::lock_guard lock(mutex_);
  storedBytes_ = std::move(storedBytes);
  written_ = 0;
  // Output that is yet to be committed was made from the input so far.
  if (spilled_ == 0) input_ = 0;
}

}  // namespace domino::state
