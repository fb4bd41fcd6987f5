// Stored state lies in the lanes that the hash chose, so its results are part of the format.
#include "runtime/dataflow/lane_hash.h"

#include <gmock/gmock.h>

namespace domino::dataflow {
namespace {

using kernel::Rep;

constexpr uint32_t kRows = 75;  // Neither whole vectors nor whole words of marks.
constexpr uint32_t kLanes = 3;

kernel::ColumnBuilder columnOf(Rep rep, size_t width) {
  kernel::ColumnBuilder column(rep);
  for (uint64_t row = 0; row < kRows; ++row) {
    std::string wire;
    const uint64_t bits = rep == Rep::Bool ? row % 2 : row * 0x9e3779b97f4a7c15;
    for (size_t i = 0; i < width; ++i) wire.push_back(static_cast<char>(bits >> 8 * i));
    row % 10 == 9 ? column.appendNull() : column.append(wire);
  }
  return column;
}

/// A digit for each row.
std::string lanesBy(const std::vector<KeyColumn>& key) {
  const kernel::ColumnBuilder columns[] = {columnOf(Rep::Bool, 1), columnOf(Rep::Int16, 2),
                                           columnOf(Rep::Int32, 4), columnOf(Rep::Int64, 8),
                                           columnOf(Rep::Bytes, 5)};
  kernel::Batch batch{kRows, nullptr, {}};
  for (const kernel::ColumnBuilder& column : columns) batch.columns.push_back(column.view());
  std::string lanes(kRows, '-');
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    Marks marks;
    markLane(batch, kRows, key, lane, kLanes, marks);
    std::vector<uint32_t> rows;
    Slice{batch, 0, kRows, &marks}.list(rows);
    for (const uint32_t row : rows)
      lanes.at(row) = lanes.at(row) == '-' ? static_cast<char>('0' + lane) : '!';
  }
  return lanes;
}

TEST(LaneHashTest, RowsKeepTheirLanes) {
  EXPECT_EQ(lanesBy({{1, Rep::Int16}}),
            "010202101020202020202021210100021020201020202021200202001010201020212021210");
  EXPECT_EQ(lanesBy({{2, Rep::Int32}}),
            "021200202010102222002020012000011201210011210022200001121100102002202010101");
  EXPECT_EQ(lanesBy({{3, Rep::Int64}}),
            "011221101012000200202100221100111001012011221221002111111010110012011021112");
  EXPECT_EQ(lanesBy({{4, Rep::Bytes}}),
            "101202010100202120111200112211122102021112221012111202012011200202002100201");
  EXPECT_EQ(lanesBy({{4, Rep::Bytes}, {0, Rep::Bool}, {2, Rep::Int32}}),
            "020120221012121211002012220010101220122010000210001101221120101202211022000");
}

}  // namespace
}  // namespace domino::dataflow
