// Runs one generated stage, and hands its records to their consumer.
#pragma once

#include <functional>
#include <memory>

#include "runtime/dataflow/selection.h"
#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

class Pipe {
 public:
  struct Consumer {
    /// It gets at most kBatchRows records at once, whose bytes last for the call.
    std::function<void(Records)> accept;
    /// If set, it is called before each run of the stage.
    std::function<void(kernel::Frame&)> prepare;
  };

  /// `producer` describes the input rows, for their errors. The stage's time counts for the operator `timed`.
  Pipe(Workspace& workspace, const codegen::StageCode& code, const codegen::Interface& producer,
       OperatorId timed, Consumer consumer)
      : workspace_(workspace),
        code_(code),
        producer_(producer),
        timed_(timed),
        consumer_(std::move(consumer)) {}

  void run(Records input);
  void run(Slice rows, const Weights& weights);
  /// Frees the buffers.
  void release();
  uint64_t rowsOut() const { return rowsOut_; }

 private:
  struct Run;

  void drive(kernel::StageFunction stage, Run& run, uint64_t end);
  void reserve(size_t records, size_t bytes);
  void reportFailures(Run& run);

  Workspace& workspace_;
  codegen::StageCode code_;
  const codegen::Interface& producer_;
  OperatorId timed_;
  Consumer consumer_;
  Marks marks_;
  std::vector<uint32_t> selected_;
  std::unique_ptr<Record[]> records_;
  size_t recordRoom_ = 0;
  std::unique_ptr<char[]> bytes_;
  size_t byteRoom_ = 0;
  uint64_t rowsOut_ = 0;
};

}  // namespace domino::dataflow
