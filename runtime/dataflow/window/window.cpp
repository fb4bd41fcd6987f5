// The delta rule of Window. A partition is computed before its first change and again at the next flush, and
// the two are netted.
#include "runtime/dataflow/operator.h"
#include "runtime/dataflow/window/function.h"
#include "runtime/state/net_buffer.h"

namespace domino::dataflow {

namespace {

class Window : public Operator {
 public:
  Window(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        partition_{workspace, node<delta::Window>(), RowLayout(workspace.plan, interface().head),
                   RowOrder(workspace.plan, node<delta::Window>().order, workspace.environment), id},
        marks_(workspace.table(id)),
        changed_(workspace.store.database()),
        differences_(workspace.store.database()),
        reader_(partition_),
        peers_(partition_) {
    for (const ir::WindowCall& call : partition_.window.calls) {
      functions_.push_back(
          makeWindowFunction(partition_, call, {id, static_cast<uint32_t>(functions_.size() + 1)}));
    }
  }

  void accept(size_t, Records records) override {
    partition_.rows->prefetch(records);
    for (const Record& record : records) {
      state::Cell& mark = marks_.lookup(record.key.view());
      if (mark.size > 0) continue;
      marks_.resize(mark, 1);
      changed_.add({1, record.key, {}});
      compute(record.key.view(), -1);
    }
    partition_.rows->add(records);
  }

  void flush() override {
    if (changed_.empty()) return;
    changed_.drain([&](Records partitions) {
      partition_.rows->prefetch(partitions);
      for (const Record& partition : partitions) {
        marks_.resize(marks_.lookup(partition.key.view()), 0);
        compute(partition.key.view(), 1);
      }
    });
    changed_.clear();
    differences_.drain([&](Records rows) { emit(rows); });
    differences_.clear();
  }

 private:
  int64_t countRows() {
    int64_t count = 0;
    uint32_t steps = 0;
    state::Multiset::Cursor cursor(*partition_.rows);
    for (cursor.first(partition_.key); cursor.valid(); cursor.next()) {
      count += std::max<int64_t>(cursor.weight(), 0);
      if (++steps % kernel::kBatchRows == 0) workspace_.pollAndEvict();
    }
    return count;
  }

  void compute(std::string_view key, int64_t weight) {
    partition_.key = key;
    partition_.size = countRows();
    if (partition_.size == 0) return;
    std::string row;
    std::string results;
    for (Current current{0, {}, -1}; current.position < partition_.size; ++current.position) {
      if (current.position == current.peers.end) current.peers = peers_.moveTo(++current.group);
      current.row = row = reader_.at(current.position);
      results.clear();
      const auto append = [&](const auto& function) { return function->append(results, current); };
      if (std::all_of(functions_.begin(), functions_.end(), append)) {
        differences_.add({weight, Bytes::of(row), Bytes::of(results)});
      } else {
        workspace_.errors.report(id_, interface().head, {}, {weight, Bytes::of(row), {}},
                                 workspace_.context.error);
      }
    }
    reader_.close();
    peers_.close();
    for (const auto& function : functions_) function->close();
    workspace_.pollAndEvict();
  }

  Partition partition_;
  state::Table& marks_;       ///< Has the key of each partition that has changed since the last flush.
  state::NetBuffer changed_;  ///< The same keys, as a list.
  state::NetBuffer differences_;
  Reader reader_;
  Peers peers_;
  std::vector<std::unique_ptr<WindowFunction>> functions_;
};

}  // namespace

std::unique_ptr<Operator> makeWindow(Workspace& workspace, OperatorId id) {
  return std::make_unique<Window>(workspace, id);
}

}  // namespace domino::dataflow
