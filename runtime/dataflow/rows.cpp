#include "runtime/dataflow/rows.h"

#include <algorithm>
#include <utility>

namespace domino::dataflow {

namespace {

std::string_view takeField(const char*& cursor, Rep rep) {
  const char* begin = cursor;
  Datum ignored;
  kernel::readValue(cursor, rep, ignored);
  return {begin, cursor};
}

/// Of two encoded values that are not NULL. It moves past them.
template <typename Integer>
int compareIntegers(const char*& a, const char*& b) {
  const auto left = load<Integer>(a + 1);
  const auto right = load<Integer>(b + 1);
  a += 1 + sizeof(Integer);
  b += 1 + sizeof(Integer);
  return (left > right) - (left < right);
}

}  // namespace

std::string_view firstField(std::string_view row, Rep rep) {
  const char* cursor = row.data();
  return takeField(cursor, rep);
}

Datum valueOf(std::string_view field, Rep rep) {
  const char* cursor = field.data();
  Datum value;
  kernel::readValue(cursor, rep, value);
  return value;
}

int64_t integerOf(std::string_view field, Rep rep) {
  return kernel::integerOf(valueOf(field, rep), rep);
}

void appendWidened(std::string& row, std::string_view field, Rep from, Rep to) {
  if (from == to || isNull(field)) return static_cast<void>(row += field);
  const int64_t value = integerOf(field, from);
  row.append(1, '\1').append(bytesOf(value).substr(0, to == Rep::Int32 ? sizeof(int32_t) : sizeof(int64_t)));
}

RowLayout::RowLayout(const delta::Plan& plan, Columns columns) : columns_(std::move(columns)) {
  for (const ColumnId column : columns_) reps_.push_back(plan.columns[column].type.rep());
}

size_t RowLayout::positionOf(ColumnId column) const {
  return std::find(columns_.begin(), columns_.end(), column) - columns_.begin();
}

std::string_view RowLayout::field(std::string_view row, size_t position) const {
  const char* cursor = row.data();
  for (size_t i = 0; i < position; ++i) takeField(cursor, reps_[i]);
  return takeField(cursor, reps_[position]);
}

std::vector<std::string_view> RowLayout::split(std::string_view row) const {
  std::vector<std::string_view> fields;
  const char* cursor = row.data();
  for (const Rep rep : reps_) fields.push_back(takeField(cursor, rep));
  return fields;
}

RowOrder::RowOrder(const delta::Plan& plan, std::span<const ir::SortKey> keys,
                   kernel::Environment& environment)
    : environment_(environment) {
  for (const ir::SortKey& key : keys) {
    const ir::Type& type = plan.columns[key.column].type;
    keys_.push_back({type.rep(), key.descending, key.nullsFirst, kernel::Comparer(environment, type)});
  }
}

RowOrder::RowOrder(const ir::Type& type, kernel::Environment& environment) : environment_(environment) {
  keys_.push_back(
      {type.rep(), /*descending=*/false, /*nullsFirst=*/false, kernel::Comparer(environment, type)});
}

inline int RowOrder::compareValues(const Key& key, const char*& a, const char*& b) {
  if (key.rep == Rep::Int32) return compareIntegers<int32_t>(a, b);
  if (key.rep == Rep::Int64) return compareIntegers<int64_t>(a, b);
  if (key.rep == Rep::Numeric && load<uint64_t>(a + 1) == load<uint32_t>(b + 1) &&
      load<uint32_t>(b + 5) == 0) {
    // Both are short, and have one scale.
    a += sizeof(int64_t);
    b += sizeof(int64_t);
    return compareIntegers<int64_t>(a, b);
  }
  Datum left;
  Datum right;
  kernel::readValue(a, key.rep, left);
  kernel::readValue(b, key.rep, right);
  const int order = key.comparer.compare(context_, left, right);
  environment_.rethrowFailure();
  if (context_.arena.used() > 0) context_.arena.reset();
  return (order > 0) - (order < 0);
}

int RowOrder::compare(std::string_view a, std::string_view b) {
  const char* left = a.data();
  const char* right = b.data();
  for (const Key& key : keys_) {
    if (*left != *right) return (*left == 0) == key.nullsFirst ? -1 : 1;
    if (*left == 0) {
      ++left;
      ++right;
    } else if (const int order = compareValues(key, left, right); order != 0) {
      return key.descending ? -order : order;
    }
  }
  return 0;
}

std::function<int(std::string_view, std::string_view)> RowOrder::function() {
  if (keys_.empty()) return {};
  return [this](std::string_view a, std::string_view b) { return compare(a, b); };
}

}  // namespace domino::dataflow
