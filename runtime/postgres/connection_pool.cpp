#include "runtime/postgres/connection_pool.h"

#include <algorithm>

#include "runtime/system/retry.h"

namespace domino::pg {

namespace {
/// Of one use.
constexpr ptrdiff_t kMostIdle = 8;
}  // namespace

ConnectionPool::Lease ConnectionPool::acquire(Use use, const Settings* settings) {
  const auto lease = [&] {
    if (settings && !leased_.front().settings) leased_.front().settings = *settings;
    return Lease(*this, leased_.begin());
  };
  const auto fits = [&](const Entry& entry) {
    return entry.use == use && (!settings || !entry.settings || *entry.settings == *settings);
  };
  std::set<int> lost;
  {
    std::lock_guard lock(mutex_);
    if (isClosed_) throw Interrupted();
    lost = lost_;
    if (const auto found = std::ranges::find_if(idle_, fits); found != idle_.end() && lost.empty()) {
      leased_.splice(leased_.begin(), idle_, found);
      return lease();
    }
  }
  Connection connection = hooks_.connect(endpoint_);
  for (const int pid : lost) hooks_.endLostBackend(connection, pid);
  const int pid = connection.backendPid();
  std::lock_guard lock(mutex_);
  if (isClosed_) throw Interrupted();
  for (const int ended : lost) lost_.erase(ended);
  leased_.push_front({std::move(connection), use, pid});
  return lease();
}

void ConnectionPool::release(Entries::iterator entry) {
  std::lock_guard lock(mutex_);
  const Connection& connection = entry->connection;
  if (!connection.isOpen()) {
    lost_.insert(entry->backendPid);
    // What ended one connection has probably ended the idle ones too.
    idle_.clear();
  }
  if (!connection.isOpen() || connection.inTransaction() || entry->isStale)
    return static_cast<void>(leased_.erase(entry));
  idle_.splice(idle_.begin(), leased_, entry);
  idle_.remove_if([use = entry->use, kept = 0](const Entry& one) mutable {
    return one.use == use && ++kept > kMostIdle;
  });
}

void ConnectionPool::renew() {
  std::lock_guard lock(mutex_);
  idle_.clear();
  for (Entry& entry : leased_) entry.isStale = true;
}

void ConnectionPool::close() {
  std::lock_guard lock(mutex_);
  isClosed_ = true;
  for (const Entry& entry : leased_) entry.connection.socket()->cut();
}

}  // namespace domino::pg
