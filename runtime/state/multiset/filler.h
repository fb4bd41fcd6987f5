// Adds many rows to a Multiset that has no Order.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtime/state/multiset/multiset.h"
#include "runtime/state/net_buffer.h"
#include "runtime/state/row_heap.h"

namespace domino::state {

/// The rows of large keys wait, and are then added in order: one at a time, each would load a node of its
/// own. They wait in a heap for each key. If the set has outgrown the cache, full heaps go to one sort on
/// disk.
class Filler {
 public:
  /// `pause` is called now and then, and may relieve the store.
  Filler(Multiset& set, Database& database, std::function<void()> pause);

  /// The bytes must not be the set's.
  void add(std::span<const kernel::Record> records);
  /// Gives the set, with all rows in it.
  Multiset& finish();

 private:
  struct Heap {
    const Cell* root;  ///< Only for comparison. Its `scratch` is the heap's number, from 1.
    std::string key;
    RowHeap rows;
  };

  RowHeap& heapOf(Cell& root);
  void emptyHeaps();

  Multiset& set_;
  const std::function<void()> pause_;
  std::vector<Heap> heaps_;
  size_t heapBytes_ = 0;
  Reservation reservation_;
  /// Its keys end in an extra zero byte, as it does not order the rows of an empty key.
  NetBuffer overflow_;
};

}  // namespace domino::state
