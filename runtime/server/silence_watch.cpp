#include "runtime/server/silence_watch.h"

#include "runtime/system/logging.h"

namespace domino::server {
namespace {

using namespace std::chrono_literals;

/// A wait shorter than this is not worth asking about.
constexpr auto kLongWait = 4s;

}  // namespace

// A query may rightly take any time. But if we wait for a backend that is gone, or that waits for us, then
// what lies between has lost the connection.
void SilenceWatch::look(pg::Connection& connection) {
  const Clock::time_point now = Clock::now();
  std::map<int, Wait> waits;
  std::map<int, std::shared_ptr<pg::Socket>> suspects;
  for (const std::shared_ptr<pg::Socket>& socket : sockets_->list()) {
    const uint64_t turn = socket->turns();
    const int backend = socket->backend;
    if (turn % 2 == 0 || socket->hasMovedWithin(1s)) continue;
    const auto known = waits_.find(backend);
    const Wait& wait = waits[backend] =
        known != waits_.end() && known->second.turn == turn ? known->second : Wait{turn, now};
    if (now - wait.since > kLongWait) suspects[backend] = socket;
  }
  waits_ = std::move(waits);
  if (suspects.empty()) return;

  const pg::Result backends = connection.executeWithin(
      pg::kLongestSilence,
      "SELECT pid, lower(coalesce(wait_event, '')) FROM pg_stat_activity WHERE usename = session_user");
  for (int row = 0; row < backends.rows(); ++row) {
    const auto wait = waits_.find(static_cast<int>(backends.integer(row, 0)));
    if (wait == waits_.end()) continue;
    const std::string event(backends.text(row, 1));
    if (event == "walsenderwaitforwal") wait->second.hasIdled = true;
    // A logical walsender waits in its main loop only while it cannot send, as after a keepalive has filled
    // the socket.
    const bool waitsForUs = event == "clientread" || event == "clientwrite" ||
                            event == "walsenderwritedata" || event == "walsendermain";
    if (!waitsForUs && !wait->second.hasIdled) waits_.erase(wait);
  }
  for (const auto& [backend, socket] : suspects) {
    if (!waits_.contains(backend) || now - waits_[backend].since < pg::kLongestSilence) continue;
    logging::warning("a connection to the server has gone silent, so it is given up");
    socket->cut();
  }
}

}  // namespace domino::server
