// The delta rule of Recursion.
//
// The rows of one level follow from those of the level before, so nothing depends on itself, and the rules of
// the loop's operators hold as they are. Changes wait in a queue, by level. When a level's turn comes, those
// before it are final, and so are its derivations.
//
// Under UNION, a row counts at the lowest level at which it is derived. One that loses that derivation leaves
// at once, and comes back only in the turn of its next, if that is still there.

#include <fmt/core.h>

#include <stdexcept>

#include "runtime/dataflow/operator.h"
#include "runtime/state/store.h"

namespace domino::dataflow {
namespace {

constexpr int32_t kMostLevels = 100'000;
/// What one flush may add to the result, and how much more for each row that the tables gave it.
constexpr double kMostGrowth = 1 << 30;
constexpr double kGrowthForEachInput = 4 << 10;
/// A row counts as this many bytes more than it has.
constexpr double kRowOverhead = 64;
constexpr size_t kBatchBytes = 256 << 10;

/// Bytes that sort by the level.
std::string tagged(int32_t level, std::string_view bytes) {
  return std::string(bytesOf(kernel::swapBytes(level))).append(bytes);
}

int32_t levelOf(std::string_view entry) {
  return kernel::loadBigEndian<int32_t>(entry.data());
}

std::string_view untagged(std::string_view entry) {
  return entry.substr(sizeof(int32_t));
}

class Recursion : public Operator {
 public:
  Recursion(Workspace& workspace, OperatorId id, std::vector<Operator*> loop)
      : Operator(workspace, id),
        loop_(std::move(loop)),
        isDistinct_(node<delta::Recursion>().compared.has_value()),
        queue_(workspace.multiset(id, 0)),
        derivations_(workspace.multiset(id, 1)),
        counted_(workspace.table(id)),
        next_(queue_),
        cursor_(derivations_) {}

  void accept(size_t, Records records) override {
    if (isDistinct_) derivations_.prefetch(records);
    for (const Record& record : records) {
      const auto level = load<int32_t>(record.row.data + 1);
      const std::string entry = tagged(level, record.row.view());
      if (isDistinct_) {
        derivations_.add(record.key.view(), entry, record.weight);
        queue_.add({}, tagged(level, record.key.view()), 1);
      } else {
        queue_.add({}, entry, record.weight);
      }
    }
  }

  void flush() override {
    growth_ = 0;
    while (next_.first(std::string_view())) {
      takeLevel(levelOf(next_.row()));
      for (Operator* part : loop_) part->flush();
    }
  }

  void release() override {
    Operator::release();
    discard(batch_);
    rows_ = {};
  }

 private:
  void takeLevel(int32_t level) {
    for (uint32_t taken = 1; next_.valid() && levelOf(next_.row()) == level; ++taken) {
      const std::string entry(next_.row());
      const int64_t weight = next_.weight();
      next_.close();
      queue_.add({}, entry, -weight);
      isDistinct_ ? choose(level, untagged(entry)) : pass(entry, weight);
      if (taken % kernel::kBatchRows == 0) workspace_.pollAndEvict();
      next_.first(std::string_view());
    }
    next_.close();
    sendBatch();
  }

  /// Decides whether the row of that key counts at this level.
  void choose(int32_t level, std::string_view key) {
    state::Cell& cell = counted_.lookup(key);
    const std::string before(cell.value());
    if (!before.empty() && levelOf(before) < level) return;
    for (cursor_.first(key); cursor_.valid() && cursor_.weight() < 0;) cursor_.next();
    std::string best(cursor_.valid() ? cursor_.row() : std::string_view());
    cursor_.close();
    if (best == before) return;
    if (!best.empty() && levelOf(best) > level) {
      queue_.add({}, tagged(levelOf(best), key), 1);
      best.clear();
    }
    counted_.assign(cell, best);
    if (!before.empty()) pass(before, -1);
    if (!best.empty()) pass(best, 1);
  }

  void pass(std::string_view entry, int64_t weight) {
    growth_ += static_cast<double>(weight) * (kRowOverhead + static_cast<double>(entry.size()));
    if (levelOf(entry) >= kMostLevels)
      throw std::length_error(
          fmt::format("a recursive query has not ended after {} levels, which is the limit", kMostLevels));
    if (growth_ > kMostGrowth + kGrowthForEachInput * static_cast<double>(workspace_.unflushedRows))
      throw std::length_error("a recursive query has not ended after 1 GB of new rows, which is the limit");
    batch_.push_back({weight, {}, Bytes::of(rows_.copy(untagged(entry)))});
    if (batch_.size() == kernel::kBatchRows || rows_.used() > kBatchBytes) sendBatch();
  }

  void sendBatch() {
    if (batch_.empty()) return;
    loop_.front()->accept(0, batch_);
    emit(batch_);
    batch_.clear();
    rows_.reset();
  }

  const std::vector<Operator*> loop_;  ///< The working table comes first.
  const bool isDistinct_;
  /// Under one key, and tagged: the changed rows, or under UNION the keys to look at.
  state::Multiset& queue_;
  state::Multiset& derivations_;  ///< Tagged rows, by key.
  state::Table& counted_;         ///< The derivation that is in the result, by key.
  state::Multiset::Cursor next_;
  state::Multiset::Cursor cursor_;
  std::vector<Record> batch_;
  kernel::Arena rows_;
  double growth_ = 0;
};

}  // namespace

std::unique_ptr<Operator> makeRecursion(Workspace& workspace, OperatorId id, std::vector<Operator*> loop) {
  return std::make_unique<Recursion>(workspace, id, std::move(loop));
}

}  // namespace domino::dataflow
