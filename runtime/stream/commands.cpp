// What statements do to a stream, on the statement's own thread.
#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <thread>

#include "ir/print.h"
#include "runtime/catalog/requests.h"
#include "runtime/stream/planning.h"
#include "runtime/stream/rebuild.h"
#include "runtime/stream/signals.h"
#include "runtime/stream/stream.h"

namespace domino::stream {

namespace {

using catalog::State;
using namespace std::chrono_literals;

/// A step that ends within this time is not worth abandoning.
constexpr auto kPatience = 500ms;

std::string formatBytes(uint64_t bytes) {
  if (bytes < 10 << 10) return fmt::format("{} B", bytes);
  return bytes < 10 << 20 ? fmt::format("{} kB", bytes >> 10) : fmt::format("{} MB", bytes >> 20);
}

}  // namespace

Stream::Turn::Turn(Stream& stream, bool interrupts) : stream_(stream) {
  ++stream.claims_;
  const auto waitUntil = Clock::now() + kPatience;
  bool interrupting = false;
  for (; !stream.turn_.try_lock(); std::this_thread::sleep_for(1ms)) {
    if (interrupts && !interrupting && Clock::now() > waitUntil) {
      interrupting = true;
      ++stream.interruptions_;
    }
  }
  stream.interruptions_ -= interrupting;
  --stream.claims_;
}

Stream::Turn::~Turn() {
  stream_.job_.request = 0;
  stream_.job_.acceptsLatePartitions = false;
  stream_.turn_.unlock();
  stream_.wake_();
}

void Stream::Turn::retire() {
  stream_.retired_ = true;
  stream_.parked_ = true;
  stream_.discard();
  stream_.job_.subscription.stand(0);
  stream_.job_.subscription.pin(std::nullopt);
  stream_.job_.subscription.holdSlot(false);
}

void Stream::Turn::dropState() {
  stream_.job_.dropStoresBut(0);
}

template <typename Work>
void Stream::command(int64_t request, bool interrupts, Work work) {
  ++job_.commands;
  const absl::Cleanup done = [this] { --job_.commands; };
  for (int attempt = 0;; ++attempt) {
    {
      const Turn turn(*this, interrupts);
      job_.request = request;
      try {
        if (!load()) throw pg::Error("the stream was dropped", "42P01");
        verdict_.reset();
        search_.reset();
        work();
        job_.waitFor("");
        if (job_.record.state == State::Running) parked_ = false;
        return;
      } catch (const std::exception& error) {
        if (!absorb(error)) throw;
      }
    }
    if (job_.facilities.stopping.stop_requested()) throw Interrupted();
    std::this_thread::sleep_for(delayAfter(attempt));
  }
}

void Stream::build(int64_t request) {
  command(request, false, [&] {
    if (job_.record.state == State::Running && job_.record.progress.generation == 0) open();
  });
}

kernel::Settings Stream::align(pg::Connection& sources, pg::Connection& table) {
  const auto takeSnapshot = [](pg::Connection& connection) {
    if (connection.inTransaction()) connection.execute("ROLLBACK");
    return Visibility(
        connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT pg_current_snapshot()")
            .view(0, 0));
  };
  kernel::Settings settings;
  command(0, false, [&] {
    if (job_.record.state == State::Running) open();
    if (job_.record.state != State::Running) {
      throw pg::Error("it is not running", "55000", "",
                      "See domino.streams, and go on with ALTER STREAM ... RESUME.");
    }
    const auto present = [&] {
      return job_.feed.awaitPresent(*job_.facilities.connections.acquire(), [&] { poll(); });
    };
    run_->apply(std::min(job_.record.progress.lsn, present()));
    std::optional<Lsn> frontier;
    while (!frontier) {
      const Visibility visibility = takeSnapshot(sources);
      frontier = run_->intake().frontier(visibility, run_->position(), present());
    }
    run_->apply(*frontier);
    if (!run_->commit()) throw TryAgain("a lock on its table");
    takeSnapshot(table);
    settings = job_.plan->settings;
  });
  return settings;
}

void Stream::pause() {
  command(0, true, [&] {
    if (job_.record.state != State::Running) return;
    catalog::run(*job_.facilities.connections.acquire(), catalog::setState(job_.id, State::Paused));
    job_.record.state = State::Paused;
    job_.record.building = false;
    checkpointIfIntact();
    park();
  });
}

void Stream::resume(int64_t request) {
  command(request, false, [&] {
    const catalog::StreamRecord before = job_.record;
    if (before.state == State::Running) return;
    if (before.severed && job_.plan->hasHistory && before.progress.generation != 0) {
      throw pg::Error(fmt::format("stream {} cannot go on: {}", before.name, before.lastError), "55000", "",
                      "REFRESH STREAM ... DISCARD HISTORY computes it anew from the present rows.");
    }
    const auto setState = [&](State state, const std::optional<catalog::Failure>& error) {
      catalog::run(*job_.facilities.connections.acquire(), catalog::setState(job_.id, state, error));
    };
    job_.acceptsLatePartitions =
        before.state == State::Failed && before.lastError.starts_with(kLatePartition);
    if (job_.acceptsLatePartitions) publishSources(job_);
    try {
      const int64_t generation = before.progress.generation;
      open();
      if (job_.record.state == before.state && job_.record.lastError == before.lastError &&
          job_.record.progress.generation == generation && run_) {
        catchUp(job_, *run_);
      }
    } catch (const pg::Error& error) {
      if (isTransient(error) || (dynamic_cast<const Drift*>(&error) && !job_.plan->hasHistory)) throw;
      // A paused stream goes on as far as it would have come without the pause.
      const bool goesOn = before.state == State::Paused && run_;
      setState(goesOn ? State::Running : State::Failed,
               goesOn ? std::nullopt : std::optional(asFailure(error)));
      if (!goesOn) throw;
      load();
    }
    if (job_.record.state == State::Failed) {
      throw pg::Error(fmt::format("stream {} has failed: {}", before.name, job_.record.lastError), "55000");
    }
  });
}

void Stream::refresh(int64_t request) {
  command(request, false, [&] {
    run_ = stream::refresh(job_);
    damage_.reset();
    checkpointed_ = run_->position();
    checkpointDue_ = Clock::now();
  });
}

std::string Stream::explain() {
  const auto record = catalog::readStream(*job_.facilities.connections.acquire(), job_.id);
  if (!record) throw pg::Error("the stream was dropped", "42P01");
  const delta::Plan plan = ir::planFromJson(record->plan);
  // A backfill keeps its turn for long.
  const std::string bare = ir::print(plan) + "Rows and state are shown only while the stream is running.\n";
  if (record->building) return bare;
  // So does a function that hangs.
  ++claims_;
  const absl::Cleanup goOn = [this] { wake_(); };
  const std::unique_lock turn(turn_, 2s);
  --claims_;
  if (!turn || !run_ || job_.record.plannedRevision != record->plannedRevision) return bare;
  return ir::print(plan, [&](delta::OperatorId id) {
    std::string note;
    if (const auto rows = run_->dataflow().rowsOut(id)) note = fmt::format("rows: {}", *rows);
    if (const uint64_t bytes = run_->dataflow().stateBytes(id)) {
      note += fmt::format("{}holds: {}", note.empty() ? "" : ", ", formatBytes(bytes));
    }
    return note;
  });
}

}  // namespace domino::stream
