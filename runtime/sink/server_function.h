// Has PostgreSQL evaluate a delta::ServerCall, as the stream's owner and under the plan's settings.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernel/context.h"
#include "runtime/sink/install.h"

namespace domino::sink {

struct Answer {
  std::string value;  ///< Encoded as a row of one column: NULL if there is an error.
  std::optional<kernel::Error> error;
};

class ServerFunction {
 public:
  /// `call` is a ServerCall of the plan.
  ServerFunction(StreamId stream, const delta::Plan& plan, delta::OperatorId call);

  /// One answer for each encoded row of arguments, from one query for every few megabytes of distinct rows.
  /// Needs installServerFunctions(). An error that is not the row's own, such as a lock timeout or a lack of
  /// memory or privilege, is thrown as pg::Error.
  std::vector<Answer> call(pg::Connection& connection, std::span<const kernel::Bytes> arguments) const;

 private:
  std::vector<kernel::Type> arguments_;
  kernel::Rep result_;
  std::string query_;
};

}  // namespace domino::sink
