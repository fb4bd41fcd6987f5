#include "runtime/server/slow_queries.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "runtime/catalog/service_lock.h"
#include "runtime/system/logging.h"

namespace domino::server {

namespace {

using namespace std::chrono_literals;

constexpr size_t kMostAtOnce = 8;
/// A stream that waits for its turn asks again within this time.
constexpr auto kAskingInterval = 2s;

}  // namespace

SlowQueries::SlowQueries(pg::ConnectionPool& connections, std::function<void(int)> onCount)
    : connections_(connections), onCount_(std::move(onCount)), reviewer_(100ms, [this] {
        try {
          review();
        } catch (const std::exception& error) {
          logging::debug(fmt::format("cannot end a slow query now: {}", error.what()));
        }
      }) {}

SlowQueries::Account::~Account() {
  const std::lock_guard lock(all_.mutex_);
  all_.overdue_.erase(this);
}

bool SlowQueries::Query::tryBegin() {
  return account_.all_.begin(*this);
}

SlowQueries::Query::~Query() {
  account_.all_.finish(*this);
}

bool SlowQueries::begin(Query& query) {
  const std::lock_guard lock(mutex_);
  Account& account = query.account_;
  query.began_ = Clock::now();
  if (account.isOverdue_ && query.mayYield_) {
    account.askedAt_ = query.began_;
    const bool anotherGoesFirst = std::ranges::any_of(overdue_, [&](const Account* other) {
      return other->allowance_ < account.allowance_ && query.began_ - other->askedAt_ < kAskingInterval;
    });
    if (anotherGoesFirst || slowCount() >= kMostAtOnce) return false;
    account.askedAt_ = {};
    markSlow(query);
  }
  running_.insert(&query);
  return true;
}

void SlowQueries::finish(Query& query) {
  const std::lock_guard lock(mutex_);
  if (running_.erase(&query) == 0 || !query.isSlow_) return;
  onCount_(-1);
  if (query.wasEnded_) return;
  query.account_.isOverdue_ = false;
  overdue_.erase(&query.account_);
}

void SlowQueries::markSlow(Query& query) {
  query.isSlow_ = true;
  onCount_(1);
  query.account_.onSlow_(query.what_);
}

size_t SlowQueries::slowCount() const {
  return std::ranges::count_if(
      running_, [](const Query* query) { return query->isSlow_ && query->mayYield_ && !query->wasEnded_; });
}

void SlowQueries::review() {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  for (Query* query : running_) {
    if (!query->isSlow_ && now - query->began_ > kSlow) markSlow(*query);
  }
  const bool someoneWaits = std::ranges::any_of(
      overdue_, [&](const Account* account) { return now - account->askedAt_ < kAskingInterval; });
  size_t wanted = slowCount() + someoneWaits;
  std::vector<int> backends;
  for (Query* query : running_) {
    if (!query->isSlow_ || query->backend == 0) continue;
    Account& account = query->account_;
    const bool yields = wanted > kMostAtOnce && query->mayYield_ && !query->wasEnded_ &&
                        now - query->began_ > account.allowance_;
    if (!yields && !account.mustEnd_()) continue;
    query->wasEnded_ = true;
    backends.push_back(query->backend);
    if (!yields) continue;
    --wanted;
    account.allowance_ *= 2;
    account.isOverdue_ = true;
    overdue_.insert(&account);
  }
  lock.unlock();
  // A cancel would not do, for a function can catch it.
  for (const int backend : backends) catalog::endBackend(*connections_.acquire(), backend);
}

std::set<int64_t> SlowQueries::stalledRequests() {
  const std::lock_guard lock(mutex_);
  std::set<int64_t> requests;
  for (const Account* account : overdue_) requests.insert(account->request);
  for (const Query* query : running_) {
    if (query->isSlow_ && query->mayYield_) requests.insert(query->account_.request);
  }
  return requests;
}

void SlowQueries::holdThread(const std::function<void()>& wait) {
  onCount_(1);
  const absl::Cleanup release = [this] { onCount_(-1); };
  wait();
}

}  // namespace domino::server
