// Serves one database, and connects anew whenever it loses it.
#pragma once

#include <shared_mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "runtime/service/resources.h"
#include "runtime/service/stream_registry.h"
#include "runtime/service/watchdog.h"

namespace domino::service {

/// Works on a thread of its own, until it is destroyed.
class DatabaseService {
 public:
  DatabaseService(SharedResources& shared, std::string conninfo);

  /// Lets several databases stop at once.
  void beginStop() { thread_.request_stop(); }
  /// As Service::profile().
  std::optional<stream::Profile> profile(catalog::StreamId id);

 private:
  void run(const std::stop_token& stop);
  /// Finds the primary among the hosts.
  pg::Endpoint locate(const std::shared_ptr<pg::Sockets>& sockets);
  void connect(const std::stop_token& stop);
  std::string admit(pg::Connection& control);
  void serve(const pg::Endpoint& endpoint, Watchdog& watchdog, pg::Connection& control,
             const std::string& installation, const std::stop_token& stop);
  void show(StreamRegistry* registry);
  void complain(const std::string& reason);

  SharedResources& shared_;
  const std::string conninfo_;
  /// For the log. The connection string may hold a password.
  std::string name_ = "the database";
  bool wasAdmitted_ = false;
  int failedAttempts_ = 0;
  std::string lastComplaint_;
  std::shared_mutex registryMutex_;
  StreamRegistry* registry_ = nullptr;  ///< While it is served.
  std::jthread thread_;
};

}  // namespace domino::service
