// Join and Lookup: a change meets the rows that the other side has under its key.
#include "runtime/dataflow/operators/join.h"

#include "runtime/state/multiset/node.h"
#include "runtime/state/net_buffer.h"

namespace domino::dataflow {

namespace {

/// Once a join has asked the disk for this many keys in a step, it takes its rows in the order of their keys.
constexpr uint64_t kMostScatteredReads = 512;
/// It sorts at most this part of the memory budget at once.
constexpr size_t kShareOfSorting = 16;

class Prober : public Operator {
 public:
  using Operator::Operator;

  void release() override {
    Operator::release();
    discard(roots_);
  }

 protected:
  /// Calls `match(record, row, weight)` for each of the set's rows under a record's key, and then
  /// `after(record)`. Both may give rows; `row` lasts until one does.
  template <typename Match, typename After>
  void probe(state::Multiset& set, Records records, const Match& match, const After& after) {
    roots_.resize(records.size());
    set.find(records, roots_.data());
    uint64_t reliefs = workspace_.reliefs;
    state::Multiset::Cursor cursor(set);
    for (size_t i = 0; i < records.size(); ++i) {
      if (reliefs != workspace_.reliefs) [[unlikely]] {
        set.find(records.subspan(i), &roots_[i]);
        reliefs = workspace_.reliefs;
      }
      if (roots_[i] != nullptr) {
        if (const state::Node root(*roots_[i]); root.isLeaf() && root.count() == 1) {
          match(records[i], root.row(0), root.number(0));
        } else {
          for (cursor.first(roots_[i]); cursor.valid(); cursor.next())
            match(records[i], cursor.row(), cursor.weight());
        }
      }
      after(records[i]);
    }
    send();
  }

 private:
  std::vector<state::Cell*> roots_;
};

class Join : public Prober {
 public:
  Join(Workspace& workspace, OperatorId id)
      : Prober(workspace, id), left_(makeSide(workspace, id, 0)), right_(makeSide(workspace, id, 1)) {}

  void accept(size_t port, Records records) override {
    // The rows that a plan with history takes later may depend on the order of the earlier ones.
    if (diskReads_ < kMostScatteredReads || workspace_.plan.hasHistory) return take(port, records);
    unsorted_[port].add(records);
    if (unsorted_[port].addedBytes() > workspace_.store.database().memory().limit() / kShareOfSorting)
      takeSorted(port);
  }

  void giveResult() override {
    state::Multiset& left = left_.finish();
    state::Multiset::Cursor cursor(left);
    state::NetBuffer rows(workspace_.store.database());
    const auto giveRows = [&] {
      rows.drain([&](Records records) { meet(/*isLeft=*/true, records); });
      rows.clear();
    };
    forEachKey(workspace_, left.scanKeys(), [&](const std::string& key) {
      for (cursor.first(key); cursor.valid(); cursor.next())
        rows.add({cursor.weight(), Bytes::of(key), Bytes::of(cursor.row())});
      if (rows.addedRecords() >= kernel::kBatchRows) giveRows();
    });
    giveRows();
  }

  void flush() override {
    takeSorted(0);
    takeSorted(1);
    left_.finish();
    right_.finish();
    diskReads_ = 0;
  }

 private:
  void take(size_t port, Records records) {
    const uint64_t before = workspace_.store.diskReads();
    meet(port == 0, records);
    (port == 0 ? left_ : right_).add(records);
    diskReads_ += workspace_.store.diskReads() - before;
  }

  void takeSorted(size_t port) {
    unsorted_[port].drain([&](Records records) {
      take(port, records);
      workspace_.pollAndEvict();
    });
    unsorted_[port].clear();
  }

  state::NetBuffer makeSorter() {
    return state::NetBuffer(workspace_.store.database(), state::NetBuffer::Netting::Always,
                            state::NetBuffer::Order::Bytewise);
  }

  void meet(bool isLeft, Records records) {
    probe((isLeft ? right_ : left_).finish(), records,
          [&](const Record& record, std::string_view row, int64_t weight) {
            const Bytes other = keep(row);
            give(product(record.weight, weight), isLeft ? record.row : other, isLeft ? other : record.row);
          },
          [](const Record&) {});
  }

  state::Filler left_;
  state::Filler right_;
  /// By port: rows that have neither met the other side nor been stored.
  state::NetBuffer unsorted_[2] = {makeSorter(), makeSorter()};
  uint64_t diskReads_ = 0;
};

class Lookup : public Prober {
 public:
  Lookup(Workspace& workspace, OperatorId id)
      : Prober(workspace, id),
        lookup_(node<delta::Lookup>()),
        dimension_(makeSide(workspace, id, 0)),
        nulls_(interface().intakes[1].row.size(), '\0') {}

  void accept(size_t port, Records records) override {
    if (port == 1) {
      dimension_.add(records);
      return;
    }
    bool matched = false;
    probe(
        dimension_.finish(), records,
        [&](const Record& record, std::string_view row, int64_t weight) {
          matched = true;
          give(product(record.weight, weight), record.row, marked(row, false));
        },
        [&](const Record& record) {
          if (lookup_.marks || (lookup_.outer && !matched))
            give(record.weight, record.row, marked(nulls_, true));
          matched = false;
          ++ordinal_;
        });
  }

  void flush() override { dimension_.finish(); }

  void release() override {
    Prober::release();
    discard(tail_);
  }

 private:
  Bytes marked(std::string_view row, bool padded) {
    if (!lookup_.marks) return keep(row);
    tail_ = row;
    appendBigint(tail_, ordinal_);
    kernel::appendValue(tail_, Rep::Bool, {.boolean = padded});
    return keep(tail_);
  }

  const delta::Lookup& lookup_;
  state::Filler dimension_;
  const std::string nulls_;
  std::string tail_;
  int64_t ordinal_ = 0;
};

}  // namespace

std::unique_ptr<Operator> makeJoin(Workspace& workspace, OperatorId id) {
  return std::make_unique<Join>(workspace, id);
}

std::unique_ptr<Operator> makeLookup(Workspace& workspace, OperatorId id) {
  return std::make_unique<Lookup>(workspace, id);
}

}  // namespace domino::dataflow
