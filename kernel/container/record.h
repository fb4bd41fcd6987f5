// Composite values in the binary transfer format: the number of fields, and then each field's type, size and
// bytes. The size is -1 for NULL, and all numbers are big-endian.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernel/type.h"
#include "kernel/wire_reader.h"

namespace domino::kernel {

class RecordReader {
 public:
  explicit RecordReader(Bytes record) : reader_(record.view().substr(sizeof(int32_t))) {}

  /// The next field, in the transfer format. It is absent for NULL, and also if the value has no field of
  /// this type here: then its type has been altered, and the stream is about to be planned anew.
  std::optional<std::string_view> next(const Type& expected) {
    if (reader_.atEnd()) return std::nullopt;
    const auto type = reader_.read<Oid>();
    const std::optional<std::string_view> value = reader_.value();
    // In the server, an anonymous record has a type of ours, and no array in it has a domain.
    const bool fits = type == expected.oid || type == expected.base || expected.base == oid::Record ||
                      (expected.element && repOf(type) == Rep::Bytes);
    return fits ? value : std::nullopt;
  }

 private:
  WireReader reader_;
};

class RecordWriter {
 public:
  /// Appends the start of a record to `wire`.
  RecordWriter(std::string& wire, size_t fields);

  void append(Oid type, Rep rep, Datum value);
  void appendNull(Oid type);

 private:
  std::string& wire_;
};

}  // namespace domino::kernel
