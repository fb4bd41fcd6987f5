// How rows travel to and from the server: in binary, as a composite type whose fields are c1, c2 and so on.
// The fields have no domains, for the reason that inbound.h gives.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "kernel/type.h"
#include "kernel/wire_reader.h"
#include "runtime/postgres/connection.h"

namespace domino::sink {

using Types = std::span<const kernel::Type>;

/// A statement is sent once its parameters have this size.
inline constexpr size_t kStatementBytes = 4 << 20;

/// Whether a field must be cast to become the type's base type.
bool needsCast(const kernel::Type& type);
std::string fieldName(size_t position);
std::string fieldType(const kernel::Type& type);
std::string createCompositeSql(const std::string& name, Types types);

/// A parameter that is an array of one dimension.
class ArrayParameter {
 public:
  /// An array of a composite type.
  ArrayParameter();
  explicit ArrayParameter(kernel::Oid element) : element_(element) {}

  /// `row` is in the encoding of kernel/row.h.
  void addRow(Types types, std::string_view row);
  void addWire(std::string_view wire);
  void addInt64(int64_t value);

  size_t bytes() const { return elements_.size(); }
  /// NULL if there is no element. Leaves it empty.
  pg::Parameter take();

 private:
  kernel::Oid element_;
  uint32_t count_ = 0;
  std::string elements_;
};

/// What a binary COPY starts and ends with.
inline constexpr std::string_view kCopyHeader{"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};
inline constexpr std::string_view kCopyTrailer = "\377\377";
void appendCopyRow(std::string& data, Types types, std::string_view row);

using kernel::WireReader;

/// Appends a value, in the encoding of kernel/row.h.
void decodeValue(std::string& row, kernel::Rep rep, std::optional<std::string_view> wire);
/// Appends a composite's fields in that encoding, and sets ends[i] to where field i ends in `row`.
void decodeComposite(std::string& row, Types types, std::string_view wire, std::span<size_t> ends);

}  // namespace domino::sink
