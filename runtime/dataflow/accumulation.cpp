#include "runtime/dataflow/accumulation.h"

namespace domino::dataflow {

bool appendFinished(std::string& row, kernel::Context& context, const kernel::Accumulator& accumulator,
                    const kernel::Site& site, std::string_view state) {
  Datum result;
  const kernel::Status status = accumulator.finish(context, site, state, result);
  if (status == kernel::Status::Ok) kernel::appendValue(row, site.shape.result.rep(), result);
  if (status == kernel::Status::Null) kernel::appendNull(row);
  context.arena.reset();
  return status != kernel::Status::Error;
}

kernel::AccumulatorState stateIn(std::string& bytes) {
  const auto reallocate = [](kernel::AccumulatorState& state, size_t size) {
    auto& owner = *static_cast<std::string*>(state.owner);
    owner.resize(size);
    state.data = owner.data();
    state.size = size;
  };
  return {bytes.data(), bytes.size(), reallocate, &bytes};
}

Accumulation::Accumulation(Workspace& workspace, const ir::AggregateCall& call, const RowLayout& rows)
    : context_(workspace.context),
      rows_(rows),
      accumulator_(ir::findAggregate(call)->accumulator),
      site_(ir::makeSite(call, workspace.plan.columns, workspace.environment)),
      arguments_(call.arguments.size()),
      nulls_(std::make_unique<bool[]>(call.arguments.size())) {
  for (const ColumnId column : call.arguments) positions_.push_back(rows.positionOf(column));
}

void Accumulation::add(std::string_view row, int64_t weight) {
  for (size_t i = 0; i < positions_.size(); ++i) {
    const char* field = rows_.field(row, positions_[i]).data();
    nulls_[i] = !kernel::readValue(field, rows_.rep(positions_[i]), arguments_[i]);
  }
  kernel::AccumulatorState state = stateIn(bytes_);
  accumulator_.add(context_, site_, state, arguments_.data(), nulls_.get(), weight);
  if (context_.arena.used() > 0) context_.arena.reset();
}

void Accumulation::clear() {
  std::string().swap(bytes_);
}

}  // namespace domino::dataflow
