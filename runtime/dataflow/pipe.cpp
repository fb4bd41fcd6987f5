#include "runtime/dataflow/pipe.h"

#include <algorithm>
#include <utility>

namespace domino::dataflow {

namespace {

constexpr size_t kLeastBytes = 512;
constexpr size_t kBytesPerRow = 32;
/// Only a single row makes the buffer grow past this.
constexpr size_t kAmpleBytes = 512 << 10;

}  // namespace

struct Pipe::Run : kernel::Frame {
  struct Failure {
    uint64_t row;
    OperatorId culprit;
    kernel::Error error;
  };

  static void note(kernel::Frame& frame, uint64_t row, uint64_t culprit) {
    static_cast<Run&>(frame).failures.push_back(
        {row, static_cast<OperatorId>(culprit), frame.context->error});
  }

  std::vector<Failure> failures;
};

void Pipe::run(Records input) {
  const Timesheet::Scope time(workspace_.timesheet, timed_);
  Run run{workspace_.frame()};
  run.input = input.data();
  drive(code_.run, run, input.size());
}

void Pipe::run(Slice rows, const Weights& weights) {
  const Timesheet::Scope time(workspace_.timesheet, timed_);
  Run run{workspace_.frame()};
  run.columns = rows.batch.columns.data();
  run.changes = rows.batch.changes;
  std::copy(weights.begin(), weights.end(), run.weights);
  if (code_.prefilter != nullptr) {
    if (rows.marks != nullptr) marks_ = *rows.marks;
    if (rows.marks == nullptr) marks_.assign(wordsOfMarks(rows.end), ~uint64_t{0});
    run.marks = marks_.data();
    code_.prefilter(&run, rows.begin / kernel::kPrefilterRows, rows.end / kernel::kPrefilterRows);
    rows.marks = &marks_;
  }
  rows.list(selected_);
  run.selected = selected_.data();
  const bool isPlain = code_.runPlain != nullptr && rows.isPlain(weights, producer_.tail.size());
  drive(isPlain ? code_.runPlain : code_.run, run, selected_.size());
}

void Pipe::drive(kernel::StageFunction stage, Run& run, uint64_t end) {
  run.fail = &Run::note;
  size_t wanted = 0;
  for (uint64_t begin = 0; begin < end;) {
    const size_t rows = std::min<uint64_t>(end - begin, kernel::kBatchRows);
    reserve(rows, std::max(wanted, kLeastBytes + rows * kBytesPerRow));
    run.output = records_.get();
    run.bytes = bytes_.get();
    run.bytesEnd = run.bytes + byteRoom_;
    const uint64_t stop = begin + rows;
    if (consumer_.prepare) consumer_.prepare(run);
    begin = stage(&run, begin, stop);
    workspace_.context.arena.reset();
    reportFailures(run);

    const Records output(records_.get(), run.output);
    if (begin < stop) {
      wanted = std::max(run.wanted, output.empty() ? 2 * byteRoom_ : std::min(4 * byteRoom_, kAmpleBytes));
    }
    rowsOut_ += output.size() + std::exchange(run.absorbed, 0);
    if (!output.empty()) consumer_.accept(output);
    workspace_.pollAndEvict();
  }
}

void Pipe::reserve(size_t records, size_t bytes) {
  if (records > recordRoom_) {
    records_ = std::make_unique_for_overwrite<Record[]>(records);
    recordRoom_ = records;
  }
  if (bytes > byteRoom_) {
    bytes_ = std::make_unique_for_overwrite<char[]>(bytes);
    byteRoom_ = bytes;
  }
}

void Pipe::reportFailures(Run& run) {
  for (const auto& [row, culprit, error] : run.failures) {
    std::string encoded;
    Record record{};
    if (run.input != nullptr) {
      record = run.input[row];
    } else {
      const uint32_t index = run.selected[row];
      for (size_t i = 0; i < producer_.tail.size(); ++i) {
        const Rep rep = workspace_.plan.columns[producer_.tail[i]].type.rep();
        if (Datum value; kernel::readColumn(run.columns[i], rep, index, value)) {
          kernel::appendValue(encoded, rep, value);
        } else {
          kernel::appendNull(encoded);
        }
      }
      record = {run.weights[static_cast<size_t>(run.changes[index])], {}, Bytes::of(encoded)};
    }
    workspace_.errors.report(culprit, producer_.head, producer_.tail, record, error);
  }
  run.failures.clear();
}

void Pipe::release() {
  discard(marks_, selected_);
  records_.reset();
  bytes_.reset();
  recordRoom_ = byteRoom_ = 0;
}

}  // namespace domino::dataflow
