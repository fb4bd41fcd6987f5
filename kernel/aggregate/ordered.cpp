// The aggregates that see their rows in order. The state lists the rows as they came: an int64 weight, and
// then the arguments in the row encoding.
#include <map>
#include <optional>
#include <utility>

#include "kernel/aggregate/accumulators.h"
#include "kernel/comparer.h"
#include "kernel/container/array.h"
#include "kernel/container/json.h"
#include "kernel/endian.h"
#include "kernel/environment.h"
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
        hasSecond_(site.shape.arguments.size() > 1) {}

  bool advance() {
    while (--repeats_ < 0) {
      if (next_ == end_) return false;
      repeats_ = load<int64_t>(next_);
      next_ += sizeof repeats_;
      isNull_ = !readValue(next_, rep_, value_);
      second_.reset();
      if (Datum value; hasSecond_ && readValue(next_, Rep::Bytes, value)) second_ = value.bytes.view();
    }
    return true;
  }

  bool isNull() const { return isNull_; }
  Datum value() const { return value_; }
  std::optional<std::string_view> second() const { return second_; }
  /// Passes over the repeats of this row that are still to come, and gives their number.
  int64_t skipRepeats() { return std::exchange(repeats_, 0); }

 private:
  const char* next_;
  const char* end_;
  Rep rep_;
  bool hasSecond_;
  int64_t repeats_ = 0;
  bool isNull_ = true;
  Datum value_{};
  std::optional<std::string_view> second_;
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
    if (!std::exchange(isFirst, false)) text += rows.second().value_or("");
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

Status finishJson(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  if (state.empty()) return Status::Null;
  std::string text = "[";
  for (Rows rows(site, state); text.size() <= kLargestResult && rows.advance();) {
    if (text.size() > 1) text += rows.isNull() ? ", " : *rows.second();
    text += rows.isNull() ? "null" : rows.value().bytes.view();
  }
  return give(context, text += ']', result);
}

Status refuseNullKey(Context& context) {
  return context.fail("22023", "field name must not be null");
}

Status finishJsonObject(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  if (state.empty()) return Status::Null;
  std::string text;
  for (Rows rows(site, state); text.size() <= kLargestResult && rows.advance();) {
    if (rows.isNull()) {
      if (site.environment->settings().serverVersion < 160000) return refuseNullKey(context);
      return context.fail("22004", "null value not allowed for object key");
    }
    text += text.empty() ? "{ " : ", ";
    appendJsonString(text, rows.value().bytes.view());
    text.append(" : ").append(rows.second().value_or("null"));
  }
  return give(context, text += " }", result);
}

Status finishJsonbObject(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  if (state.empty()) return Status::Null;
  // A jsonb has the shorter keys first.
  std::map<std::pair<size_t, std::string_view>, std::string_view> members;
  for (Rows rows(site, state); rows.advance(); rows.skipRepeats()) {
    if (rows.isNull()) return refuseNullKey(context);
    const std::string_view key = rows.value().bytes.view();
    members[{key.size(), key}] = rows.second() ? Json::of(Bytes::of(*rows.second())).printed() : "null";
  }
  std::string wire{Json::kFormatVersion, '{'};
  std::string_view separator;
  for (const auto& [key, value] : members) {
    appendJsonString(wire += std::exchange(separator, ", "), key.second);
    wire.append(": ").append(value);
  }
  return give(context, wire += '}', result);
}

Status finishMode(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  const Comparer comparer(*site.environment, site.shape.arguments.front());
  Datum first{};  // Of the run of equal values.
  int64_t run = 0;
  int64_t longest = 0;
  for (Rows rows(site, state); rows.advance();) {
    if (rows.isNull()) continue;
    if (run == 0 || !comparer.equal(context, first, rows.value())) {
      first = rows.value();
      run = 0;
    }
    run += 1 + rows.skipRepeats();
    if (run <= longest) continue;
    longest = run;
    result = first;
  }
  return longest > 0 ? Status::Ok : Status::Null;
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

Accumulator jsonArray() {
  return {add, finishJson};
}

Accumulator jsonObject() {
  return {add, finishJsonObject};
}

Accumulator jsonbObject() {
  return {add, finishJsonbObject};
}

Accumulator mode() {
  return {add, finishMode};
}

Accumulator jsonbArray() {
  return {add, finishJsonb};
}

}  // namespace domino::kernel::aggregate
