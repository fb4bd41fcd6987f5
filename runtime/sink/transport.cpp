#include "runtime/sink/transport.h"

#include <stdexcept>

#include "kernel/row.h"
#include "kernel/wire.h"
#include "runtime/sink/objects.h"

namespace domino::sink {
namespace {

/// The server checks a type OID in binary data only if it is built in, for others change with a restore. So
/// this one stands for whatever type is expected.
constexpr kernel::Oid kExpectedType = 16384;
constexpr int32_t kNullSize = -1;
constexpr size_t kElementTypeOffset = 8;

bool isArrayOfDomain(const kernel::Type& type) {
  // Without its domain, an array of arrays would be no type at all.
  return !type.textual && type.element && type.element->oid != type.element->base && !type.element->element;
}

/// Appends what `write` appends, after its size.
template <typename Write>
void appendCounted(std::string& bytes, Write write) {
  kernel::appendBigEndian<uint32_t>(bytes, 0);
  const size_t start = bytes.size();
  write();
  kernel::storeBigEndian<uint32_t>(&bytes[start - sizeof(int32_t)],
                                   static_cast<uint32_t>(bytes.size() - start));
}

void appendField(std::string& bytes, kernel::Rep rep, const char*& cursor) {
  kernel::Datum value;
  if (kernel::readValue(cursor, rep, value)) {
    appendCounted(bytes, [&] { kernel::appendWire(bytes, rep, value); });
  } else {
    kernel::appendBigEndian<uint32_t>(bytes, kNullSize);
  }
}

}  // namespace

bool needsCast(const kernel::Type& type) {
  return type.textual || isArrayOfDomain(type);
}

std::string fieldName(size_t position) {
  return "c" + std::to_string(position + 1);
}

std::string fieldType(const kernel::Type& type) {
  if (type.textual) return "text";
  return isArrayOfDomain(type) ? type.element->baseName + "[]" : type.baseName;
}

std::string createCompositeSql(const std::string& name, Types types) {
  std::vector<std::string> fields;
  for (size_t i = 0; i < types.size(); ++i) fields.push_back(fieldName(i) + " " + fieldType(types[i]));
  return "CREATE TYPE " + name + " AS (" + join(fields) + ")";
}

ArrayParameter::ArrayParameter() : element_(kExpectedType) {}

void ArrayParameter::addRow(Types types, std::string_view row) {
  ++count_;
  appendCounted(elements_, [&] {
    kernel::appendBigEndian<uint32_t>(elements_, static_cast<uint32_t>(types.size()));
    const char* cursor = row.data();
    for (const kernel::Type& type : types) {
      kernel::appendBigEndian<uint32_t>(elements_, kExpectedType);
      appendField(elements_, type.rep(), cursor);
    }
  });
}

void ArrayParameter::addWire(std::string_view wire) {
  ++count_;
  appendCounted(elements_, [&] { elements_ += wire; });
}

void ArrayParameter::addInt64(int64_t value) {
  ++count_;
  appendCounted(elements_, [&] { kernel::appendBigEndian(elements_, value); });
}

pg::Parameter ArrayParameter::take() {
  if (count_ == 0) return std::nullopt;
  constexpr uint32_t kDimensions = 1;
  constexpr uint32_t kHasNulls = 0;
  constexpr uint32_t kLowerBound = 1;
  std::string array;
  for (const uint32_t word : {kDimensions, kHasNulls, element_, count_, kLowerBound})
    kernel::appendBigEndian<uint32_t>(array, word);
  array += elements_;
  elements_.clear();
  count_ = 0;
  return pg::Parameter::binary(std::move(array));
}

void appendCopyRow(std::string& data, Types types, std::string_view row) {
  data.push_back(static_cast<char>(types.size() >> 8));
  data.push_back(static_cast<char>(types.size()));
  const char* cursor = row.data();
  for (const kernel::Type& type : types) appendField(data, type.rep(), cursor);
}

void decodeValue(std::string& row, kernel::Rep rep, std::optional<std::string_view> wire) {
  if (wire) {
    kernel::appendValue(row, rep, kernel::fromWire(rep, *wire));
  } else {
    kernel::appendNull(row);
  }
}

void decodeComposite(std::string& row, Types types, std::string_view wire, std::span<size_t> ends) {
  WireReader reader(wire);
  if (reader.read<int32_t>() != static_cast<int32_t>(types.size())) {
    throw std::runtime_error("the stream table does not have the columns of its query");
  }
  for (size_t i = 0; i < types.size(); ++i) {
    reader.take(sizeof(kernel::Oid));
    const auto value = reader.value();
    decodeValue(row, types[i].rep(), value);
    if (value && isArrayOfDomain(types[i])) {
      kernel::storeBigEndian<uint32_t>(&row[row.size() - value->size() + kElementTypeOffset],
                                       types[i].element->oid);
    }
    ends[i] = row.size();
  }
}

}  // namespace domino::sink
