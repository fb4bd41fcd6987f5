#include "runtime/dataflow/errors.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "ir/walk.h"
#include "kernel/wire.h"

namespace domino::dataflow {

namespace {

constexpr size_t kShownColumns = 32;

/// A row for people: `(id, total) = (3, 0)`.
class Description {
 public:
  void add(const ir::ColumnInfo& column, std::string_view field) {
    if (count_ > kShownColumns) return;
    if (count_ == kShownColumns) {
      append("...", "...");
    } else {
      append(column.name,
             isNull(field) ? "null" : kernel::describe(column.type, valueOf(field, column.type.rep())));
    }
  }
  std::string text() const { return fmt::format("({}) = ({})", names_, values_); }

 private:
  void append(std::string_view name, std::string_view value) {
    const char* separator = count_++ > 0 ? ", " : "";
    names_.append(separator).append(name);
    values_.append(separator).append(value);
  }

  size_t count_ = 0;
  std::string names_;
  std::string values_;
};

}  // namespace

ErrorReporter::ErrorReporter(const delta::Plan& plan, const delta::StateIds& stateIds, Host& host)
    : plan_(plan), stateIds_(stateIds), host_(host) {
  for (const delta::Operator& op : plan.operators) {
    if (const auto* take = std::get_if<delta::Take>(&op.node)) hidden_.insert(take->ticket);
    if (const auto* pad = std::get_if<delta::Pad>(&op.node))
      hidden_.insert({pad->marks.ordinal, pad->marks.padded});
  }
}

void ErrorReporter::setWitness(OperatorId ledger, const Witness& witness) {
  const auto& node = std::get<delta::Ledger>(plan_.operators[ledger].node);
  const ColumnId ticket = std::get<delta::Take>(plan_.operators[node.take].node).ticket;
  for (OperatorId id = node.input; id != node.take; id = delta::inputs(plan_.operators[id]).front()) {
    chains_.emplace(id, Chain{ticket, witness});
  }
}

void ErrorReporter::report(OperatorId culprit, const Columns& head, const Columns& tail, const Record& record,
                           const kernel::Error& error) {
  const auto chain = chains_.find(culprit);
  std::string identity =
      fmt::format("{} {} {} {}", stateIds_.at(culprit), error.sqlState, error.message.size(), error.message);
  Description description;
  std::set<ColumnId> seen = hidden_;
  int64_t ticket = 0;
  const auto read = [&](const Columns& columns, Bytes row) {
    const std::vector<std::string_view> fields = RowLayout(plan_, columns).split(row.view());
    for (size_t i = 0; i < columns.size(); ++i) {
      if (chain != chains_.end() && columns[i] == chain->second.ticket)
        ticket = integerOf(fields[i], Rep::Int64);
      if (!seen.insert(columns[i]).second) continue;
      identity += fields[i];
      description.add(plan_.columns[columns[i]], fields[i]);
    }
  };
  read(head, record.key);
  read(tail, record.row);

  const XXH128_hash_t hash = XXH3_128bits(identity.data(), identity.size());
  const RowError result{fmt::format("{:016x}{:016x}", hash.high64, hash.low64), error, description.text(),
                        record.weight};
  if (chain != chains_.end()) chain->second.witness(ticket, result);
  if (observer_) observer_(result);
  host_.error(result);
}

}  // namespace domino::dataflow
