// The delta rule of TopN. Its rows are one prefix of a partition less a shorter one. Each prefix remembers
// the row at which it ends, so a change moves that border by a few rows, and never counts from the start.
//
// A row whose weight is negative, because its retraction came first, counts as absent.
#include <algorithm>

#include "runtime/dataflow/operator.h"

namespace domino::dataflow {

namespace {

class TopN : public Operator {
 public:
  TopN(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        order_(workspace.plan, node<delta::TopN>().order, workspace.environment),
        rows_(workspace.multiset(id, 0, order_.function())),
        cursor_(rows_) {
    const auto& top = node<delta::TopN>();
    if (top.limit == 0) return;
    int64_t end = 0;
    passesAll_ = !top.limit || __builtin_add_overflow(top.offset, *top.limit, &end);
    if (!passesAll_) prefixes_.push_back({&workspace.table(id, 0), end, top.withTies, 1});
    if (top.offset > 0) prefixes_.push_back({&workspace.table(id, 1), top.offset, false, -1});
  }

  void accept(size_t, Records records) override {
    rows_.prefetch(records);
    std::vector<state::Cell*> loaded(records.size());
    for (const Prefix& prefix : prefixes_) prefix.borders->find(records, loaded.data());
    // Additions go first, so that an update does not let the next rows in for a moment.
    for (const bool additions : {true, false}) {
      for (const Record& record : records) {
        if ((record.weight > 0) == additions) apply(record);
      }
    }
    send();
  }

  void release() override {
    Operator::release();
    discard(border_);
  }

 private:
  struct Prefix {
    state::Table* borders;  ///< By partition: the Counts, and then the border's row.
    int64_t length;
    bool withTies;
    int64_t sign;
  };
  /// The prefix has all rows before the border, which need not be present itself.
  struct Counts {
    int64_t taken;
    int64_t atBorder;  ///< How many of them are copies of the border or, with ties, its peers.
  };

  void apply(const Record& record) {
    key_ = record.key.view();
    const int64_t sum = rows_.add(key_, record.row.view(), record.weight);
    const int64_t present = std::max<int64_t>(sum, 0);
    const int64_t change = present - std::max<int64_t>(sum - record.weight, 0);
    if (change == 0) return;
    if (passesAll_) give(change, {}, record.row);
    for (const Prefix& prefix : prefixes_) {
      prefix_ = &prefix;
      update(record.row.view(), change, present);
    }
  }

  void update(std::string_view row, int64_t change, int64_t present) {
    counts_ = {};
    if (const state::Cell* cell = prefix_->borders->find(key_)) {
      counts_ = load<Counts>(cell->data);
      const std::string_view border = cell->value().substr(sizeof counts_);
      const int side = prefix_->withTies ? order_.compare(row, border) : order_.compareWholly(row, border);
      if (side > 0 && counts_.taken >= prefix_->length) return;
      border_ = border;
      if (side == 0 && !prefix_->withTies) change = std::min<int64_t>(present - counts_.atBorder, 0);
      if (side == 0) counts_.atBorder += change;
      if (side <= 0) admit(row, change);
    }
    if (prefix_->withTies) {
      while (counts_.taken - counts_.atBorder >= prefix_->length) ejectPeers();
      while (counts_.taken < prefix_->length && admitPeers()) continue;
    } else {
      shorten();
      lengthen();
    }
    cursor_.close();
    border_.insert(0, bytesOf(counts_));
    prefix_->borders->assign(prefix_->borders->lookup(key_),
                             counts_.taken > 0 ? border_ : std::string_view());
  }

  void admit(std::string_view row, int64_t copies) {
    if (copies == 0) return;
    counts_.taken += copies;
    give(copies * prefix_->sign, {}, keep(row));
  }

  bool isAtPeer() { return cursor_.valid() && order_.compare(cursor_.row(), border_) == 0; }
  /// Without rows in the prefix, there is no border to go by.
  bool seekBorder() { return counts_.taken > 0 ? cursor_.seek(key_, border_) : cursor_.first(key_); }

  void shorten() {
    while (counts_.taken > prefix_->length) {
      if (counts_.atBorder == 0) {
        cursor_.seekBefore(key_, border_);
        border_ = cursor_.row();
        counts_.atBorder = cursor_.copies();
      }
      const int64_t copies = std::min(counts_.atBorder, counts_.taken - prefix_->length);
      counts_.atBorder -= copies;
      admit(border_, -copies);
    }
  }

  void lengthen() {
    if (counts_.taken == prefix_->length) return;
    for (seekBorder(); cursor_.valid() && counts_.taken < prefix_->length; cursor_.next()) {
      if (cursor_.row() != border_) {
        border_ = cursor_.row();
        counts_.atBorder = 0;
      }
      const int64_t copies = std::min(cursor_.copies() - counts_.atBorder, prefix_->length - counts_.taken);
      counts_.atBorder += copies;
      admit(border_, copies);
    }
  }

  /// Moves the border back to the peers before it.
  void ejectPeers() {
    for (cursor_.seek(key_, border_); isAtPeer(); cursor_.next()) admit(cursor_.row(), -cursor_.copies());
    for (cursor_.seekBefore(key_, border_); isAtPeer(); cursor_.previous())
      admit(cursor_.row(), -cursor_.copies());
    border_ = cursor_.row();
    for (counts_.atBorder = 0; isAtPeer(); cursor_.previous()) counts_.atBorder += cursor_.copies();
  }

  /// Moves the border on to the next peers, if there are any.
  bool admitPeers() {
    seekBorder();
    while (cursor_.valid() && (cursor_.weight() < 0 || (counts_.taken > 0 && isAtPeer()))) cursor_.next();
    if (!cursor_.valid()) return false;
    border_ = cursor_.row();
    for (counts_.atBorder = 0; isAtPeer(); cursor_.next()) {
      counts_.atBorder += cursor_.copies();
      admit(cursor_.row(), cursor_.copies());
    }
    return true;
  }

  RowOrder order_;
  state::Multiset& rows_;
  state::Multiset::Cursor cursor_;
  std::vector<Prefix> prefixes_;
  bool passesAll_ = false;  ///< The longer prefix has no end.

  // The prefix that is being updated.
  const Prefix* prefix_ = nullptr;
  std::string_view key_;
  Counts counts_{};
  std::string border_;
};

}  // namespace

std::unique_ptr<Operator> makeTopN(Workspace& workspace, OperatorId id) {
  return std::make_unique<TopN>(workspace, id);
}

}  // namespace domino::dataflow
