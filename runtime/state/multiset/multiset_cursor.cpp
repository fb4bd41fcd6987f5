#include "runtime/state/multiset/multiset.h"
#include "runtime/state/multiset/node.h"

namespace domino::state {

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
  return skipLeafEnds();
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
  return skipLeafEnds();
}

bool Multiset::Cursor::previous() {
  return state_ == State::Parked ? seekBefore(parkedKey_, parkedRow_) : stepBack();
}

bool Multiset::Cursor::skipLeafEnds() {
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
