// One call of a Window. It is asked for each row of a partition in order, and then closed.
#pragma once

#include <memory>

#include "runtime/dataflow/window/partition.h"

namespace domino::dataflow {

class WindowFunction {
 public:
  virtual ~WindowFunction() = default;

  /// Appends the encoded result. False if there is an error instead, which is then in the context.
  virtual bool append(std::string& results, const Current& current) = 0;
  virtual void close() {}

  // An aggregate whose frame begins at the partition's start can take rows that have no position. Its state
  // after those may be stored, and is empty for any other function.
  virtual void pass(std::string_view /*row*/, int64_t /*weight*/) {}
  virtual std::string runningState() const { return {}; }
  virtual void resume(std::string_view /*state*/) {}
};

using WindowFunctions = std::vector<std::unique_ptr<WindowFunction>>;

/// `scratch` names a multiset that the function may use while it reads a partition.
struct Scratch {
  OperatorId id;
  uint32_t index;
};

WindowFunctions makeWindowFunctions(Partition& partition);
std::unique_ptr<WindowFunction> makeFrameAggregate(Partition& partition, const ir::WindowCall& call,
                                                   Scratch scratch);

}  // namespace domino::dataflow
