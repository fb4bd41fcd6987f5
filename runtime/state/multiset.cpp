// A key's root is its cell in `roots_`. Other nodes are in `nodes_` under their big-endian ids, and the empty
// key there holds the last id given out. Nodes split when they are full and go when they are empty; they
// never merge.
#include "runtime/state/multiset.h"

#include <algorithm>
#include <array>

#include "runtime/state/bytes.h"
#include "runtime/state/database.h"
#include "runtime/state/net_buffer.h"
#include "runtime/state/node.h"

namespace domino::state {
namespace {

constexpr size_t kNodeBytes = 3 << 10;
constexpr size_t kKeysAtOnce = 256;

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
  return addUnder(roots_.lookup(key), row, weight);
}

void Multiset::add(std::span<const kernel::Record> records, NetBuffer* later) {
  parkCursors();
  std::array<Cell*, kKeysAtOnce> roots;
  for (size_t first = 0; first < records.size(); first += kKeysAtOnce) {
    const auto group = records.subspan(first, std::min(kKeysAtOnce, records.size() - first));
    roots_.lookup(group, roots.data());
    for (size_t i = 0; i < group.size(); ++i) {
      if (later != nullptr && roots[i]->size > 0 && !Node(*roots[i]).isLeaf()) {
        later->add(group[i]);
      } else {
        addUnder(*roots[i], group[i].row.view(), group[i].weight);
      }
    }
  }
}

void Multiset::prefetch(std::span<const kernel::Record> records) {
  std::array<Cell*, kKeysAtOnce> roots;
  for (size_t first = 0; first < records.size(); first += kKeysAtOnce) {
    roots_.find(records.subspan(first, std::min(kKeysAtOnce, records.size() - first)), roots.data());
  }
}

int64_t Multiset::addUnder(Cell& root, std::string_view row, int64_t weight) {
  if (root.size == 0) {
    if (weight != 0) Node::create(roots_, root, 0, weight, row);
    return weight;
  }
  const bool found = locate(root, row, path_);
  const auto [leaf, index] = path_.back();
  Table& table = tableAt(path_.size() - 1);
  if (found) {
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
  return weight;
}

int64_t Multiset::newNode(std::string_view contents) {
  Cell& counter = nodes_.lookup(std::string_view());
  int64_t id = 0;
  nodes_.resize(counter, sizeof id);
  std::memcpy(&id, counter.data, sizeof id);
  ++id;
  std::memcpy(counter.data, &id, sizeof id);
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

Multiset::Cursor::Cursor(Multiset& set) : set_(set) {
  set_.cursors_.push_back(this);
}

Multiset::Cursor::~Cursor() {
  std::erase(set_.cursors_, this);
}

bool Multiset::Cursor::first(Cell* root) {
  return start(root, /*forward=*/true);
}

bool Multiset::Cursor::last(Cell* root) {
  return start(root, /*forward=*/false);
}

bool Multiset::Cursor::start(Cell* root, bool forward) {
  if (root == nullptr || root->size == 0) return end();
  path_.clear();
  path_.push_back({root, forward ? 0 : Node(*root).count() - 1});
  return descend(forward);
}

bool Multiset::Cursor::seek(std::string_view key, std::string_view row) {
  Cell* root = set_.roots_.find(key);
  if (root == nullptr) return end();
  set_.locate(*root, row, path_);
  return settleForward();
}

bool Multiset::Cursor::seekBefore(std::string_view key, std::string_view row) {
  Cell* root = set_.roots_.find(key);
  if (root == nullptr) return end();
  set_.locate(*root, row, path_);
  return stepBack();
}

bool Multiset::Cursor::next() {
  if (state_ == State::Parked) {
    if (!seek(parkedKey_, parkedRow_)) return false;
    if (row_ != parkedRow_) return true;
  }
  ++path_.back().index;
  return settleForward();
}

bool Multiset::Cursor::previous() {
  return state_ == State::Parked ? seekBefore(parkedKey_, parkedRow_) : stepBack();
}

bool Multiset::Cursor::settleForward() {
  while (path_.back().index == Node(*path_.back().node).count()) {
    path_.pop_back();
    if (path_.empty()) return end();
    ++path_.back().index;
  }
  return descend(/*forward=*/true);
}

bool Multiset::Cursor::stepBack() {
  while (path_.back().index == 0) {
    path_.pop_back();
    if (path_.empty()) return end();
  }
  --path_.back().index;
  return descend(/*forward=*/false);
}

bool Multiset::Cursor::descend(bool forward) {
  while (!Node(*path_.back().node).isLeaf()) {
    Cell& cell = set_.child(path_.back());
    path_.push_back({&cell, forward ? 0 : Node(cell).count() - 1});
  }
  const Node leaf(*path_.back().node);
  row_ = leaf.row(path_.back().index);
  weight_ = leaf.number(path_.back().index);
  state_ = State::OnPath;
  return true;
}

bool Multiset::Cursor::end() {
  state_ = State::Ended;
  return false;
}

void Multiset::Cursor::park() {
  if (state_ != State::OnPath) return;
  parkedKey_ = path_.front().node->key();
  parkedRow_ = row_;
  row_ = parkedRow_;
  state_ = State::Parked;
}

}  // namespace domino::state
