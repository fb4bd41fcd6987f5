// What a generated loop and its driver share. Generated code holds no address: it reaches all through here.
#pragma once

#include <cstdint>

#include "kernel/accumulator.h"
#include "kernel/batch.h"
#include "kernel/recent_groups.h"
#include "kernel/row.h"
#include "kernel/site.h"

namespace domino::kernel {

/// A function that generated code calls with the context and this site: a Kernel, or an Accumulator's `add`.
struct Link {
  const void* function;
  const Site* site;
};

/// A prefilter tests this many rows at once.
inline constexpr uint32_t kPrefilterRows = 16;

struct Frame {
  const Link* links;
  Context* context;
  /// Told of each input row that fails, with the error in the context.
  void (*fail)(Frame& frame, uint64_t row, uint64_t operatorId);
  /// Called between rows by a stage that allocates, when nothing in the arena is alive.
  void (*recycle)(Context& context);

  // The input is a batch, or records whose `key` and `row` are the two halves of one encoded row.
  const Column* columns;
  const Change* changes;
  int64_t weights[4];        ///< By Change. A row of weight zero is skipped.
  const uint32_t* selected;  ///< The batch's rows that are the input.
  uint64_t* marks;           ///< For a prefilter: a bit for each row of the batch, which it may clear.
  const Record* input;

  // The output's bytes lie in `bytes` or in the input.
  Record* output;  ///< Room for one record for each input row. Left just after the last one written.
  char* bytes;
  char* bytesEnd;
  uint64_t wanted;  ///< After a stop for lack of room, the least that the next row needs.

  // For an aggregate's loop, and the stage before it.
  RecentGroups recent;
  uint64_t absorbed;       ///< Counts the rows that went to recent groups instead of the output.
  char** const* groups;    ///< For each input record, where the address of its group's state is kept.
  AccumulatorState* slot;  ///< With `reallocate` set. The loop sets the rest; `owner` is from `groups`.
};

/// Runs over the input's rows from `begin`, and gives the first that it has not done: `end`, unless the
/// output is full. It never blocks or throws.
using StageFunction = uint64_t (*)(Frame* frame, uint64_t begin, uint64_t end);

}  // namespace domino::kernel
