// Follows the slot over a replication connection.
#pragma once

#include <mutex>
#include <optional>

#include "runtime/decoder/assembler.h"
#include "runtime/decoder/session.h"
#include "runtime/decoder/slot.h"

namespace domino::decoder {

class Streamer {
 public:
  /// `channel` has been sent START_REPLICATION, at the log's end or before it.
  Streamer(Session& session, CopyChannel& channel);

  /// Returns when a stop is requested, when it is so far behind that a bulk read would be quicker, when
  /// the slot must be let go to be advanced, or when it need no longer be read as text.
  void run();

 private:
  void take(std::string_view message);
  void sendStatusIfDue(Clock::time_point now);
  void sendStatus(Lsn flushed, Clock::time_point now);
  /// Runs on the thread of `watch_`.
  void lookAtServer();
  /// Acts on what lookAtServer() saw, and gives whether to end the stream.
  bool heedServer(Clock::time_point now);
  void pause(size_t received, Clock::time_point now);

  Session& session_;
  CopyChannel& channel_;
  Assembler assembler_;

  Lsn confirmed_ = 0;
  bool replyRequested_ = false;
  Clock::time_point lastStatus_;

  Clock::time_point burstStart_;
  size_t burstMessages_ = 0;

  int64_t serverTime_ = 0;  ///< When it sent the latest change, in microseconds since 2000.
  bool hasLooked_ = false;
  const Clock::time_point started_ = Clock::now();
  Clock::time_point lastLook_ = started_;
  std::mutex seenMutex_;
  std::optional<SlotStatus> seen_;
  Periodic watch_;
};

}  // namespace domino::decoder
