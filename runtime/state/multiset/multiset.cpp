// A key's root is its cell in `roots_`. Other nodes are in `nodes_` under their big-endian ids, and the empty
// key there holds the last id given out. Nodes split when they are full and go when they are empty; they
// never merge.
#include "runtime/state/multiset/multiset.h"

#include <algorithm>
#include <array>

#include "runtime/state/bytes.h"
#include "runtime/state/database.h"
#include "runtime/state/multiset/node.h"

namespace domino::state {
namespace {

constexpr size_t kNodeBytes = 3 << 10;
constexpr size_t kKeysAtOnce = 256;
constexpr size_t kLeastRowsToMerge = 4;

Cell& cellOf(Table& nodes, int64_t id) {
  const uint64_t key = __builtin_bswap64(id);
  return nodes.lookup({reinterpret_cast<const char*>(&key), sizeof key});
}

/// However large the rows, a split must leave the tree branching.
bool isOverfull(const Cell& cell) {
  return cell.size > kNodeBytes && Node(cell).count() >= (Node(cell).isLeaf() ? 2 : 4);
}

uint32_t middleOf(const Node& node) {
  if (!node.isLeaf()) return node.count() / 2;
  uint32_t middle = 1;
  while (middle + 1 < node.count() && node.offset(middle) < node.offset(node.count()) / 2) ++middle;
  return middle;
}

}  // namespace

inline int Multiset::compare(std::string_view a, std::string_view b) const {
  const int order = order_ ? order_(a, b) : 0;
  return order != 0 ? order : compareBytes(a, b);
}

Cell& Multiset::child(const Step& step) {
  Cell& cell = cellOf(nodes_, Node(*step.node).number(step.index));
  if (cell.size == 0) throw Corruption("the stored state is damaged: a node of a tree is missing");
  return cell;
}

bool Multiset::locate(Cell& root, std::string_view row, Path& path) {
  path.clear();
  for (Cell* cell = &root;; cell = &child(path.back())) {
    const Node node(*cell);
    uint32_t low = node.isLeaf() ? 0 : 1;
    bool found = false;
    for (uint32_t high = node.count(); low < high && !found;) {
      const uint32_t middle = (low + high) / 2;
      const int order = compare(node.row(middle), row);
      found = order == 0;
      if (order > 0) {
        high = middle;
      } else {
        low = found ? middle : middle + 1;
      }
    }
    path.push_back({cell, node.isLeaf() || found ? low : low - 1});
    if (node.isLeaf()) return found;
  }
}

int64_t Multiset::add(std::string_view key, std::string_view row, int64_t weight) {
  parkCursors();
  return add(roots_.lookup(key), row, weight);
}

void Multiset::lookup(std::span<const kernel::Record> records, Cell** roots) {
  parkCursors();
  roots_.lookup(records, roots);
}

void Multiset::add(std::span<const kernel::Record> records) {
  std::array<Cell*, kKeysAtOnce> roots;
  for (size_t first = 0; first < records.size(); first += kKeysAtOnce) {
    const auto group = records.subspan(first, std::min(kKeysAtOnce, records.size() - first));
    lookup(group, roots.data());
    for (size_t i = 0; i < group.size(); ++i) add(*roots[i], group[i].row.view(), group[i].weight);
  }
}

void Multiset::addInOrder(std::span<const kernel::Record> records) {
  parkCursors();
  while (!records.empty()) {
    const std::string_view key = records.front().key.view();
    const auto end = std::ranges::partition_point(
        records, [&](const kernel::Record& record) { return record.key.view() == key; });
    Cell& root = roots_.lookup(key);
    for (std::span rows(records.begin(), end); !rows.empty();) rows = rows.subspan(addToOneLeaf(root, rows));
    records = {end, records.end()};
  }
}

/// The least row that belongs past the path's leaf.
std::optional<std::string_view> Multiset::boundOfLeaf() const {
  for (size_t depth = path_.size() - 1; depth-- > 0;) {
    const Node node(*path_[depth].node);
    if (path_[depth].index + 1 < node.count()) return node.row(path_[depth].index + 1);
  }
  return std::nullopt;
}

size_t Multiset::addToOneLeaf(Cell& root, std::span<const kernel::Record> records) {
  const kernel::Record& first = records.front();
  if (root.size == 0) {
    add(root, first.row.view(), first.weight);
    return 1;
  }
  const bool found = locate(root, first.row.view(), path_);
  const std::optional<std::string_view> bound = boundOfLeaf();
  const auto belongs = [&](size_t i) {
    return i < records.size() && (!bound || compare(records[i].row.view(), *bound) < 0);
  };
  auto& [cell, index] = path_.back();
  const Node leaf(*cell);
  if (belongs(kLeastRowsToMerge - 1)) {
    LeafBuilder merged(kNodeBytes);
    uint32_t kept = 0;
    size_t taken = 0;
    int64_t negatives = 0;
    // It may end overfull by one row, as after an insert.
    for (; belongs(taken) && (taken == 0 || merged.sizeWith(leaf, kept) <= kNodeBytes); ++taken) {
      const std::string_view row = records[taken].row.view();
      int order = 1;
      uint32_t next = std::max(kept, index);
      while (next < leaf.count() && (order = compare(leaf.row(next), row)) < 0) ++next;
      merged.append(leaf, kept, next);
      kept = next + (order == 0);
      const int64_t before = order == 0 ? leaf.number(next) : 0;
      const int64_t weight = before + records[taken].weight;
      negatives += (weight < 0) - (before < 0);
      if (weight != 0) merged.append(weight, row);
    }
    const uint32_t passed = merged.count();
    merged.append(leaf, kept, leaf.count());
    if (merged.count() > 0) {
      negativeRows_ += negatives;
      index = std::max(passed, 1U) - 1;
      merged.finish(tableAt(path_.size() - 1), *cell);
      if (isOverfull(*cell)) splitAlongPath();
      return taken;
    }
  }
  addAtPath(found, first.row.view(), first.weight);
  return 1;
}

void Multiset::prefetch(std::span<const kernel::Record> records) {
  std::array<Cell*, kKeysAtOnce> roots;
  for (size_t first = 0; first < records.size(); first += kKeysAtOnce) {
    roots_.find(records.subspan(first, std::min(kKeysAtOnce, records.size() - first)), roots.data());
  }
}

int64_t Multiset::add(Cell& root, std::string_view row, int64_t weight) {
  if (root.size == 0) {
    if (weight != 0) Node::create(roots_, root, 0, weight, row);
    negativeRows_ += weight < 0;
    return weight;
  }
  return addAtPath(locate(root, row, path_), row, weight);
}

int64_t Multiset::addAtPath(bool found, std::string_view row, int64_t weight) {
  const auto [leaf, index] = path_.back();
  Table& table = tableAt(path_.size() - 1);
  if (found) {
    negativeRows_ -= Node(*leaf).number(index) < 0;
    weight += Node(*leaf).number(index);
    if (weight == 0) {
      eraseAlongPath();
    } else {
      Node::setNumber(table, *leaf, index, weight);
    }
  } else if (weight != 0) {
    Node::insert(table, *leaf, index, weight, row);
    if (isOverfull(*leaf)) splitAlongPath();
  }
  negativeRows_ += weight < 0;
  return weight;
}

int64_t Multiset::newNode(std::string_view contents) {
  Cell& counter = nodes_.lookup(std::string_view());
  nodes_.resize(counter, sizeof(int64_t));
  const int64_t id = load<int64_t>(counter.data) + 1;
  kernel::store(counter.data, id);
  nodes_.assign(cellOf(nodes_, id), contents);
  return id;
}

void Multiset::splitAlongPath() {
  // Rows that arrive in order leave full nodes behind them.
  const bool appended = std::all_of(path_.begin(), path_.end(), [](const Step& step) {
    return step.index + 1 == Node(*step.node).count();
  });
  for (size_t depth = path_.size() - 1; isOverfull(*path_[depth].node); --depth) {
    Cell& cell = *path_[depth].node;
    const Node node(cell);
    const uint32_t middle = appended ? node.count() - 1 : middleOf(node);
    const std::string bound(node.row(middle));
    const std::string left = node.slice(0, middle);
    const int64_t right = newNode(node.slice(middle, node.count()));
    if (depth == 0) {
      Node::create(roots_, cell, node.level() + 1, newNode(left), {});
      Node::insert(roots_, cell, 1, right, bound);
      return;
    }
    nodes_.assign(cell, left);
    const Step& parent = path_[depth - 1];
    Node::insert(tableAt(depth - 1), *parent.node, parent.index + 1, right, bound);
  }
}

void Multiset::eraseAlongPath() {
  for (size_t depth = path_.size(); depth-- > 0;) {
    Node::erase(tableAt(depth), *path_[depth].node, path_[depth].index);
    if (path_[depth].node->size > 0) break;
  }
  Cell& root = *path_.front().node;
  while (root.size > 0 && !Node(root).isLeaf() && Node(root).count() == 1) {
    Cell& only = child({&root, 0});
    roots_.assign(root, only.value());
    nodes_.resize(only, 0);
  }
}

void Multiset::parkCursors() {
  for (Cursor* cursor : cursors_) cursor->park();
}

}  // namespace domino::state
