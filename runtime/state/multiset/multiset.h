// For each key, weighted rows in order. It is a B+tree for each key, whose nodes are cells of a Table: a
// small key is one cell, and a large one is never one large value.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/row.h"
#include "runtime/state/table.h"

namespace domino::state {

/// A row whose weight becomes zero is gone. Weights may be negative.
class Multiset {
  struct Step {
    Cell* node;
    uint32_t index;
  };
  /// From a root down to a leaf.
  using Path = std::vector<Step>;

 public:
  /// Negative, zero or positive. Rows that tie, and all rows if there is no Order, are ordered bytewise.
  using Order = std::function<int(std::string_view, std::string_view)>;

  /// For Store.
  Multiset(Table& roots, Table& nodes) : roots_(roots), nodes_(nodes) {}
  Multiset(const Multiset&) = delete;

  /// Gives the row's new weight. `row` may be a cursor's.
  int64_t add(std::string_view key, std::string_view row, int64_t weight);
  /// Adds each record's row under its key, loading the keys in bulk. The bytes must not be the multiset's.
  void add(std::span<const kernel::Record> records);
  /// The same for records whose keys are adjacent, and whose rows ascend within each. It rewrites a leaf once
  /// for all of its rows.
  void addInOrder(std::span<const kernel::Record> records);
  /// Loads the records' keys in bulk, for adding under them. The roots' `scratch` is the caller's.
  void lookup(std::span<const kernel::Record> records, Cell** roots);
  /// To a root from lookup(), with no cursor moved since.
  int64_t add(Cell& root, std::string_view row, int64_t weight);

  /// Loads the records' keys in bulk. roots[i] is nullptr if the key has no rows; otherwise a cursor can
  /// start from it without another lookup, for as long as a Cell* is valid.
  void find(std::span<const kernel::Record> records, Cell** roots) { roots_.find(records, roots); }
  /// Loads the records' keys in bulk, for later calls by key.
  void prefetch(std::span<const kernel::Record> records);

  /// Each cell's key() has rows. Its value is not for the caller.
  Table::Scan scanKeys(std::string_view prefix = {}) { return Table::Scan(roots_, prefix); }
  /// How many more rows have a negative weight than when the store was opened.
  int64_t negativeRows() const { return negativeRows_; }
  bool isWhollyCached() const { return nodes_.isWhollyCached(); }

  /// A place among one key's rows. It stays valid across add() and Store::relieve(): it then still shows the
  /// row and weight that it showed, and moves on from that row among the present ones. Each move gives
  /// valid(). A cursor allocates nothing when it is used again, and must end before the store.
  class Cursor {
   public:
    explicit Cursor(Multiset& set);
    Cursor(const Cursor&) = delete;
    ~Cursor();

    bool first(std::string_view key) { return first(set_.roots_.find(key)); }
    bool last(std::string_view key) { return last(set_.roots_.find(key)); }
    /// From what find() gave.
    bool first(Cell* root);
    bool last(Cell* root);
    /// To the first row that is not before `row`.
    bool seek(std::string_view key, std::string_view row);
    /// To the last row that is before `row`.
    bool seekBefore(std::string_view key, std::string_view row);
    /// These five need valid().
    bool next();
    bool previous();
    /// The view lasts until the next move, add() or relief; ask again after those.
    std::string_view row() const { return row_; }
    int64_t weight() const { return weight_; }
    /// The weight, or zero if it is negative.
    int64_t copies() const { return std::max<int64_t>(weight_, 0); }

    bool valid() const { return state_ != State::Ended; }
    /// Saves the copy of its row that a cursor would take at the next add() or relief.
    void close() { state_ = State::Ended; }

   private:
    friend class Multiset;
    enum class State { Ended, OnPath, Parked };

    bool start(Cell* root, bool forward);
    /// From the path's end down to the first or the last row beneath it.
    bool descend(bool forward);
    /// Moves on if the path ends past its leaf's last row.
    bool skipLeafEnds();
    bool stepBack();
    bool end();
    /// Trades the pointers into cells for copies of the key and the row.
    void park();

    Multiset& set_;
    State state_ = State::Ended;
    Path path_;
    std::string_view row_;
    int64_t weight_ = 0;
    std::string parkedKey_;
    std::string parkedRow_;
  };

 private:
  friend class Store;

  int compare(std::string_view a, std::string_view b) const;
  /// Leads `path` to where the row is or would be, and tells whether it is there. The root is not empty.
  bool locate(Cell& root, std::string_view row, Path& path);
  Cell& child(const Step& step);
  Table& tableAt(size_t depth) { return depth == 0 ? roots_ : nodes_; }
  int64_t addAtPath(bool found, std::string_view row, int64_t weight);
  /// Adds some of the first records, and gives how many.
  size_t addToOneLeaf(Cell& root, std::span<const kernel::Record> records);
  std::optional<std::string_view> boundOfLeaf() const;
  int64_t newNode(std::string_view contents);
  void splitAlongPath();
  void eraseAlongPath();
  void parkCursors();

  Table& roots_;
  Table& nodes_;
  Order order_;
  int64_t negativeRows_ = 0;
  Path path_;
  std::vector<Cursor*> cursors_;
};

}  // namespace domino::state
