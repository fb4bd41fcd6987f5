// The service's connections to one database.
#pragma once

#include <list>
#include <mutex>
#include <string>

#include "runtime/postgres/connection.h"

namespace domino::stream {

/// Connects with the settings that all of the service's SQL relies on, whatever the role's defaults are.
/// No statement waits for a lock for more than a moment, as the application's would queue behind it.
pg::Connection connectAsService(const std::string& conninfo);

/// Any thread may use it. It must outlive its leases.
class ConnectionPool {
 public:
  /// `servicePid` holds the service's lock. A connection that does not see it has reached another server, or
  /// has outlived the lock, and is refused.
  ConnectionPool(std::string conninfo, int servicePid)
      : conninfo_(std::move(conninfo)), servicePid_(servicePid) {}

  class Lease {
   public:
    Lease(const Lease&) = delete;
    ~Lease() { pool_.release(connection_); }
    pg::Connection& operator*() const { return *connection_; }
    pg::Connection* operator->() const { return &*connection_; }

   private:
    friend class ConnectionPool;
    Lease(ConnectionPool& pool, std::list<pg::Connection>::iterator connection)
        : pool_(pool), connection_(connection) {}
    ConnectionPool& pool_;
    std::list<pg::Connection>::iterator connection_;
  };

  Lease acquire();
  /// Cancels the statements that are running, and leases no more.
  void close();

 private:
  void release(std::list<pg::Connection>::iterator connection);

  const std::string conninfo_;
  const int servicePid_;
  std::mutex mutex_;
  std::list<pg::Connection> idle_;
  std::list<pg::Connection> leased_;
  bool closed_ = false;
};

}  // namespace domino::stream
