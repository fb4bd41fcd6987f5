#include "runtime/dataflow/aggregate/percentile.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "kernel/batch.h"

namespace domino::dataflow {

Percentile::Percentile(const ir::AggregateCall& call, state::Multiset& values, RowOrder& order,
                       state::Table& places)
    : kind_(ir::findAggregate(call)->kind), order_(order), places_(places), cursor_(values) {
  std::from_chars(call.fraction.data(), call.fraction.data() + call.fraction.size(), fraction_);
}

void Percentile::note(std::string_view key, std::string_view value, int64_t copies) {
  if (copies == 0) return;
  state::Cell& place = places_.lookup(key);
  if (place.size == 0) places_.resize(place, sizeof(Counts));
  auto counts = load<Counts>(place.data);
  const std::string_view found = place.value().substr(sizeof counts);
  counts.all += copies;
  if (!found.empty() && order_.compareWholly(value, found) < 0) counts.before += copies;
  kernel::store(place.data, counts);
  places_.markDirty(place);
  if (counts.all == 0) return places_.resize(place, 0);
  // The store cannot shrink during a move, so a large step moves in short ones.
  if (counts.all % kernel::kBatchRows == 0) move(place);
}

void Percentile::append(std::string& row, std::string_view key) {
  state::Cell* place = places_.find(key);
  if (place == nullptr) return kernel::appendNull(row);
  move(*place);
  row += place->value().substr(sizeof(Counts));
}

int64_t Percentile::wantedOf(int64_t count) const {
  using Kind = ir::AggregateFunction::Kind;
  const auto all = static_cast<double>(count);
  if (kind_ == Kind::Percentile)
    return std::max<int64_t>(static_cast<int64_t>(std::ceil(fraction_ * all)), 1) - 1;
  const double exact = fraction_ * (all - 1);
  return static_cast<int64_t>(kind_ == Kind::Below ? std::floor(exact) : std::ceil(exact));
}

void Percentile::move(state::Cell& place) {
  auto counts = load<Counts>(place.data);
  const std::string_view found = place.value().substr(sizeof counts);
  const int64_t wanted = wantedOf(counts.all);
  if (counts.before > wanted) {
    for (cursor_.seekBefore(place.key(), found); (counts.before -= cursor_.copies()) > wanted;)
      cursor_.previous();
  } else {
    found.empty() ? cursor_.first(place.key()) : cursor_.seek(place.key(), found);
    for (; counts.before + cursor_.copies() <= wanted; cursor_.next()) counts.before += cursor_.copies();
  }
  const std::string moved = std::string(bytesOf(counts)).append(cursor_.row());
  cursor_.close();
  if (moved != place.value()) places_.assign(place, moved);
}

}  // namespace domino::dataflow
