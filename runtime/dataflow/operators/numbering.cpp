// The delta rule of Numbering. Which row has which number depends on the past, so a replay must make the same
// choices: each flush takes one transaction's net changes, in an order of their own.
//
// While a flush runs, a partition's numbers up to its highest are either in use or free. It ends with none
// free.

#include "runtime/dataflow/operator.h"
#include "runtime/state/net_buffer.h"
#include "runtime/state/store.h"

namespace domino::dataflow {
namespace {

/// Numbers in this form sort as bytes.
std::string encoded(int64_t number) {
  return std::string(bytesOf(kernel::swapBytes(number)));
}

int64_t decoded(std::string_view bytes) {
  return kernel::loadBigEndian<int64_t>(bytes.data());
}

class Numbering : public Operator {
 public:
  Numbering(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        highest_(workspace.table(id, 0)),
        rows_(workspace.table(id, 1)),
        numbers_(workspace.multiset(id, 0)),
        free_(workspace.multiset(id, 1)),
        numbersCursor_(numbers_),
        freeCursor_(free_),
        changes_(workspace.store.database(), state::NetBuffer::Netting::Always) {}

  void accept(size_t, Records records) override { changes_.add(records); }

  void flush() override {
    if (changes_.empty()) return;
    if (changes_.hasRetractions()) forEachCopy(-1, &Numbering::remove);
    forEachCopy(1, &Numbering::add);
    if (changes_.hasRetractions()) forEachCopy(-1, &Numbering::closeGap);
    changes_.clear();
    send();
  }

 private:
  void forEachCopy(int64_t sign,
                   void (Numbering::*apply)(const std::string& partition, std::string_view row)) {
    changes_.drain([&](Records records) {
      for (const Record& record : records) {
        for (int64_t copy = 0; copy < sign * record.weight; ++copy)
          (this->*apply)(std::string(record.key.view()), record.row.view());
      }
      workspace_.pollAndEvict();
    });
  }

  void remove(const std::string& partition, std::string_view row) {
    if (!numbersCursor_.last(std::string(partition).append(row))) {
      ++workspace_.negativeGroups;
      return;
    }
    const int64_t number = decoded(numbersCursor_.row());
    numbersCursor_.close();
    record(partition, row, number, -1);
    free_.add(partition, encoded(number), 1);
  }

  void add(const std::string& partition, std::string_view row) {
    const std::optional<int64_t> number = takeLowestFree(partition);
    record(partition, row, number ? *number : moveHighest(partition, 1), 1);
  }

  /// Gives up the highest number. If a row has it, that takes the lowest free one.
  void closeGap(const std::string& partition, std::string_view) {
    if (!freeCursor_.last(partition)) return;
    const int64_t lastFree = decoded(freeCursor_.row());
    freeCursor_.close();
    const int64_t highest = moveHighest(partition, -1) + 1;
    if (lastFree == highest) {
      free_.add(partition, encoded(highest), -1);
      return;
    }
    const std::string row(rows_.lookup(partition + encoded(highest)).value().substr(1));
    record(partition, row, highest, -1);
    record(partition, row, takeLowestFree(partition).value(), 1);
  }

  std::optional<int64_t> takeLowestFree(const std::string& partition) {
    if (!freeCursor_.first(partition)) return std::nullopt;
    const int64_t number = decoded(freeCursor_.row());
    freeCursor_.close();
    free_.add(partition, encoded(number), -1);
    return number;
  }

  int64_t moveHighest(const std::string& partition, int64_t by) {
    state::Cell& cell = highest_.lookup(partition);
    const int64_t highest = (cell.size > 0 ? load<int64_t>(cell.data) : 0) + by;
    highest_.assign(cell, highest > 0 ? bytesOf(highest) : std::string_view());
    return highest;
  }

  /// Stores or forgets that the row has the number, and gives that change.
  void record(const std::string& partition, std::string_view row, int64_t number, int64_t weight) {
    numbers_.add(std::string(partition).append(row), encoded(number), weight);
    // A row may have no bytes, and a value must have some.
    rows_.assign(rows_.lookup(partition + encoded(number)), weight > 0 ? std::string("r").append(row) : "");
    std::string result;
    appendBigint(result, number);
    give(weight, keep(row), keep(result));
  }

  state::Table& highest_;     ///< By partition.
  state::Table& rows_;        ///< By partition and number.
  state::Multiset& numbers_;  ///< By partition and row.
  state::Multiset& free_;     ///< By partition.
  state::Multiset::Cursor numbersCursor_;
  state::Multiset::Cursor freeCursor_;
  state::NetBuffer changes_;
};

}  // namespace

std::unique_ptr<Operator> makeNumbering(Workspace& workspace, OperatorId id) {
  return std::make_unique<Numbering>(workspace, id);
}

}  // namespace domino::dataflow
