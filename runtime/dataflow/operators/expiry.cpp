// A row of the set is the time, in bytes that sort as it does; the ticket; and the entry's key.
#include "runtime/dataflow/operators/expiry.h"

#include <algorithm>

#include "codegen/program.h"

namespace domino::dataflow {
namespace {

constexpr std::string_view kKey{};

std::string sortable(int64_t time) {
  std::string bytes;
  kernel::appendBigEndian(bytes, static_cast<uint64_t>(time) ^ uint64_t{1} << 63);
  return bytes;
}

std::string rowOf(int64_t time, int64_t ticket, const Record& record) {
  return sortable(time).append(bytesOf(ticket)).append(record.key.view());
}

}  // namespace

Expiry::Expiry(Workspace& workspace, OperatorId take)
    : set_(workspace.multiset(take, 1)), layout_(workspace.plan, workspace.program.interfaces[take].head) {
  const auto& operators = workspace.plan.operators;
  const auto& source =
      std::get<delta::Source>(operators[std::get<delta::Take>(operators[take].node).input].node);
  place_ = layout_.positionOf(
      std::ranges::find(source.columns, source.horizon->number, &ir::TableColumn::number)->id);
}

std::optional<int64_t> Expiry::timeOf(const Record& record) const {
  const std::string_view field = layout_.field(record.row.view(), place_);
  return isNull(field) ? std::nullopt : std::optional(integerOf(field, layout_.rep(place_)));
}

void Expiry::add(const Record& record, int64_t ticket) {
  set_.add(kKey, rowOf(timeOf(record).value(), ticket, record), 1);
}

void Expiry::remove(const Record& record, int64_t ticket) {
  const std::optional<int64_t> time = timeOf(record);
  if (!time) return;
  const std::string row = rowOf(*time, ticket, record);
  if (set_.add(kKey, row, -1) < 0) set_.add(kKey, row, 1);
}

std::optional<Expiry::Entry> Expiry::takeBefore(int64_t cutoff) {
  state::Multiset::Cursor cursor(set_);
  if (!cursor.first(kKey) || cursor.row() >= sortable(cutoff)) return std::nullopt;
  cursor.close();
  Entry entry{std::string(cursor.row().substr(2 * sizeof(int64_t))),
              load<int64_t>(cursor.row().data() + sizeof(int64_t))};
  set_.add(kKey, cursor.row(), -1);
  return entry;
}

}  // namespace domino::dataflow
