#include "runtime/decoder/streamer.h"

#include <utility>

#include "kernel/endian.h"

namespace domino::decoder {

namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kStatusInterval = 3s;
/// How soon to look again while the slot is confirmed short of the log's end.
constexpr Clock::duration kConfirmPoll = 50ms;
constexpr Clock::duration kIdlePoll = 1s;
constexpr Clock::duration kLookSpacing = 2s;
constexpr int64_t kLateMicros = 1'000'000;

// The walsender writes each message by itself, and waking us costs it more than decoding the row did. So in a
// burst we nap, and let messages gather: briefly, since a Unix socket holds only a few hundred.
constexpr Clock::duration kNap = 200us;
constexpr Clock::duration kBurstWindow = 1ms;
constexpr size_t kBurstMessages = 12;
constexpr size_t kFloodMessages = 100;

}  // namespace

Streamer::Streamer(Session& session, CopyChannel& channel)
    : session_(session),
      channel_(channel),
      assembler_(session.options, session.log, session.listener, session.counters, session.readsText),
      watch_(session.options.watchInterval, [this] { lookAtServer(); }) {}

void Streamer::run() {
  const std::function<void(std::string_view)> consume = [this](std::string_view message) { take(message); };
  size_t received = 0;
  while (!session_.waiter.isStopped()) {
    size_t count = channel_.receive(consume);
    if (channel_.isDone()) {
      assembler_.publish();
      throw pg::Error("the server ended the replication stream", "08006");
    }
    received += count;
    Clock::time_point now = Clock::now();
    std::optional<Clock::time_point> due = assembler_.dueWhenDry();
    if (count == 0 && due && *due <= now) assembler_.publish();
    if (channel_.hasBegun()) sendStatusIfDue(now);
    session_.report();
    if (heedServer(now)) return assembler_.publish();
    if (count == 0) pause(std::exchange(received, 0), now);
  }
  assembler_.publish();
}

void Streamer::take(std::string_view message) {
  kernel::WireReader wire(message);
  char tag = wire.byte();
  if (tag == 'w') {
    wire.take(2 * sizeof(Lsn));
    serverTime_ = static_cast<int64_t>(wire.read<uint64_t>());
    assembler_.consume(wire.rest());
  } else if (tag == 'k') {
    assembler_.reach(wire.read<uint64_t>());
    wire.read<uint64_t>();  // The server's time.
    replyRequested_ |= wire.byte() != 0;
  } else {
    throw pgoutput::ProtocolError("a replication message of unknown kind");
  }
}

void Streamer::sendStatusIfDue(Clock::time_point now) {
  Lsn confirmable = std::max(confirmed_, session_.confirmable());
  if (std::exchange(replyRequested_, false)) {
    assembler_.publish();
    // A server that is shutting down waits until we have flushed all that it sent, or, if we name no flushed
    // position, until we have received it.
    sendStatus(confirmable >= assembler_.position() ? confirmable : 0, now);
  } else if (confirmable > confirmed_ || now - lastStatus_ >= kStatusInterval) {
    sendStatus(confirmable, now);
  }
}

void Streamer::sendStatus(Lsn flushed, Clock::time_point now) {
  auto sinceUnixEpoch = std::chrono::system_clock::now().time_since_epoch() / 1us;
  std::string message = "r";
  kernel::appendBigEndian<uint64_t>(message, assembler_.position());
  // The application's commits wait for a synchronous standby. One that names no flushed position is never
  // chosen.
  Lsn named = session_.isSynchronousStandby ? 0 : flushed;
  kernel::appendBigEndian<uint64_t>(message, named);
  kernel::appendBigEndian<uint64_t>(message, named);
  kernel::appendBigEndian<uint64_t>(message, sinceUnixEpoch - pgoutput::kEpochMicros);
  // Replies show that a quiet connection still works.
  message += static_cast<char>(now - lastStatus_ >= kStatusInterval);
  channel_.send(message);
  confirmed_ = std::max(confirmed_, flushed);
  lastStatus_ = now;
}

void Streamer::lookAtServer() try {
  pg::Connection connection = connect(session_.options);
  SlotStatus status = readSlotStatus(connection, session_.options.slot);
  std::lock_guard lock(seenMutex_);
  seen_ = std::move(status);
} catch (const pg::Error&) {
  // A server with no connection to spare is no reason to give up the one that we have.
}

bool Streamer::heedServer(Clock::time_point now) {
  const std::optional<Recoder>& recoder = assembler_.recoder();
  if (recoder && now - recoder->lastNeeded() > session_.options.watchInterval &&
      !assembler_.inTransaction()) {
    session_.readsText = false;
    return true;
  }

  const pgoutput::Begin& latest = assembler_.latestBegin();
  bool isLate = latest.commitTime != 0 && serverTime_ - latest.commitTime > kLateMicros;
  if (now - lastLook_ >= kLookSpacing && (isLate || !hasLooked_)) {
    watch_.hurry();
    hasLooked_ = true;
    lastLook_ = now;
    serverTime_ = 0;
  }

  std::unique_lock lock(seenMutex_);
  std::optional<SlotStatus> status = std::exchange(seen_, std::nullopt);
  lock.unlock();
  if (!status) return false;
  session_.note(*status);
  if (status->isSynchronousStandby) {
    if (channel_.hasBegun()) sendStatus(confirmed_, now);
    bool isDue =
        now - started_ >= session_.options.watchInterval && session_.confirmable() > status->confirmed;
    if (isDue && !assembler_.inTransaction()) return true;
  }
  // Leaving throws away the open transaction, so it must be a small part of the backlog.
  Lsn reached = std::max(latest.commit.lsn, assembler_.position());
  return session_.mayReadInBulk && status->walEnd > reached &&
         reached - assembler_.position() < (status->walEnd - reached) / 4 &&
         planBulkRead(session_.options, *status, reached).has_value();
}

void Streamer::pause(size_t received, Clock::time_point now) {
  if (now - burstStart_ > kBurstWindow) {
    burstStart_ = now;
    burstMessages_ = 0;
  }
  burstMessages_ += received;

  Clock::duration timeout = confirmed_ < session_.log.end() ? kConfirmPoll : kIdlePoll;
  const std::optional<Clock::time_point> due = assembler_.dueWhenDry();
  if (due) timeout = std::min(timeout, *due - now);
  if (due && burstMessages_ < kFloodMessages) {
    // Whatever comes meanwhile would wait for the same tick.
    session_.waiter.wait(std::min(timeout, kBurstWindow));
  } else if (received > 0 && burstMessages_ >= kBurstMessages) {
    session_.waiter.wait(std::min(timeout, kNap));
  } else {
    session_.waiter.wait(timeout, channel_.socket());
  }
}

}  // namespace domino::decoder
