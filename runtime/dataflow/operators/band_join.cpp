// A Join with a Band. Each stored row begins with bytes that order it, made of its value's *position*: the
// nearest double. Positions only narrow the search; the values themselves decide.
//
//   a point   its position
//   a range   its class, and the position at which it starts
//
// A range of class n is shorter than 2^n, so those that hold a point start within that distance before it.
// With only a high bound, all positions are negated, so that every range has a start.
#include <algorithm>
#include <bit>
#include <cmath>

#include "kernel/number/numeric.h"
#include "runtime/dataflow/operators/join.h"

namespace domino::dataflow {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// A class is stored as its exponent plus this.
constexpr int kClassBias = 2000;
constexpr uint16_t kEndless = 2 * kClassBias;
constexpr size_t kPointPrefix = sizeof(double);
constexpr size_t kRangePrefix = sizeof(uint16_t) + sizeof(double);
/// So many changed ranges of one row are taken to the points together.
constexpr size_t kRangesAtOnce = 8;

/// Bytes that are in the order of the positions.
void appendPosition(std::string& bytes, double position) {
  const auto bits = std::bit_cast<uint64_t>(position + 0.0);
  kernel::appendBigEndian<uint64_t>(bytes, bits >> 63 ? ~bits : bits | uint64_t{1} << 63);
}

double positionAt(const char* bytes) {
  const auto bits = kernel::loadBigEndian<uint64_t>(bytes);
  return std::bit_cast<double>(bits >> 63 ? bits & ~(uint64_t{1} << 63) : ~bits);
}

class BandJoin : public Operator {
 public:
  BandJoin(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        band_(*node<delta::Join>().band),
        rep_(workspace.plan.columns[band_.point].type.rep()),
        order_(workspace.plan.columns[band_.point].type, workspace.environment),
        points_(makeSide(workspace, id, 0)),
        ranges_(makeSide(workspace, id, 1)),
        changedRanges_(workspace.store.database()) {}

  void accept(size_t port, Records records) override {
    if ((port == 0) == band_.isPointLeft) return acceptPoints(records);
    for (const Record& record : records) {
      const Range range = rangeIn(record.row.view());
      if (!isEmpty(range)) defer(record.weight, record.key.view(), range);
    }
  }

  void flush() override {
    meetChangedRanges(/*stores=*/true);
    points_.finish();
    ranges_.finish();
  }

  void giveResult() override {
    flush();
    state::Multiset& ranges = ranges_.finish();
    state::Multiset::Cursor cursor(ranges);
    forEachKey(workspace_, ranges.scanKeys(), [&](const std::string& key) {
      for (cursor.first(key); cursor.valid(); cursor.next())
        defer(cursor.weight(), key, rangeIn(cursor.row().substr(kRangePrefix)));
    });
    meetChangedRanges(/*stores=*/false);
  }

 private:
  /// The parts of a range's row. A bound that the Band lacks is empty.
  struct Range {
    std::string_view low;
    std::string_view high;
    std::string_view rest;

    std::string_view bounds() const { return {low.data(), low.size() + high.size()}; }
  };

  Range rangeIn(std::string_view row) const {
    const std::string_view low = row.substr(0, band_.low ? firstField(row, rep_).size() : 0);
    row.remove_prefix(low.size());
    const std::string_view high = row.substr(0, band_.high ? firstField(row, rep_).size() : 0);
    return {low, high, row.substr(high.size())};
  }

  bool isEmpty(const Range& range) {
    return (band_.low && isNull(range.low)) || (band_.high && isNull(range.high)) ||
           (band_.low && band_.high && order_.compare(range.low, range.high) > 0);
  }

  bool holds(const Range& range, std::string_view point) {
    return (!band_.low || order_.compare(point, range.low) >= band_.low->isStrict) &&
           (!band_.high || order_.compare(range.high, point) >= band_.high->isStrict);
  }

  double positionOf(std::string_view field) {
    const Datum value = valueOf(field, rep_);
    const double position = rep_ == Rep::Numeric   ? kernel::numeric::nearestDouble(value.numeric)
                            : rep_ == Rep::Float64 ? value.float64
                            : rep_ == Rep::Float32 ? value.float32
                                                   : static_cast<double>(kernel::integerOf(value, rep_));
    // PostgreSQL sorts NaN last.
    return (band_.low ? 1 : -1) * (std::isnan(position) ? kInfinity : position);
  }
  double startOf(const Range& range) { return positionOf(band_.low ? range.low : range.high); }
  double endOf(const Range& range) { return band_.low && band_.high ? positionOf(range.high) : kInfinity; }

  void givePair(int64_t weight, std::string_view point, std::string_view range) {
    const Bytes ofPoint = keep(point);
    const Bytes ofRange = keep(range);
    give(weight, band_.isPointLeft ? ofPoint : ofRange, band_.isPointLeft ? ofRange : ofPoint);
  }

  void acceptPoints(Records records) {
    state::Multiset& ranges = ranges_.finish();
    ranges.prefetch(records);
    state::Multiset::Cursor cursor(ranges);
    kernel::Arena copies;
    std::vector<Record> stored;
    for (const Record& record : records) {
      if (isNull(record.row.view())) continue;
      const double position = positionOf(record.row.view());
      meetRanges(cursor, record, position);
      bytes_.clear();
      appendPosition(bytes_, position);
      stored.push_back({record.weight, record.key, Bytes::of(copies.copy(bytes_.append(record.row.view())))});
    }
    cursor.close();
    send();
    points_.add(stored);
  }

  void meetRanges(state::Multiset::Cursor& cursor, const Record& point, double position) {
    const std::string_view row = point.row.view();
    const std::string_view rest = row.substr(firstField(row, rep_).size());
    const auto seek = [&](int to, double start) {
      bytes_.clear();
      kernel::appendBigEndian<uint16_t>(bytes_, to);
      appendPosition(bytes_, start);
      cursor.seek(point.key.view(), bytes_);
    };
    for (cursor.first(point.key.view()); cursor.valid();) {
      const auto own = kernel::loadBigEndian<uint16_t>(cursor.row().data());
      const double start = positionAt(cursor.row().data() + sizeof own);
      const double earliest = own == kEndless ? -kInfinity : position - std::ldexp(1, own - kClassBias);
      if (start < earliest) {
        seek(own, earliest);
      } else if (start > position) {
        seek(own + 1, -kInfinity);
      } else {
        const Range range = rangeIn(cursor.row().substr(kRangePrefix));
        if (holds(range, row)) givePair(product(point.weight, cursor.weight()), rest, range.rest);
        cursor.next();
      }
    }
  }

  /// Ranges that differ only in their bounds get one key, and so are drained together.
  void defer(int64_t weight, std::string_view key, const Range& range) {
    bytes_.assign(bytesOf(static_cast<uint32_t>(key.size()))).append(key).append(range.rest);
    changedRanges_.add({weight, Bytes::of(bytes_), Bytes::of(range.bounds())});
  }

  void meetChangedRanges(bool stores) {
    state::Multiset::Cursor cursor(points_.finish());
    changedRanges_.drain([&](Records records) {
      kernel::Arena copies;
      std::vector<Record> stored;
      while (!records.empty()) {
        const std::string_view both = records.front().key.view();
        const std::string_view key = both.substr(sizeof(uint32_t), load<uint32_t>(both.data()));
        const std::string_view rest = both.substr(sizeof(uint32_t) + key.size());
        size_t count = 1;
        while (count < std::min(kRangesAtOnce, records.size()) && records[count].key.view() == both) ++count;
        meetPoints(cursor, key, records.first(count), rest);
        for (const Record& record : records.first(stores ? count : 0)) {
          encodeRange(record.row.view(), rest);
          stored.push_back({record.weight, Bytes::of(key), Bytes::of(copies.copy(bytes_))});
        }
        records = records.subspan(count);
      }
      cursor.close();
      send();
      ranges_.add(stored);
      workspace_.pollAndEvict();
    });
    changedRanges_.clear();
  }

  void encodeRange(std::string_view bounds, std::string_view rest) {
    const Range range = rangeIn(bounds);
    const double start = startOf(range);
    const double length = endOf(range) == start ? 0 : endOf(range) - start;
    bytes_.clear();
    // A class this large has no power of two among the doubles.
    kernel::appendBigEndian<uint16_t>(bytes_, length >= 0x1p1023 ? kEndless
                                              : length == 0      ? 0
                                                                 : kClassBias + std::ilogb(length) + 1);
    appendPosition(bytes_, start);
    bytes_.append(bounds).append(rest);
  }

  /// Between two of the ranges' ends, all points have the same sum of weights. It skips where that is zero,
  /// so a bound that moves costs only the points that it passes.
  void meetPoints(state::Multiset::Cursor& cursor, std::string_view key, Records ranges,
                  std::string_view rest) {
    std::vector<double> ends;
    for (const Record& record : ranges) {
      const Range range = rangeIn(record.row.view());
      ends.insert(ends.end(), {startOf(range), endOf(range)});
    }
    std::ranges::sort(ends);
    const auto seek = [&](double position) {
      bytes_.clear();
      appendPosition(bytes_, position);
      cursor.seek(key, bytes_);
    };
    for (seek(ends.front()); cursor.valid();) {
      const std::string_view row = cursor.row().substr(kPointPrefix);
      int64_t weight = 0;
      for (const Record& range : ranges) weight += holds(rangeIn(range.row.view()), row) ? range.weight : 0;
      if (weight != 0) {
        givePair(product(weight, cursor.weight()), row.substr(firstField(row, rep_).size()), rest);
      } else if (const double position = positionAt(cursor.row().data()); position > ends.back()) {
        return;
      } else if (const double next = *std::ranges::lower_bound(ends, position); next > position) {
        seek(next);
        continue;
      }
      cursor.next();
    }
  }

  const delta::Band& band_;
  const Rep rep_;
  RowOrder order_;
  state::Filler points_;
  state::Filler ranges_;
  /// They meet the points, and are stored, at the next flush.
  state::NetBuffer changedRanges_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<Operator> makeBandJoin(Workspace& workspace, OperatorId id) {
  return std::make_unique<BandJoin>(workspace, id);
}

}  // namespace domino::dataflow
