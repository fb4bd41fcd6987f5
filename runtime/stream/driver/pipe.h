// Runs one generated stage, and hands its records to their consumer.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "runtime/stream/driver/workspace.h"

namespace domino::driver {

/// By kernel::Change.
using Weights = std::array<int64_t, 4>;

class Pipe {
 public:
  /// It gets at most kBatchRows records at once, whose bytes last for the call.
  using Consumer = std::function<void(Records)>;

  /// `producer` describes the input rows, for their errors.
  Pipe(Workspace& workspace, kernel::StageFunction stage, const codegen::Interface& producer,
       Consumer consumer)
      : workspace_(workspace), stage_(stage), producer_(producer), consumer_(std::move(consumer)) {}

  void run(Records input);
  void run(const kernel::Batch& batch, uint32_t begin, uint32_t end, const Weights& weights);
  /// Frees the buffers.
  void release();
  uint64_t rowsOut() const { return rowsOut_; }

 private:
  struct Run;

  void drive(Run& run, uint64_t begin, uint64_t end);
  void reserve(size_t records, size_t bytes);
  void reportFailures(Run& run);

  Workspace& workspace_;
  kernel::StageFunction stage_;
  const codegen::Interface& producer_;
  Consumer consumer_;
  std::unique_ptr<Record[]> records_;
  size_t recordRoom_ = 0;
  std::unique_ptr<char[]> bytes_;
  size_t byteRoom_ = 0;
  uint64_t rowsOut_ = 0;
};

}  // namespace domino::driver
