// string_agg, array_agg and jsonb_agg. The state lists the rows as they came: an int64 weight, and then the
// arguments in the row encoding.
#include <optional>
#include <utility>

#include "kernel/aggregate/accumulators.h"
#include "kernel/container/array.h"
#include "kernel/container/json.h"
#include "kernel/endian.h"
#include "kernel/row.h"

namespace domino::kernel::aggregate {

namespace {

/// The server cannot hold a larger value.
constexpr size_t kLargestResult = (size_t{1} << 30) - 1;

void add(Context&, const Site& site, AccumulatorState& state, const Datum* arguments, const bool* nulls,
         int64_t weight) {
  std::string row(reinterpret_cast<const char*>(&weight), sizeof weight);
  for (size_t i = 0; i < site.shape.arguments.size(); ++i) {
    if (nulls[i]) {
      appendNull(row);
    } else {
      appendValue(row, site.shape.arguments[i].rep(), arguments[i]);
    }
  }
  const size_t end = state.size;
  state.resize(end + row.size());
  row.copy(state.data + end, row.size());
}

/// Steps through the rows, and repeats each as its weight says.
class Rows {
 public:
  Rows(const Site& site, std::span<const char> state)
      : next_(state.data()),
        end_(next_ + state.size()),
        rep_(site.shape.arguments[0].rep()),
        hasSeparator_(site.shape.arguments.size() > 1) {}

  bool advance() {
    while (--repeats_ < 0) {
      if (next_ == end_) return false;
      repeats_ = load<int64_t>(next_);
      next_ += sizeof repeats_;
      isNull_ = !readValue(next_, rep_, value_);
      if (!hasSeparator_ || !readValue(next_, Rep::Bytes, separator_)) separator_.bytes = Bytes::of("");
    }
    return true;
  }

  bool isNull() const { return isNull_; }
  Datum value() const { return value_; }
  std::string_view separator() const { return separator_.bytes.view(); }

 private:
  const char* next_;
  const char* end_;
  Rep rep_;
  bool hasSeparator_;
  int64_t repeats_ = 0;
  bool isNull_ = true;
  Datum value_{};
  Datum separator_{};
};

Status give(Context& context, std::string_view wire, Datum& result) {
  if (wire.size() > kLargestResult) return context.fail("54000", "an aggregate's result exceeds 1 GB");
  result.bytes = Bytes::of(context.arena.copy(wire));
  return Status::Ok;
}

Status finishStrings(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  std::string text;
  bool isFirst = true;
  for (Rows rows(site, state); text.size() <= kLargestResult && rows.advance();) {
    if (rows.isNull()) continue;
    if (!std::exchange(isFirst, false)) text += rows.separator();
    text += rows.value().bytes.view();
  }
  return isFirst ? Status::Null : give(context, text, result);
}

Status finishJsonb(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  if (state.empty()) return Status::Null;
  std::string wire{Json::kFormatVersion, '['};
  std::string_view separator;
  for (Rows rows(site, state); wire.size() <= kLargestResult && rows.advance();) {
    wire += std::exchange(separator, ", ");
    wire += rows.isNull() ? "null" : Json::of(rows.value().bytes).printed();
  }
  return give(context, wire += ']', result);
}

Status finishElements(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  if (state.empty()) return Status::Null;
  const Type& element = *site.shape.result.element;
  const Rep rep = element.rep();
  std::string wire;
  ArrayWriter writer(wire, element.oid);
  for (Rows rows(site, state); wire.size() <= kLargestResult && rows.advance();) {
    if (rows.isNull()) {
      writer.appendNull();
    } else {
      writer.append(rep, rows.value());
    }
  }
  return give(context, wire, result);
}

Status checkFirstArray(Context& context, const ArrayReader& array) {
  if (array.dimensions() == 0) return context.fail("2202E", "cannot accumulate empty arrays");
  if (array.dimensions() < ArrayReader::kMaxDimensions) return Status::Ok;
  return context.fail("54000", "number of array dimensions (7) exceeds the maximum allowed (6)");
}

Status finishArrays(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  if (state.empty()) return Status::Null;
  std::string wire;
  ArrayWriter writer(wire, site.shape.result.element->oid);
  std::optional<std::string_view> shape;
  for (Rows rows(site, state); wire.size() <= kLargestResult && rows.advance();) {
    if (rows.isNull()) return context.fail("22004", "cannot accumulate null arrays");
    const ArrayReader array(rows.value().bytes);
    if (!shape && checkFirstArray(context, array) != Status::Ok) return Status::Error;
    if (shape && array.shape() != *shape) {
      return context.fail("2202E", "cannot accumulate arrays of different dimensionality");
    }
    shape = array.shape();
    writer.appendArray(array);
  }
  return give(context, wire, result);
}

}  // namespace

Accumulator joinedStrings() {
  return {add, finishStrings};
}

Accumulator arrayOfElements() {
  return {add, finishElements};
}

Accumulator arrayOfArrays() {
  return {add, finishArrays};
}

Accumulator jsonbArray() {
  return {add, finishJsonb};
}

}  // namespace domino::kernel::aggregate
