// The receiving end of a COPY, which never blocks past a request to stop.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/postgres/connection.h"

namespace domino::decoder {

/// Every call throws pg::Error if the statement or the connection fails.
class CopyChannel {
 public:
  /// Sends a statement that copies out, or START_REPLICATION, and waits for nothing.
  CopyChannel(pg::Connection& connection, const std::string& sql);
  CopyChannel(const CopyChannel&) = delete;
  ~CopyChannel() { noteWaiting(false); }

  /// Reads the socket once, gives each whole message to `consume`, and returns their number.
  size_t receive(const std::function<void(std::string_view)>& consume);
  /// Only once it has begun, and until it is done.
  void send(std::string_view message);

  bool hasBegun() const { return phase_ != Phase::Starting; }
  bool isDone() const { return phase_ == Phase::Done; }
  int socket() const;

 private:
  enum class Phase { Starting, Copying, Ending, Done };

  /// The channel waits for the server from a receive() that found nothing, until one finds something.
  void noteWaiting(bool waits);
  void takeResults();
  [[noreturn]] void failConnection() const;

  pg_conn* connection_;
  std::shared_ptr<pg::Socket> socket_;
  bool waits_ = false;
  Phase phase_ = Phase::Starting;
};

}  // namespace domino::decoder
