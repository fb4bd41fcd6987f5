// The tasks of one database, each of which can wait a second.
#pragma once

#include <map>
#include <string>
#include <thread>

#include "runtime/service/stream_registry.h"

namespace domino::service {

/// Works on threads of its own: one for the tasks that may wait for the server, one for those that must not.
class Maintenance {
 public:
  Maintenance(SharedResources& shared, stream::Resources& resources, StreamRegistry& registry);

 private:
  /// The last error of each task, so that a lasting one is logged once.
  using LastErrors = std::map<std::string, std::string>;

  void maintainStreams(const std::stop_token& stop);
  /// Gives whether any needs it again, even if nothing happens.
  bool reviewStreams(LastErrors& lastErrors);
  void maintainCatalog(const std::stop_token& stop);
  void followRemoteRights();
  void attempt(LastErrors& lastErrors, const std::string& task, const std::function<void()>& work);

  SharedResources& shared_;
  stream::Resources& resources_;
  StreamRegistry& registry_;
  /// What each stream's rights on other servers rested on, when they were last found to hold.
  std::map<catalog::StreamId, std::string> remoteRights_;
  std::jthread streams_;
  std::jthread catalog_;
};

}  // namespace domino::service
