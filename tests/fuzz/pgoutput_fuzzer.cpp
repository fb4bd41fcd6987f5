// The input is pgoutput messages, each after a byte that gives its length. They may be refused, but whatever
// reaches the TLog must read back.
#include <cstdlib>

#include "runtime/decoder/assembler.h"
#include "tests/fuzz/every_value.h"
#include "tests/support/temporary_folder.h"

namespace {

using namespace domino;
using namespace std::string_literals;

class DeafListener : public decoder::Listener {
  size_t onTick(tlog::Lsn, std::span<const tlog::Oid>) override { return 0; }
  void onAdvance(tlog::Lsn) override {}
  void onMessage(std::string_view, tlog::Lsn) override {}
  void onSynchronousStandby(bool) override {}
  tlog::Lsn confirmLimit() override { return 0; }
};

constexpr tlog::Oid kEventsTable = 1;

/// Describes tables 2 to 10, one for each Rep, so that short inputs reach every kind of value.
void describeTables(decoder::Assembler& assembler) {
  namespace oid = kernel::oid;
  char table = 2;
  for (tlog::Oid type : {oid::Bool, oid::Int2, oid::Int4, oid::Int8, oid::Float4, oid::Float8, oid::Interval,
                         oid::Numeric, oid::Text}) {
    assembler.consume("R\0\0\0"s + table++ + "\0t\0f\0\1\0c\0\0\0"s + static_cast<char>(type >> 8) +
                      static_cast<char>(type) + "\0\0\0\0"s);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static testing::TemporaryFolder folder;
  static tlog::Log log(folder.path(), {.segmentSize = 1024, .cacheSize = 0});
  log.reset(1);
  DeafListener listener;
  decoder::Counters counters;
  {
    const decoder::Options options{.tickSize = 200, .eventsTable = kEventsTable};
    decoder::Assembler assembler(options, log, listener, counters);
    describeTables(assembler);
    assembler.consume("B\0\0\0\0\0\0\0\1"s + std::string(12, '\0'));
    try {
      for (std::string_view rest(reinterpret_cast<const char*>(data), size); !rest.empty();) {
        // A copy of its own, so that reading past a message is an error too.
        std::string_view view = rest.substr(1, static_cast<uint8_t>(rest[0]));
        std::vector<char> message(view.begin(), view.end());
        rest.remove_prefix(1 + message.size());
        assembler.consume({message.data(), message.size()});
      }
      if (assembler.inTransaction()) assembler.consume("C" + std::string(17, '\x7F'));
      assembler.publish();
    } catch (const tlog::Gap&) {
      std::abort();  // The writer made a frame that the reader refuses.
    } catch (const std::runtime_error&) {
      // Refused.
    }
  }
  fuzz::readEveryValue(log);
  return 0;
}
