// The chores of one database, each of which can wait a second.
#pragma once

#include <map>
#include <string>
#include <thread>

#include "runtime/scheduler/crew.h"

namespace domino::scheduler {

/// Works on threads of its own: one for the chores that may wait for the server, one for those that must not.
class Upkeep {
 public:
  Upkeep(Commons& commons, stream::Facilities& facilities, Crew& crew);

 private:
  /// The last error of each chore, so that a lasting one is logged once.
  using Complaints = std::map<std::string, std::string>;

  void keepStreams(const std::stop_token& stop);
  /// Gives whether any needs it again, even if nothing happens.
  bool tendStreams(Complaints& complaints);
  void keepCatalog(const std::stop_token& stop);
  void attempt(Complaints& complaints, const std::string& chore, const std::function<void()>& work);

  Commons& commons_;
  stream::Facilities& facilities_;
  Crew& crew_;
  std::jthread streams_;
  std::jthread catalog_;
};

}  // namespace domino::scheduler
