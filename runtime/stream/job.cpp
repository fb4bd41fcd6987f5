#include "runtime/stream/job.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <thread>
#include <utility>

#include "ir/print.h"
#include "runtime/sink/install.h"
#include "runtime/stream/logging.h"

namespace domino::stream {

namespace {

/// The table was given to another role, whom the sink must now run as.
void followOwner(pg::Connection& connection, const catalog::StreamRecord& record, const delta::Plan& plan) {
  pg::Transaction transaction(connection);
  connection.query(
      "UPDATE domino_private.streams SET owner = relowner FROM pg_class c WHERE c.oid = relation AND id = $1",
      {record.id});
  sink::installSink(connection, record.id, record.table, plan);
  sink::installServerFunctions(connection, record.id, record.table, plan);
  transaction.commit();
}

}  // namespace

Job::Job(Facilities& shared, Feed& source, catalog::StreamId stream, std::function<void()> wake,
         std::function<void()> check)
    : facilities(shared),
      feed(source),
      id(stream),
      poll(std::move(check)),
      subscription(source, std::move(wake)),
      slotHold(stream, shared.connections, source, subscription),
      gauges(shared.activity) {}

bool Job::load() {
  const auto connection = facilities.connections.acquire();
  std::optional<catalog::StreamRecord> found = catalog::readStream(*connection, id);
  if (!found) return false;
  record = std::move(*found);
  generations.insert(record.progress.generation);
  dropStoresBut(record.progress.generation);

  const std::string text = std::exchange(record.plan, {});
  const uint64_t digest = XXH3_64bits(text.data(), text.size());
  if (!plan || digest != planDigest) {
    plan = std::make_shared<const delta::Plan>(ir::planFromJson(text));
    planDigest = digest;
    survival = survivalOf(*plan);
    program_.reset();
  }
  slotHold.configure(survival.way == Survival::Way::Restore, record.behind);
  if (record.ownerChanged && !record.needsPlanning()) followOwner(*connection, record, *plan);
  return true;
}

const codegen::Program& Job::program() {
  if (!program_) program_ = facilities.compiler.compile(plan);
  return *program_;
}

std::string storeId(const std::string& prefix, catalog::StreamId stream, int64_t generation) {
  return fmt::format("{}{}/{}", prefix, stream, generation);
}

std::string Job::storeId(int64_t generation) const {
  return stream::storeId(facilities.storePrefix, id, generation);
}

void Job::dropStoresBut(int64_t generation) {
  std::erase_if(generations, [&](int64_t other) {
    if (other != generation && other != 0) facilities.state.drop(storeId(other));
    return other != generation;
  });
}

void Job::waitFor(const std::string& what) {
  bool isNew = false;
  gauges.update([&](Figures& figures) { isNew = std::exchange(figures.waitingFor, what) != what; });
  if (!isNew || what.empty()) return;
  logging::info(
      fmt::format("stream {} waits for: {}", record.name.empty() ? std::to_string(id) : record.name, what));
}

std::chrono::milliseconds delayAfter(int attempts) {
  constexpr int kDoublings = 7;
  return std::chrono::milliseconds(10 << std::min(attempts, kDoublings));
}

void Job::backOff(int attempt) const {
  constexpr auto kSlice = std::chrono::milliseconds(10);
  for (auto left = delayAfter(attempt); left.count() > 0; left -= kSlice) {
    poll();
    std::this_thread::sleep_for(kSlice);
  }
}

}  // namespace domino::stream
