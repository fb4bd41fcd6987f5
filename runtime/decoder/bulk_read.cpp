#include "runtime/decoder/bulk_read.h"

#include "runtime/decoder/assembler.h"
#include "runtime/postgres/lsn.h"

namespace domino::decoder {

namespace {

using namespace std::chrono_literals;

/// The signature, flags and extension length that precede the first row of a binary COPY.
constexpr size_t kCopyHeaderSize = 19;
constexpr uint16_t kCopyTrailer = 0xFFFF;

/// Runs a statement to its end and gives true, or gives up the connection when a stop is requested.
bool runStatement(Session& session, pg::Connection& connection, CopyChannel& channel,
                  const std::function<void(std::string_view)>& consume) {
  while (!channel.isDone()) {
    if (session.waiter.isStopped()) {
      connection.socket()->cut();
      return false;
    }
    if (channel.receive(consume) == 0 && !channel.isDone()) session.waiter.wait(1s, channel.socket());
    session.report();
  }
  return true;
}

}  // namespace

BulkRead::BulkRead(Session& session, pg::Connection& connection, const BulkRange& range)
    : session_(session),
      connection_(connection),
      until_(range.until),
      channel_(connection, bulkReadSql(session.options, range, session.readsText)) {}

void BulkRead::finish(const std::function<void()>& onSlotFree) {
  Assembler assembler(session_.options, session_.log, session_.listener, session_.counters,
                      session_.readsText);
  bool isFirst = true;
  bool finished = runStatement(session_, connection_, channel_, [&](std::string_view row) {
    kernel::WireReader wire(row);
    if (isFirst) {
      isFirst = false;
      wire.take(kCopyHeaderSize);
      onSlotFree();
    }
    if (wire.read<uint16_t>() == kCopyTrailer) return;
    std::string_view message = wire.take(wire.read<uint32_t>());
    session_.counters.bulkBytes += message.size();
    assembler.consume(message);
  });
  if (!finished) return;
  if (assembler.inTransaction()) throw pgoutput::ProtocolError("half a transaction");
  assembler.reach(until_);
  assembler.publish();
  session_.report();
}

void advanceSlot(Session& session, pg::Connection& connection) {
  session.log.sync();
  Clock::time_point patience = Clock::now() + 200ms;
  while (session.confirmable() < session.log.end() && Clock::now() < patience &&
         !session.waiter.isStopped()) {
    session.waiter.wait(5ms);
  }
  Lsn position = session.confirmable();
  if (position <= readSlotStatus(connection, session.options.slot).confirmed) return;
  CopyChannel channel(connection, "SELECT pg_replication_slot_advance(" +
                                      pg::quoteLiteral(session.options.slot) + ", '" +
                                      pg::formatLsn(position) + "')");
  runStatement(session, connection, channel, {});
}

}  // namespace domino::decoder
