// The service's connections to one database.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "runtime/postgres/endpoint.h"

namespace domino::pg {

/// Any thread may use it. It must outlive its leases.
class ConnectionPool {
 public:
  /// Any other number has a connection kept for it alone.
  using Use = size_t;
  static constexpr Use kAnyUse = 0;
  using Settings = std::map<std::string, std::string>;

 private:
  struct Entry {
    Connection connection;
    Use use;
    int backendPid;
    bool isStale = false;
    /// Those under which it has run users' functions, if it has.
    std::optional<Settings> settings;
  };
  using Entries = std::list<Entry>;

 public:
  struct Hooks {
    std::function<Connection(const Endpoint&)> connect;
    /// Makes sure that a backend whose connection was cut begins nothing more.
    std::function<void(Connection&, int pid)> endLostBackend;
  };
  ConnectionPool(Endpoint endpoint, Hooks hooks) : endpoint_(std::move(endpoint)), hooks_(std::move(hooks)) {}

  class Lease {
   public:
    Lease(const Lease&) = delete;
    ~Lease() { pool_.release(entry_); }
    Connection& operator*() const { return entry_->connection; }
    Connection* operator->() const { return &entry_->connection; }

   private:
    friend class ConnectionPool;
    Lease(ConnectionPool& pool, Entries::iterator entry) : pool_(pool), entry_(entry) {}
    ConnectionPool& pool_;
    Entries::iterator entry_;
  };

  /// What was sent on a connection that has been lost cannot begin to take effect after this.
  Lease acquire(Use use = kAnyUse) { return acquire(use, nullptr); }
  /// For users' functions. PL/pgSQL reads a body once in each backend, under the settings of the first call.
  Lease acquire(const Settings& settings) { return acquire(kAnyUse, &settings); }
  const Endpoint& endpoint() const { return endpoint_; }
  /// Later leases get new backends. An old one may keep what a function meant: inlined in a domain's
  /// constraint, or as the overload that PL/pgSQL chose.
  void renew();
  /// Cuts the connections that are in use, and leases no more.
  void close();

 private:
  Lease acquire(Use use, const Settings* settings);
  void release(Entries::iterator entry);

  const Endpoint endpoint_;
  const Hooks hooks_;
  std::mutex mutex_;
  Entries idle_;
  Entries leased_;
  /// The backends of lost connections, which may still be at work.
  std::set<int> lost_;
  bool isClosed_ = false;
};

}  // namespace domino::pg
