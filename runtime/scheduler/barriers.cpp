#include "runtime/scheduler/barriers.h"

#include <charconv>

namespace domino::scheduler {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kMarker = "sync ";
/// Past this many, the newest stands for the one before it too.
constexpr size_t kMostMarkers = 64;
/// Any role can emit a message, so those that name no stream must not pile up.
constexpr size_t kMostTargets = 100'000;
constexpr auto kPatienceForUnknownStream = std::chrono::seconds(1);

}  // namespace

void Barriers::onMessage(std::string_view content, pg::Lsn commitEnd) {
  catalog::StreamId target = 0;
  if (!content.starts_with(kMarker)) return;
  if (std::from_chars(content.data() + kMarker.size(), content.data() + content.size(), target).ec !=
      std::errc{})
    return;
  {
    const std::lock_guard lock(mutex_);
    if (markers_.size() >= kMostTargets) return;
    std::deque<Marker>& markers = markers_[target];
    if (markers.size() == kMostMarkers) markers.pop_back();
    markers.push_back({commitEnd, Clock::now()});
    awaited_ = true;
  }
  alarm_.ring();
}

std::map<catalog::StreamId, pg::Lsn> Barriers::takePassed(const Test& hasPassed) {
  // The test takes the feed's lock, which the caller of onMessage() may hold.
  std::unique_lock lock(mutex_);
  const auto waiting = markers_;
  lock.unlock();

  std::map<catalog::StreamId, pg::Lsn> passed;
  std::map<catalog::StreamId, pg::Lsn> finished;
  for (const auto& [target, markers] : waiting) {
    for (const Marker& marker : markers) {
      const std::optional<bool> verdict = hasPassed(target, marker.position);
      if (!verdict.value_or(Clock::now() - marker.read > kPatienceForUnknownStream)) break;
      finished[target] = marker.position;
      if (verdict) passed[target] = marker.position;
    }
  }

  lock.lock();
  for (const auto& [target, position] : finished) {
    std::erase_if(markers_[target],
                  [last = position](const Marker& marker) { return marker.position <= last; });
    if (markers_[target].empty()) markers_.erase(target);
  }
  awaited_ = !markers_.empty();
  return passed;
}

}  // namespace domino::scheduler
