// Calls an aggregate's accumulator on encoded rows, where no generated loop does.
#pragma once

#include <string>

#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

/// Appends the encoded result. False if there is an error instead, which is then in the context.
bool appendFinished(std::string& row, kernel::Context& context, const kernel::Accumulator& accumulator,
                    const kernel::Site& site, std::string_view state);

/// A state whose bytes are those of the string.
kernel::AccumulatorState stateIn(std::string& bytes);

/// One accumulator with a state of its own.
class Accumulation {
 public:
  /// `rows` must outlive it.
  Accumulation(Workspace& workspace, const ir::AggregateCall& call, const RowLayout& rows);

  void add(std::string_view row, int64_t weight);
  /// As appendFinished().
  bool finish(std::string& row) { return appendFinished(row, context_, accumulator_, site_, bytes_); }
  void clear();
  const std::string& state() const { return bytes_; }
  void restore(std::string_view state) { bytes_ = state; }

 private:
  kernel::Context& context_;
  const RowLayout& rows_;
  kernel::Accumulator accumulator_;
  kernel::Site site_;
  std::vector<size_t> positions_;
  std::vector<Datum> arguments_;
  std::unique_ptr<bool[]> nulls_;
  std::string bytes_;
};

}  // namespace domino::dataflow
