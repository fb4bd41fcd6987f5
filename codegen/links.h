// Calls from generated code to C++. Each goes through one entry of Frame::links, which the driver fills.
#pragma once

#include <map>
#include <span>
#include <variant>
#include <vector>

#include "codegen/sql_value.h"
#include "ir/function_table.h"
#include "kernel/stage.h"

namespace domino::codegen {

struct FunctionLink {
  const ir::Function* function;
  const ir::Expression* call;
};

/// A kernel that gives Comparer::key of its argument.
struct KeyLink {
  ir::Type type;
};

/// A kernel that always fails.
struct RaiseLink {
  const ir::Raise* raise;
};

struct AccumulatorLink {
  const ir::AggregateFunction* function;
  const ir::AggregateCall* call;
};

/// What an entry must be filled with. It points into the plan.
using LinkSpec = std::variant<FunctionLink, KeyLink, RaiseLink, AccumulatorLink>;

/// Writes the calls of one function, and adds their entries to `specs`.
class Links {
 public:
  struct Outcome {
    SqlValue value;
    Value failed;
  };

  Links(Emitter& e, std::vector<LinkSpec>& specs) : e_(e), specs_(specs) {}

  Outcome callKernel(LinkSpec spec, std::span<const SqlValue> arguments, bool withNulls, Rep result);
  void callAccumulator(AccumulatorLink spec, Value state, std::span<const SqlValue> arguments, Value weight);

  /// Whether a call so far may take much more of the arena than the size of its input.
  bool allocates() const { return allocates_; }

 private:
  /// The stack memory of a call. A call's arguments are all computed before it is used, so calls share it.
  struct Scratch {
    Value arguments;
    Value nulls;
    Value result;
  };

  Scratch spill(std::span<const SqlValue> arguments, bool withNulls);
  Value call(LinkSpec spec, std::optional<Machine> result, std::vector<Value> arguments);

  Emitter& e_;
  std::vector<LinkSpec>& specs_;
  std::map<size_t, Value> scratchByArity_;
  bool allocates_ = false;
};

}  // namespace domino::codegen
