#include "runtime/step/group_commit.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/system/logging.h"

namespace domino::step {

namespace {

constexpr auto kPatience = std::chrono::milliseconds(200);
constexpr auto kSlowCommit = std::chrono::milliseconds(20);
/// A stream whose commit has failed makes this many on its own.
constexpr int kCommitsAlone = 100;

/// One stream's lock or slow index must not hold up the group. Each then tries alone.
constexpr const char* kShortTimeouts =
    "SELECT set_config('lock_timeout', '5ms', true), set_config('statement_timeout', '200ms', true)";
/// A step ends by making constraints immediate, which lasts for the transaction. So a table with triggers of
/// its own, or perhaps of its partitions, cannot share one.
constexpr const char* kCannotShare =
    "SELECT EXISTS (SELECT FROM pg_class WHERE oid = t AND relkind = 'p' OFFSET 0)"
    " OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = t AND tgname <> 'domino_guard' OFFSET 0)"
    " FROM unnest($1::oid[]) WITH ORDINALITY u(t, place) ORDER BY place";
/// Tells what each member costs, without the round trip and the flush, which sharing saves.
constexpr const char* kMicroseconds =
    "SELECT (1e6 * date_part('epoch', clock_timestamp() - transaction_timestamp()))::bigint";

/// How many commits a stream makes alone after one that took so long. The slower it was, the more.
int commitsAloneFor(std::chrono::microseconds took) {
  return took < kSlowCommit ? 0 : static_cast<int>(std::min<int64_t>(10 * took / kSlowCommit, kCommitsAlone));
}

}  // namespace

void GroupCommit::commit(Member& member, kernel::Oid table, const sink::Requests& requests, bool durable,
                         std::atomic<int>& backend) {
  Entry entry{member, table, requests, durable, backend};
  if (member.commitsAlone_ > 0) {
    --member.commitsAlone_;
  } else {
    aside_([&] {
      std::unique_lock lock(mutex_);
      if (!member.queue_) member.queue_ = admitted_++;
      const size_t place = (2 * *member.queue_ + durable) % queues_.size();
      if (std::vector<Entry*> group; awaitTurn(lock, queues_[place], entry, group)) lead(lock, place, group);
    });
  }
  if (entry.outcome.status == Status::Failed) std::rethrow_exception(entry.outcome.failure);
  if (entry.outcome.status != Status::Committed) commitAlone(entry, pg::ConnectionPool::kAnyUse);
}

bool GroupCommit::awaitTurn(std::unique_lock<std::mutex>& lock, Queue& queue, Entry& entry,
                            std::vector<Entry*>& group) {
  queue.waiting.push_back(&entry);
  while (entry.outcome.status == Status::Waiting) {
    if (const auto counted = queue.running.upper_bound(Clock::now()); counted != queue.running.end()) {
      entry.called.wait_until(lock, Clock::time_point(*counted));
      continue;
    }
    group = std::exchange(queue.waiting, {});
    for (Entry* taken : group) taken->outcome.status = Status::Taken;
    return true;
  }
  entry.called.wait(lock, [&] { return entry.outcome.status != Status::Taken; });
  return false;
}

void GroupCommit::lead(std::unique_lock<std::mutex>& lock, size_t place, const std::vector<Entry*>& group) {
  Queue& queue = queues_[place];
  const pg::ConnectionPool::Use use = queue.running.empty() ? place + 1 : pg::ConnectionPool::kAnyUse;
  const auto running = queue.running.insert(Clock::now() + kPatience);
  lock.unlock();
  std::vector<Outcome> outcomes = commitGroup(group, use);
  lock.lock();
  queue.running.erase(running);
  if (!queue.waiting.empty()) queue.waiting.front()->called.notify_one();
  for (size_t i = 0; i < group.size(); ++i) {
    group[i]->outcome = std::move(outcomes[i]);
    group[i]->called.notify_one();
  }
}

std::vector<GroupCommit::Outcome> GroupCommit::commitGroup(const std::vector<Entry*>& group,
                                                           pg::ConnectionPool::Use use) {
  const auto forAll = [&](const Outcome& outcome) { return std::vector(group.size(), outcome); };
  try {
    if (group.size() == 1) {
      commitAlone(*group.front(), use);
      return forAll({Status::Committed});
    }
    const auto connection = connections_.acquire(use);
    try {
      return commitTogether(*connection, group);
    } catch (const pg::Error& error) {
      // Only a server that still answers has surely rolled back. Else the transaction may commit yet.
      if (!connection->isOpen()) throw;
      logging::debug(fmt::format("a commit of {} streams has failed: {}", group.size(), error.what()));
      return forAll({Status::Alone});
    }
  } catch (const std::exception& error) {
    if (group.size() == 1) return {{Status::Failed, std::current_exception()}};
    std::vector<Outcome> outcomes = forAll({Status::Failed});
    for (Outcome& outcome : outcomes)
      outcome.failure = std::make_exception_ptr(pg::Error(error.what(), "08006"));
    return outcomes;
  }
}

std::vector<GroupCommit::Outcome> GroupCommit::commitTogether(pg::Connection& connection,
                                                              const std::vector<Entry*>& group) {
  std::vector<kernel::Oid> tables;
  tables.reserve(group.size());
  for (const Entry* entry : group) tables.push_back(entry->table);
  const pg::Result cannotShare = connection.prepared(kCannotShare, {pg::arrayOf(tables)});

  std::vector<Outcome> outcomes;
  std::vector<const Entry*> sharers;
  sink::Requests requests{{kShortTimeouts, {}}, {kMicroseconds, {}}};
  for (int i = 0; const Entry* entry : group) {
    if (cannotShare.boolean(i++, 0)) {
      entry->member.commitsAlone_ = kCommitsAlone;
      outcomes.push_back({Status::Alone});
      continue;
    }
    requests.insert(requests.end(), entry->requests.begin(), entry->requests.end());
    requests.push_back({kMicroseconds, {}});
    sharers.push_back(entry);
    outcomes.push_back({Status::Committed});
  }
  const auto results = sink::commitRequests(connection, std::move(requests), group.front()->durable);
  for (size_t clock = 1; const Entry* entry : sharers) {
    const int64_t began = results[clock].integer(0, 0);
    clock += entry->requests.size() + 1;
    entry->member.serverTime_ = std::chrono::microseconds(results[clock].integer(0, 0) - began);
    entry->member.commitsAlone_ = commitsAloneFor(entry->member.serverTime_);
  }
  return outcomes;
}

void GroupCommit::commitAlone(const Entry& entry, pg::ConnectionPool::Use use) {
  const int before = std::exchange(entry.member.commitsAlone_, kCommitsAlone);
  sink::Requests requests = entry.requests;
  requests.push_back({kMicroseconds, {}});
  const auto connection = connections_.acquire(use);
  entry.backend = connection->backendPid();
  const auto results = sink::commitRequests(*connection, std::move(requests), entry.durable);
  entry.member.serverTime_ = std::chrono::microseconds(results[entry.requests.size()].integer(0, 0));
  entry.member.commitsAlone_ = std::max(before, commitsAloneFor(entry.member.serverTime_));
}

}  // namespace domino::step
