// All that `domino serve` runs: a database for each database, and the workers and state that they share.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runtime/service/options.h"
#include "runtime/stream/profile.h"

namespace domino::service {

class Service {
 public:
  /// Starts to serve, on threads of its own; it waits for a database that is out of reach. Throws
  /// std::runtime_error if the data directory cannot be used. `giveUp` is called, on any thread, with what
  /// only an administrator can mend, if that keeps every database from being served: the caller should then
  /// destroy the service, and exit with that message.
  Service(ServiceOptions options, std::function<void(const std::string& reason)> giveUp);
  /// Stops cleanly, within seconds.
  ~Service();

  /// Of a stream in the database at that place of the options; nothing unless this service has it. Any thread
  /// may call it. It throws if the database is lost meanwhile.
  std::optional<stream::Profile> profile(size_t database, int64_t stream) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace domino::service
