#include "runtime/stream/committer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/stream/logging.h"

namespace domino::stream {

namespace {

constexpr auto kPatience = std::chrono::milliseconds(200);
constexpr auto kSlowCommit = std::chrono::milliseconds(100);
/// A stream whose commit was slow or has failed makes this many on its own.
constexpr int kProbation = 100;

/// One stream's lock or slow index must not hold up the party. Each then tries alone.
constexpr const char* kHaste =
    "SELECT set_config('lock_timeout', '5ms', true), set_config('statement_timeout', '200ms', true)";
/// A step ends by making constraints immediate, which lasts for the transaction. So a table with triggers of
/// its own, or perhaps of its partitions, cannot share one.
constexpr const char* kAreBarred =
    "SELECT EXISTS (SELECT FROM pg_class WHERE oid = t AND relkind = 'p' OFFSET 0)"
    " OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = t AND tgname <> 'domino_guard' OFFSET 0)"
    " FROM unnest($1::oid[]) WITH ORDINALITY u(t, place) ORDER BY place";

}  // namespace

void Committer::commit(Standing& standing, kernel::Oid table, const sink::Requests& requests, bool durable) {
  Entry entry{table, requests, durable};
  if (standing.alone_ > 0) {
    --standing.alone_;
  } else {
    aside_([&] {
      std::unique_lock lock(mutex_);
      if (!standing.line_) standing.line_ = admitted_++ % lines_.size();
      if (std::vector<Entry*> party; awaitTurn(lock, lines_[*standing.line_], entry, party))
        lead(lock, standing, party);
    });
  }
  if (entry.fate == Fate::Barred) standing.alone_ = kProbation;
  if (entry.fate != Fate::Committed) commitAlone(standing, entry, ConnectionPool::kAnyUse);
}

bool Committer::awaitTurn(std::unique_lock<std::mutex>& lock, Line& line, Entry& entry,
                          std::vector<Entry*>& party) {
  line.waiting.push_back(&entry);
  while (entry.fate == Fate::Waiting) {
    if (const auto counted = line.running.upper_bound(Clock::now()); counted != line.running.end()) {
      entry.called.wait_until(lock, Clock::time_point(*counted));
      continue;
    }
    // Only the durable ones should wait for a flush, or for a standby.
    const auto taken = std::ranges::stable_partition(
        line.waiting, [&](const Entry* other) { return other->durable != entry.durable; });
    party.assign(taken.begin(), taken.end());
    line.waiting.erase(taken.begin(), taken.end());
    for (Entry* member : party) member->fate = Fate::Taken;
    return true;
  }
  entry.called.wait(lock, [&] { return entry.fate != Fate::Taken; });
  return false;
}

void Committer::lead(std::unique_lock<std::mutex>& lock, Standing& standing,
                     const std::vector<Entry*>& party) {
  Line& line = lines_[standing.line_.value()];
  const ConnectionPool::Use use = line.running.empty() ? standing.line_.value() + 1 : ConnectionPool::kAnyUse;
  const auto running = line.running.insert(Clock::now() + kPatience);
  lock.unlock();
  std::vector<Fate> fates(party.size(), Fate::Alone);
  std::exception_ptr ownFailure;
  try {
    if (party.size() > 1) {
      fates = commitTogether(*connections_.acquire(use), party);
    } else {
      commitAlone(standing, *party.front(), use);
      fates.front() = Fate::Committed;
    }
  } catch (const std::exception& error) {
    logging::debug(fmt::format("a commit of {} streams has failed: {}", party.size(), error.what()));
    if (party.size() == 1) ownFailure = std::current_exception();
  }
  lock.lock();
  line.running.erase(running);
  if (!line.waiting.empty()) line.waiting.front()->called.notify_one();
  for (size_t i = 0; i < party.size(); ++i) {
    party[i]->fate = fates[i];
    party[i]->called.notify_one();
  }
  if (ownFailure) std::rethrow_exception(ownFailure);
}

std::vector<Committer::Fate> Committer::commitTogether(pg::Connection& connection,
                                                       const std::vector<Entry*>& party) {
  std::vector<kernel::Oid> tables;
  tables.reserve(party.size());
  for (const Entry* member : party) tables.push_back(member->table);
  const pg::Result barred = connection.prepared(kAreBarred, {fmt::format("{{{}}}", fmt::join(tables, ","))});

  std::vector<Fate> fates;
  sink::Requests requests{{kHaste, {}}};
  for (int i = 0; const Entry* member : party) {
    if (fates.emplace_back(barred.boolean(i++, 0) ? Fate::Barred : Fate::Committed) == Fate::Committed)
      requests.insert(requests.end(), member->requests.begin(), member->requests.end());
  }
  sink::commitRequests(connection, std::move(requests), party.front()->durable);
  return fates;
}

void Committer::commitAlone(Standing& standing, const Entry& entry, ConnectionPool::Use use) {
  const int before = std::exchange(standing.alone_, kProbation);
  const auto connection = connections_.acquire(use);
  const auto began = Clock::now();
  sink::commitRequests(*connection, entry.requests, entry.durable);
  if (Clock::now() - began < kSlowCommit) standing.alone_ = before;
}

}  // namespace domino::stream
