// What a stream's work has come to, for those who watch it.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/catalog/record.h"

namespace domino::server {

/// Totals are since the service connected.
struct Figures {
  uint64_t rowsIn = 0;
  uint64_t rowsOut = 0;
  uint64_t steps = 0;
  double stepSeconds = 0;  ///< Of all steps.
  uint64_t stateBytes = 0;
  std::optional<uint64_t> backfillRows;
  std::optional<uint64_t> backfillTotal;  ///< The server's estimate.
  std::optional<uint64_t> backfillWritten;
  std::optional<uint64_t> backfillChanges;  ///< All that it must write.
  std::string waitingFor;
  /// Where the stream stands, if changes of its tables lie beyond.
  std::optional<catalog::Position> behindAt;
  /// When the first transaction beyond that committed, in seconds since 1970.
  std::optional<double> behindSince;
  /// Since when a node of its has not been read, in seconds since 1970.
  std::optional<double> heldSince;

  bool operator==(const Figures&) const = default;
};

/// Any thread may use it.
class Gauges {
 public:
  /// Each update adds to `changeCount`.
  explicit Gauges(std::atomic<uint64_t>& changeCount) : changeCount_(changeCount) {}

  template <typename Change>
  void update(Change change) {
    std::lock_guard lock(mutex_);
    change(figures_);
    ++changeCount_;
  }
  Figures read() const {
    std::lock_guard lock(mutex_);
    return figures_;
  }

 private:
  std::atomic<uint64_t>& changeCount_;
  mutable std::mutex mutex_;
  Figures figures_;
};

}  // namespace domino::server
