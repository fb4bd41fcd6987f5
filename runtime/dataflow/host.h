// What a dataflow needs from outside.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/delta_plan.h"
#include "kernel/context.h"
#include "kernel/row.h"

namespace domino::dataflow {

/// A row that an expression failed on. Equal errors of equal rows cancel.
struct RowError {
  std::string identity;  ///< The same for the same operator, row and error.
  kernel::Error error;
  std::string row;  ///< For people: `(id, total) = (3, 0)`.
  int64_t weight;
};

/// Tells whether moving the clock to a time may change the result, as the state was when the test was made.
/// It outlasts its dataflow, and one other thread may call it.
using DueTest = std::function<bool(int64_t time)>;

struct ServerAnswer {
  std::string value;  ///< The result, encoded as a row of one column.
  std::optional<kernel::Error> error;
};

/// Any of these may throw, after which the dataflow must be discarded. Only poll() is called by several
/// threads at once.
class Host {
 public:
  virtual ~Host() = default;
  /// Changes of the result, not netted. A key is the locator's columns as spelled, or empty if the sink is
  /// not unique.
  virtual void output(std::span<const kernel::Record> records) = 0;
  virtual void error(const RowError& error) = 0;
  /// One answer for each encoded row of arguments.
  virtual std::vector<ServerAnswer> callServer(delta::OperatorId call,
                                               std::span<const kernel::Bytes> arguments) = 0;
  /// At a flush, each changed group of an insert-only Aggregate, or purged part of one, as restoreGroup()
  /// takes it.
  virtual void groupChanged(delta::OperatorId aggregate, std::string_view key, std::string_view state) = 0;
  /// Called between batches, also inside a join's fan-out, so that long work can be abandoned.
  virtual void poll() = 0;
};

}  // namespace domino::dataflow
