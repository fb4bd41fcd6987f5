// Reads and orders encoded rows, for the operators that are not generated.
#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/interfaces/interface.h"
#include "kernel/arena.h"
#include "kernel/comparer.h"
#include "kernel/endian.h"
#include "kernel/row.h"

namespace domino::dataflow {

using codegen::Columns;
using delta::OperatorId;
using ir::ColumnId;
using kernel::Bytes;
using kernel::Datum;
using kernel::load;
using kernel::Record;
using kernel::Rep;
using Records = std::span<const Record>;

using kernel::bytesOf;

/// Of one encoded value.
inline bool isNull(std::string_view field) {
  return field.front() == 0;
}
inline bool isTrue(std::string_view field) {
  return !isNull(field) && field[1] != 0;
}
/// The first value of an encoded row.
std::string_view firstField(std::string_view row, Rep rep);
/// The value must not be NULL. It may point into the field.
Datum valueOf(std::string_view field, Rep rep);
int64_t integerOf(std::string_view field, Rep rep);
inline void appendBigint(std::string& row, int64_t value) {
  row.append(1, '\1').append(bytesOf(value));
}

/// Gives each record a key that begins with the bytes of `prefix`, and lies in the arena.
template <typename Prefix>
void prefixKeys(std::span<Record> records, Prefix prefix, kernel::Arena& arena) {
  for (Record& record : records) {
    char* key = arena.allocate(sizeof prefix + record.key.size);
    kernel::store(key, prefix);
    record.key.view().copy(key + sizeof prefix, record.key.size);
    record.key = {key, sizeof prefix + record.key.size};
  }
}

/// Finds the columns within encoded rows.
class RowLayout {
 public:
  RowLayout(const delta::Plan& plan, Columns columns);

  const Columns& columns() const { return columns_; }
  size_t positionOf(ColumnId column) const;
  Rep rep(size_t position) const { return reps_[position]; }
  /// The encoding of one value.
  std::string_view field(std::string_view row, size_t position) const;
  std::vector<std::string_view> split(std::string_view row) const;

 private:
  Columns columns_;
  std::vector<Rep> reps_;
};

/// Appends an encoded value as another Rep, which is the same or that of a wider integer.
void appendWidened(std::string& row, std::string_view field, Rep from, Rep to);

/// The order of encoded rows that begin with their sort keys.
class RowOrder {
 public:
  RowOrder(const delta::Plan& plan, std::span<const ir::SortKey> keys, kernel::Environment& environment);
  /// Ascending, by one value.
  RowOrder(const ir::Type& type, kernel::Environment& environment);

  /// Negative, zero for peers, or positive.
  int compare(std::string_view a, std::string_view b);
  /// Peers are ordered by their bytes, as in a Multiset.
  int compareWholly(std::string_view a, std::string_view b) {
    const int order = compare(a, b);
    return order != 0 ? order : a.compare(b);
  }
  /// For a Multiset, which must not use it after this ends. Empty without keys.
  std::function<int(std::string_view, std::string_view)> function();

 private:
  struct Key {
    Rep rep;
    bool descending;
    bool nullsFirst;
    kernel::Comparer comparer;
  };

  int compareValues(const Key& key, const char*& a, const char*& b);

  const kernel::Environment& environment_;
  std::vector<Key> keys_;
  kernel::Context context_;
};

}  // namespace domino::dataflow
