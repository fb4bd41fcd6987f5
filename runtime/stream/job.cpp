#include "runtime/stream/job.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "ir/print.h"
#include "runtime/sink/install.h"
#include "runtime/stream/logging.h"
#include "runtime/stream/signals.h"

namespace domino::stream {

namespace {

void renewSink(pg::Connection& connection, const catalog::StreamRecord& record, const delta::Plan& plan) {
  pg::Transaction transaction(connection);
  connection.query(
      "UPDATE domino_private.streams SET owner = relowner, old_sink = false FROM pg_class c WHERE c.oid = "
      "relation AND id = $1",
      {record.id});
  sink::installSink(connection, record.id, record.table, plan);
  sink::installServerFunctions(connection, record.id, record.table, plan);
  transaction.commit();
}

}  // namespace

Job::Job(Facilities& shared, Feed& source, catalog::StreamId stream, std::function<void()> wake,
         std::function<void()> check, std::function<bool()> isWanted)
    : facilities(shared),
      feed(source),
      id(stream),
      poll(std::move(check)),
      subscription(source, std::move(wake)),
      slotHold(stream, shared.connections, source, subscription),
      gauges(shared.activity),
      account_(
          shared.slowQueries,
          [this](const std::string& what) {
            gauges.update([&](Figures& figures) { figures.waitingFor = what; });
            returnRepairPermit();
          },
          [this, isWanted = std::move(isWanted)] { return isImpatient || isWanted(); }) {}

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
    delta::Plan stored = ir::planFromJson(text);
    stored.settings.delegate = facilities.locale;
    stored.settings.zones = [this](std::string_view name) {
      ServerLocale::Rules rules = facilities.locale->zone(name);
      zones_.try_emplace(std::string(name), ServerLocale::digestOf(rules));
      return rules;
    };
    plan = std::make_shared<const delta::Plan>(std::move(stored));
    planDigest = digest;
    survival = survivalOf(*plan);
    program_.reset();
  }
  slotHold.configure(survival.way == Survival::Way::Restore, record.behind);
  if (record.needsNewSink && !record.needsPlanning()) renewSink(*connection, record, *plan);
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

void Job::watch(const std::string& what, bool mayYield, const std::function<void(SlowQueries::Query&)>& run) {
  account_.request = request;
  SlowQueries::Query query(account_, what, mayYield);
  if (!query.tryBegin()) throw Overdue(what);
  try {
    run(query);
  } catch (const pg::Error&) {
    if (query.wasEnded()) throw Overdue(what);
    throw;
  }
  if (query.wasSlow()) gauges.update([](Figures& figures) { figures.waitingFor.clear(); });
}

void Job::ask(const std::string& what, const std::function<void(pg::Connection&)>& run) {
  for (;;) {
    try {
      return watch(what, true, [&](SlowQueries::Query& query) {
        const auto connection = facilities.connections.acquire(plan->settings.values);
        query.backend = connection->backendPid();
        run(*connection);
      });
    } catch (const Overdue&) {
      // A rebuild would keep its snapshot's connection while it waits.
      if (isImpatient || record.building) throw;
    }
    constexpr int kAttempt = 4;
    facilities.slowQueries.holdThread([&] { backOff(kAttempt); });
  }
}

void Job::checkZones() {
  // What the server computes, it computes in the stream's zone.
  if (std::ranges::any_of(plan->operators, [](const delta::Operator& op) {
        return std::holds_alternative<delta::ServerCall>(op.node);
      }))
    kernel::time::Zone::ofSession(plan->settings);
  bool isRevised = false;
  for (const auto& [name, digest] : std::exchange(zones_, {})) {
    isRevised |= facilities.connections.acquire()
                     ->prepared("SELECT domino_private.note_zone($1, $2, $3)", {id, name, digest})
                     .boolean(0, 0);
  }
  if (isRevised) throw TryAgain("a new plan, for the server has new rules for a time zone");
}

void Job::takeRepairPermit() {
  if (!facilities.repairs.try_acquire()) throw TryAgain("other streams' rebuilds");
  hasRepairPermit_ = true;
}

void Job::returnRepairPermit() {
  if (hasRepairPermit_.exchange(false)) facilities.repairs.release();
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
