#include "kernel/container/array.h"

#include "kernel/wire.h"

namespace domino::kernel {

namespace {

constexpr size_t kWord = sizeof(int32_t);
constexpr size_t kNullFlagOffset = kWord;
constexpr size_t kLengthOffset = 3 * kWord;

}  // namespace

ArrayWriter::ArrayWriter(std::string& wire, Oid elementType) : wire_(wire), start_(wire.size()) {
  for (const uint32_t word : {0U, 0U, elementType}) appendBigEndian(wire_, word);
}

void ArrayWriter::append(Rep rep, Datum value) {
  countItem({});
  const size_t position = wire_.size();
  wire_.append(kWord, '\0');
  appendWire(wire_, rep, value);
  storeBigEndian(&wire_[position], static_cast<int32_t>(wire_.size() - position - kWord));
}

void ArrayWriter::appendNull() {
  countItem({});
  appendElement(std::nullopt);
}

void ArrayWriter::appendArray(ArrayReader array) {
  countItem(array.shape());
  while (!array.atEnd()) appendElement(array.next());
}

void ArrayWriter::appendElement(ArrayReader::Element element) {
  appendBigEndian(wire_, element ? static_cast<int32_t>(element->size()) : -1);
  wire_.append(element.value_or(""));
  if (!element) storeBigEndian<int32_t>(&wire_[start_ + kNullFlagOffset], 1);
}

void ArrayWriter::countItem(std::string_view innerShape) {
  if (length_++ == 0) {
    storeBigEndian(&wire_[start_], static_cast<int32_t>(1 + innerShape.size() / (2 * kWord)));
    for (const int32_t word : {0, 1}) appendBigEndian(wire_, word);
    wire_.append(innerShape);
  }
  storeBigEndian(&wire_[start_ + kLengthOffset], length_);
}

}  // namespace domino::kernel
