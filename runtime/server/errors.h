// The ways in which a stream's work ends early, each of which calls for its own answer.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"
#include "runtime/system/retry.h"

namespace domino::server {

/// A row that an expression failed on. It is the row's fault, whatever its SQLSTATE says.
struct RowFault : pg::Error {
  using Error::Error;
};

/// A table changed in a way that its changes do not tell, so that only its present rows can.
struct Diverged : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Its query on the server was ended for taking long, or must wait for others that do.
struct Overdue : TryAgain {
  using TryAgain::TryAgain;
};

/// Something was retracted that had never been added, so the stream's table or state is wrong.
struct Drift : pg::Error {
  explicit Drift(const std::string& evidence)
      : Error("the stream has drifted from its query: " + evidence, "55000", "",
              "Something that it depends on has changed unnoticed, or its table was written to. "
              "REFRESH STREAM ... DISCARD HISTORY computes it anew.") {}
};

/// A partition had rows before it was noticed, so that some of its changes are not known.
struct LatePartition : pg::Error {
  explicit LatePartition(const std::string& table)
      : Error("there may be a gap in the changes of its tables: a partition of " + table +
                  " had rows before it was noticed",
              "55000", "",
              "ALTER STREAM ... RESUME takes its rows as they were then. Event triggers prevent this.") {}
};

/// The stream that a statement names is gone.
struct StreamDropped : pg::Error {
  StreamDropped() : Error("the stream was dropped", "42P01") {}
};

/// Whether the error is of any of these kinds.
template <typename... Kinds>
bool is(const std::exception& error) {
  return (dynamic_cast<const Kinds*>(&error) || ...);
}

/// Whether the same work may succeed later, with nothing changed but the world around it.
bool isTransient(const std::exception& error);

/// Whether a statement gave up waiting for a lock.
bool isLockWait(const pg::Error& error);

/// The error as a client should get it.
pg::Error asSqlError(const std::exception& error);

/// Only its summary may go to the log, or to any role that may not read the stream's tables.
catalog::Failure asFailure(const std::exception& error);

}  // namespace domino::server
