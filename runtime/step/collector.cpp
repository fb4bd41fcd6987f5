#include "runtime/step/collector.h"

#include <algorithm>
#include <utility>

#include "runtime/server/errors.h"

namespace domino::step {

using kernel::Bytes;
using kernel::Record;

void Collector::output(std::span<const Record> records) {
  if (!discards_) changes_.rows.add(records);
}

void Collector::error(const dataflow::RowError& error) {
  if (discards_) return;
  const std::string row = SkippedRow{error.error.sqlState, error.error.message, error.row}.encode();
  changes_.errors.add({error.weight, Bytes::of(error.identity), Bytes::of(row)});
}

void Collector::groupChanged(delta::OperatorId aggregate, std::string_view key, std::string_view state) {
  const auto found = std::ranges::find(mirrored_, aggregate);
  if (discards_ || found == mirrored_.end()) return;
  const auto place = static_cast<int64_t>(found - mirrored_.begin());
  std::string fullKey(reinterpret_cast<const char*>(&place), sizeof place);
  fullKey += key;
  changes_.groups.add({1, Bytes::of(fullKey), Bytes::of(state)});
}

void Collector::throwFirstError() {
  if (changes_.errors.empty()) return;
  changes_.errors.drain([](std::span<const Record> records) {
    for (const Record& record : records) {
      if (record.weight < 0) continue;
      const SkippedRow row = SkippedRow::decode(record.row.view());
      throw server::RowFault(std::string(row.message), std::string(row.sqlState),
                             row.input.empty() ? "" : "Failing row has " + std::string(row.input) + ".");
    }
  });
}

Changes Collector::seal() {
  return std::exchange(changes_, Changes(state_, netting_));
}

}  // namespace domino::step
