// The delta rule of Window. The stretch of a partition around a change is computed before the change and
// after it, and the two are netted. Where a flush brings very many changes, the stretch is the whole
// partition.
#include "runtime/dataflow/operator.h"
#include "runtime/dataflow/window/prefix.h"
#include "runtime/dataflow/window/stretch.h"
#include "runtime/state/net_buffer.h"

namespace domino::dataflow {

namespace {

constexpr size_t kMostPendingBytes = 1 << 20;

class Window : public Operator {
 public:
  Window(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        partition_{workspace, node<delta::Window>(), RowLayout(workspace.plan, interface().head),
                   RowOrder(workspace.plan, node<delta::Window>().order, workspace.environment), id},
        reaches_(reachesOf(workspace.plan, partition_.window)),
        functions_(makeWindowFunctions(partition_)),
        finder_(partition_, reaches_),
        prefix_(partition_, functions_, reaches_.subtracts),
        marks_(workspace.table(id)),
        changed_(workspace.store.database()),
        differences_(workspace.store.database()),
        reader_(partition_),
        peers_(partition_) {}

  void accept(size_t, Records records) override {
    if (reaches_.isWholePartition() || !changed_.empty()) return addToWholePartitions(records);
    for (const Record& record : records) {
      pending_.push_back({record.weight, Bytes::of(pendingBytes_.copy(record.key.view())),
                          Bytes::of(pendingBytes_.copy(record.row.view()))});
    }
    if (pendingBytes_.used() + pending_.size() * sizeof(Record) <= kMostPendingBytes) return;
    addToWholePartitions(pending_);
    forgetPending();
  }

  void flush() override {
    if (pending_.empty() && changed_.empty()) return;
    applyPending();
    changed_.drain([&](Records partitions) {
      partition_.rows->prefetch(partitions);
      for (const Record& partition : partitions) {
        marks_.resize(marks_.lookup(partition.key.view()), 0);
        computeWhole(partition.key.view(), 1);
      }
    });
    changed_.clear();
    differences_.drain([&](Records rows) { emit(rows); });
    differences_.clear();
  }

 private:
  /// A partition's old results are retracted before its first change.
  void addToWholePartitions(Records records) {
    partition_.rows->prefetch(records);
    for (const Record& record : records) {
      state::Cell& mark = marks_.lookup(record.key.view());
      if (mark.size > 0) continue;
      marks_.resize(mark, 1);
      changed_.add({1, record.key, {}});
      computeWhole(record.key.view(), -1);
    }
    partition_.rows->add(records);
  }

  void applyPending() {
    std::ranges::stable_sort(pending_, [&](const Record& a, const Record& b) {
      if (a.key.view() != b.key.view()) return a.key.view() < b.key.view();
      return partition_.order.compareWholly(a.row.view(), b.row.view()) < 0;
    });
    partition_.rows->prefetch(pending_);
    for (Records left = pending_; !left.empty();) {
      partition_.key = left.front().key.view();
      const auto end = std::ranges::partition_point(
          left, [&](const Record& record) { return record.key.view() == partition_.key; });
      const size_t count = finder_.find({left.begin(), end});
      if (reaches_.runs) prefix_.moveToStretch();
      compute(-1);
      partition_.rows->add(left.first(count));
      compute(1);
      left = left.subspan(count);
    }
    forgetPending();
  }

  void forgetPending() {
    discard(pending_);
    pendingBytes_ = {};
  }

  void computeWhole(std::string_view key, int64_t weight) {
    partition_.key = key;
    partition_.stretch = {};
    if (reaches_.runs) prefix_.moveToStretch();
    compute(weight);
  }

  void compute(int64_t weight) {
    partition_.countRows();
    if (reaches_.runs) prefix_.resume();
    std::string row;
    std::string results;
    const int64_t end = partition_.size - partition_.stretch.trailing;
    for (Current current{0, {}, -1}; current.position < end; ++current.position) {
      if (current.position == current.peers.end) current.peers = peers_.moveTo(++current.group);
      current.row = row = reader_.at(current.position);
      results.clear();
      const auto append = [&](const auto& function) { return function->append(results, current); };
      const bool succeeds = std::ranges::all_of(functions_, append);
      if (current.position < partition_.stretch.leading) continue;
      if (succeeds) {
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
  const Reaches reaches_;
  const WindowFunctions functions_;
  StretchFinder finder_;
  Prefix prefix_;
  /// The changes since the last flush, while they are few.
  std::vector<Record> pending_;
  kernel::Arena pendingBytes_;
  state::Table& marks_;       ///< Has the key of each partition that the next flush computes as a whole.
  state::NetBuffer changed_;  ///< The same keys, as a list.
  state::NetBuffer differences_;
  Reader reader_;
  Peers peers_;
};

}  // namespace

std::unique_ptr<Operator> makeWindow(Workspace& workspace, OperatorId id) {
  return std::make_unique<Window>(workspace, id);
}

}  // namespace domino::dataflow
