// The checkpoint of a plan that another is taking over from, open for reading.
#pragma once

#include "runtime/stream/pipeline.h"

namespace domino::stream {

class EarlierState {
 public:
  /// No one else may have the store of that stream's generation open.
  EarlierState(Resources& resources, const catalog::StoredStream& stored)
      : compiled_(stored.plan, stored.record, resources.compiler, resources.locale),
        account_(resources.state.account()),
        store_(account_, storeId(resources.storePrefix, stored.record.id, stored.record.generation)),
        checkpoint_(parseCheckpoint(store_.metadata())),
        output_(account_, {}, {.poll = [] {}}) {
    if (checkpoint_ &&
        (!compiled_.canUse(*checkpoint_) || checkpoint_->tablePosition() != stored.record.position()))
      checkpoint_.reset();
  }

  const CompiledPlan& compiled() const { return compiled_; }
  /// Nothing unless it holds exactly the state behind the table's rows.
  const std::optional<Checkpoint>& checkpoint() const { return checkpoint_; }
  dataflow::Dataflow& dataflow() {
    if (!dataflow_) dataflow_.emplace(compiled_.program(), compiled_.stateIds(), store_, output_);
    return *dataflow_;
  }

 private:
  CompiledPlan compiled_;
  state::Database account_;
  state::Store store_;
  std::optional<Checkpoint> checkpoint_;
  step::Collector output_;
  std::optional<dataflow::Dataflow> dataflow_;
};

}  // namespace domino::stream
