#include "kernel/container/record.h"

#include "kernel/wire.h"

namespace domino::kernel {

RecordWriter::RecordWriter(std::string& wire, size_t fields) : wire_(wire) {
  appendBigEndian(wire_, static_cast<int32_t>(fields));
}

void RecordWriter::append(Oid type, Rep rep, Datum value) {
  appendNull(type);
  const size_t start = wire_.size();
  appendWire(wire_, rep, value);
  storeBigEndian(&wire_[start - sizeof(int32_t)], static_cast<int32_t>(wire_.size() - start));
}

void RecordWriter::appendNull(Oid type) {
  appendBigEndian(wire_, type);
  appendBigEndian<int32_t>(wire_, -1);
}

}  // namespace domino::kernel
