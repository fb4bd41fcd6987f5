#include "runtime/state/multiset/node.h"

namespace domino::state {
namespace {

using kernel::store;

void storeTrailer(char* end, uint32_t count, uint32_t level) {
  store<uint32_t>(end - sizeof(uint32_t), count << 8 | level);
}

void storeEntry(char* entry, int64_t number, std::string_view row) {
  store(entry, number);
  row.copy(entry + sizeof number, row.size());
}

}  // namespace

void Node::shiftEnds(char* ends, size_t count, uint32_t by) {
  for (size_t i = 0; i < count; ++i, ends += kOffsetBytes) store<uint32_t>(ends, load<uint32_t>(ends) + by);
}

std::string Node::slice(uint32_t first, uint32_t last) const {
  const uint32_t count = last - first;
  std::string bytes(data_ + offset(first), data_ + offset(last));
  const size_t entryBytes = bytes.size();
  // The word after the ends is copied along, and becomes the trailer.
  bytes.append(ends_ + kOffsetBytes * first, kOffsetBytes * (count + 1));
  shiftEnds(bytes.data() + entryBytes, count, -offset(first));
  storeTrailer(bytes.data() + bytes.size(), count, level());
  return bytes;
}

void Node::create(Table& table, Cell& cell, uint32_t level, int64_t number, std::string_view row) {
  const size_t size = kNumberBytes + row.size();
  table.resize(cell, size + 2 * kOffsetBytes);
  storeEntry(cell.data, number, row);
  store(cell.data + size, static_cast<uint32_t>(size));
  storeTrailer(cell.data + cell.size, 1, level);
}

void Node::insert(Table& table, Cell& cell, uint32_t i, int64_t number, std::string_view row) {
  const Node node(cell);
  const uint32_t count = node.count();
  const uint32_t level = node.level();
  const size_t at = node.offset(i);
  const size_t gap = node.offset(count) + kOffsetBytes * i;  // Where the new entry's end belongs.
  const size_t size = kNumberBytes + row.size();

  table.resize(cell, cell.size + size + kOffsetBytes);
  char* newEnd = cell.data + gap + size;
  std::memmove(newEnd + kOffsetBytes, cell.data + gap, kOffsetBytes * (count - i));
  std::memmove(cell.data + at + size, cell.data + at, gap - at);
  storeEntry(cell.data + at, number, row);
  store(newEnd, static_cast<uint32_t>(at));
  shiftEnds(newEnd, count - i + 1, static_cast<uint32_t>(size));
  storeTrailer(cell.data + cell.size, count + 1, level);
}

void Node::erase(Table& table, Cell& cell, uint32_t i) {
  const Node node(cell);
  const uint32_t count = node.count();
  if (count == 1) {
    table.resize(cell, 0);
    return;
  }
  const uint32_t level = node.level();
  const size_t at = node.offset(i);
  const uint32_t size = node.offset(i + 1) - node.offset(i);
  const size_t oldEnd = node.offset(count) + kOffsetBytes * i;

  char* laterEnds = cell.data + oldEnd - size;
  std::memmove(cell.data + at, cell.data + at + size, oldEnd - at - size);
  std::memmove(laterEnds, cell.data + oldEnd + kOffsetBytes, kOffsetBytes * (count - i - 1));
  shiftEnds(laterEnds, count - i - 1, -size);
  table.resize(cell, cell.size - size - kOffsetBytes);
  storeTrailer(cell.data + cell.size, count - 1, level);
}

void Node::setNumber(Table& table, Cell& cell, uint32_t i, int64_t number) {
  store(cell.data + Node(cell).offset(i), number);
  table.markDirty(cell);
}

LeafBuilder::LeafBuilder(size_t bytes) {
  entries_.reserve(bytes);
  ends_.reserve(bytes / (Node::kNumberBytes + Node::kOffsetBytes));
}

void LeafBuilder::append(int64_t weight, std::string_view row) {
  entries_.append(reinterpret_cast<const char*>(&weight), sizeof weight).append(row);
  ends_.push_back(entries_.size());
}

void LeafBuilder::append(const Node& leaf, uint32_t first, uint32_t last) {
  if (first == last) return;
  const uint32_t shift = entries_.size() - leaf.offset(first);
  entries_.append(leaf.data_ + leaf.offset(first), leaf.offset(last) - leaf.offset(first));
  for (uint32_t i = first; i < last; ++i) ends_.push_back(leaf.offset(i + 1) + shift);
}

void LeafBuilder::finish(Table& table, Cell& cell) const {
  table.resize(cell, entries_.size() + Node::kOffsetBytes * (count() + 1));
  entries_.copy(cell.data, entries_.size());
  std::memcpy(cell.data + entries_.size(), ends_.data(), Node::kOffsetBytes * count());
  storeTrailer(cell.data + cell.size, count(), 0);
}

}  // namespace domino::state
