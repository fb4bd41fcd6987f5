// What only the running service knows, as the catalog's views get it.
#pragma once

#include <vector>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

enum class ReportKind { Stream, Feed, Workers, Node };

/// Gathers changes for one transaction.
class ReportUpdate {
 public:
  /// What it writes counts only while this process holds the service's lock.
  explicit ReportUpdate(int servicePid) : servicePid_(servicePid) {}

  /// Removes all reports, and the barriers of earlier services.
  void clear();
  void remove(ReportKind kind, int64_t id);
  /// `figures` is a JSON object.
  void put(ReportKind kind, int64_t id, std::string_view figures);
  /// Lets the callers of domino.sync go who wait for that stream, or with 0 for all, at or before the marker.
  void passBarrier(StreamId target, pg::Lsn marker);

  /// Callers of domino.sync are woken only if these always go to the same connection. Else they poll.
  std::vector<pg::Connection::Request> requests() const;

 private:
  int servicePid_;
  std::vector<pg::Connection::Request> requests_;
  std::vector<std::string> reports_;
  bool opensGate_ = false;
};

struct Heartbeat {
  pg::Lsn flushed;    ///< The end of the server's WAL.
  double serverTime;  ///< In seconds since 1970.
};
/// Shows that the service is alive, and writes no WAL.
Heartbeat beat(pg::Connection& connection);

/// The monitoring views as one JSON object, with errors that show no values.
std::string readOverview(pg::Connection& connection);
/// As JSON.
std::string readPlan(pg::Connection& connection, StreamId id);

}  // namespace domino::catalog
