#include "kernel/container/array.h"

#include "kernel/wire.h"

namespace domino::kernel {

namespace {

constexpr size_t kWord = sizeof(uint32_t);

}  // namespace

ArrayWriter::ArrayWriter(std::string& wire, Oid elementType, int32_t count)
    : wire_(wire), start_(wire.size()) {
  const uint32_t header[] = {count > 0, 0, elementType, static_cast<uint32_t>(count), 1};
  for (size_t i = 0; i < (count > 0 ? 5 : 3); ++i) putInteger(wire_.size(), header[i]);
}

void ArrayWriter::append(Rep rep, Datum value) {
  const size_t position = wire_.size();
  wire_.append(kWord, '\0');
  appendWire(wire_, rep, value);
  putInteger(position, static_cast<uint32_t>(wire_.size() - position - kWord));
}

void ArrayWriter::appendNull() {
  putInteger(start_ + kWord, 1);
  putInteger(wire_.size(), UINT32_MAX);
}

void ArrayWriter::putInteger(size_t position, uint32_t value) {
  const uint32_t bigEndian = __builtin_bswap32(value);
  wire_.replace(position, kWord, reinterpret_cast<const char*>(&bigEndian), kWord);
}

}  // namespace domino::kernel
