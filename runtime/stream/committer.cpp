#include "runtime/stream/committer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/stream/logging.h"

namespace domino::stream {

namespace {

constexpr auto kPatience = std::chrono::milliseconds(200);
constexpr auto kSlowCommit = std::chrono::milliseconds(20);
/// A stream whose commit has failed makes this many on its own.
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
/// Tells what each member costs, without the round trip and the flush, which sharing saves.
constexpr const char* kMicroseconds =
    "SELECT (1e6 * date_part('epoch', clock_timestamp() - transaction_timestamp()))::bigint";

/// Of a stream whose commit took so long. One that was only unlucky is soon back.
int probationFor(int64_t microseconds) {
  const std::chrono::microseconds took(microseconds);
  return took < kSlowCommit ? 0 : static_cast<int>(std::min<int64_t>(10 * took / kSlowCommit, kProbation));
}

}  // namespace

void Committer::commit(Standing& standing, kernel::Oid table, const sink::Requests& requests, bool durable,
                       std::atomic<int>& backend) {
  Entry entry{standing, table, requests, durable, backend};
  if (standing.alone_ > 0) {
    --standing.alone_;
  } else {
    aside_([&] {
      std::unique_lock lock(mutex_);
      if (!standing.ticket_) standing.ticket_ = admitted_++;
      const size_t place = (2 * *standing.ticket_ + durable) % lines_.size();
      if (std::vector<Entry*> party; awaitTurn(lock, lines_[place], entry, party)) lead(lock, place, party);
    });
  }
  if (entry.outcome.fate == Fate::Failed) std::rethrow_exception(entry.outcome.failure);
  if (entry.outcome.fate != Fate::Committed) commitAlone(entry, ConnectionPool::kAnyUse);
}

bool Committer::awaitTurn(std::unique_lock<std::mutex>& lock, Line& line, Entry& entry,
                          std::vector<Entry*>& party) {
  line.waiting.push_back(&entry);
  while (entry.outcome.fate == Fate::Waiting) {
    if (const auto counted = line.running.upper_bound(Clock::now()); counted != line.running.end()) {
      entry.called.wait_until(lock, Clock::time_point(*counted));
      continue;
    }
    party = std::exchange(line.waiting, {});
    for (Entry* member : party) member->outcome.fate = Fate::Taken;
    return true;
  }
  entry.called.wait(lock, [&] { return entry.outcome.fate != Fate::Taken; });
  return false;
}

void Committer::lead(std::unique_lock<std::mutex>& lock, size_t place, const std::vector<Entry*>& party) {
  Line& line = lines_[place];
  const ConnectionPool::Use use = line.running.empty() ? place + 1 : ConnectionPool::kAnyUse;
  const auto running = line.running.insert(Clock::now() + kPatience);
  lock.unlock();
  std::vector<Outcome> outcomes = commitParty(party, use);
  lock.lock();
  line.running.erase(running);
  if (!line.waiting.empty()) line.waiting.front()->called.notify_one();
  for (size_t i = 0; i < party.size(); ++i) {
    party[i]->outcome = std::move(outcomes[i]);
    party[i]->called.notify_one();
  }
}

std::vector<Committer::Outcome> Committer::commitParty(const std::vector<Entry*>& party,
                                                       ConnectionPool::Use use) {
  const auto forAll = [&](const Outcome& outcome) { return std::vector(party.size(), outcome); };
  try {
    if (party.size() == 1) {
      commitAlone(*party.front(), use);
      return forAll({Fate::Committed});
    }
    const auto connection = connections_.acquire(use);
    try {
      return commitTogether(*connection, party);
    } catch (const pg::Error& error) {
      // Only a server that still answers has surely rolled back. Else the transaction may commit yet.
      if (!connection->isOpen()) throw;
      logging::debug(fmt::format("a commit of {} streams has failed: {}", party.size(), error.what()));
      return forAll({Fate::Alone});
    }
  } catch (const std::exception& error) {
    if (party.size() == 1) return {{Fate::Failed, std::current_exception()}};
    std::vector<Outcome> outcomes = forAll({Fate::Failed});
    for (Outcome& outcome : outcomes)
      outcome.failure = std::make_exception_ptr(pg::Error(error.what(), "08006"));
    return outcomes;
  }
}

std::vector<Committer::Outcome> Committer::commitTogether(pg::Connection& connection,
                                                          const std::vector<Entry*>& party) {
  std::vector<kernel::Oid> tables;
  tables.reserve(party.size());
  for (const Entry* member : party) tables.push_back(member->table);
  const pg::Result barred = connection.prepared(kAreBarred, {pg::arrayOf(tables)});

  std::vector<Outcome> outcomes;
  std::vector<const Entry*> sharers;
  sink::Requests requests{{kHaste, {}}, {kMicroseconds, {}}};
  for (int i = 0; const Entry* member : party) {
    if (barred.boolean(i++, 0)) {
      member->standing.alone_ = kProbation;
      outcomes.push_back({Fate::Alone});
      continue;
    }
    requests.insert(requests.end(), member->requests.begin(), member->requests.end());
    requests.push_back({kMicroseconds, {}});
    sharers.push_back(member);
    outcomes.push_back({Fate::Committed});
  }
  const auto results = sink::commitRequests(connection, std::move(requests), party.front()->durable);
  for (size_t clock = 1; const Entry* member : sharers) {
    const int64_t began = results[clock].integer(0, 0);
    clock += member->requests.size() + 1;
    member->standing.alone_ = probationFor(results[clock].integer(0, 0) - began);
  }
  return outcomes;
}

void Committer::commitAlone(const Entry& entry, ConnectionPool::Use use) {
  const int before = std::exchange(entry.standing.alone_, kProbation);
  sink::Requests requests = entry.requests;
  requests.push_back({kMicroseconds, {}});
  const auto connection = connections_.acquire(use);
  entry.backend = connection->backendPid();
  const auto results = sink::commitRequests(*connection, std::move(requests), entry.durable);
  entry.standing.alone_ = std::max(before, probationFor(results[entry.requests.size()].integer(0, 0)));
}

}  // namespace domino::stream
