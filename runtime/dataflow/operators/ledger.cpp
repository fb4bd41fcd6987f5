#include "runtime/dataflow/operators/ledger.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace domino::dataflow {

Take::Take(Workspace& workspace, OperatorId id)
    : Operator(workspace, id),
      entries_(workspace, id),
      counters_(workspace.table(id, 0)),
      kept_(workspace.table(id, 1)) {
  const auto* source = std::get_if<delta::Source>(&workspace.plan.operators[node<delta::Take>().input].node);
  if (source == nullptr) unnetted_.emplace(workspace.store.database());
  if (source != nullptr && source->horizon) expiry_.emplace(workspace, id);
}

Take::Counters& Take::counters() {
  state::Cell& cell = counters_.lookup(std::string_view());
  counters_.resize(cell, sizeof(Counters));
  return *reinterpret_cast<Counters*>(cell.data);
}

void Take::expect(kernel::Oid partition, uint64_t round, std::optional<int64_t> cutoff) {
  cutoff_ = cutoff.value_or(INT64_MIN);
  partition_ = partition;
  round_ = round;
  if (round == 0) return;
  Counters& stored = counters();
  if (stored.round != round) stored = {stored.nextTicket, round, stored.nextTicket};
}

void Take::accept(size_t, Records records) {
  if (unnetted_) {
    unnetted_->add(records);
    return;
  }
  qualify(records);
  if (round_ != 0) dropMatched();
  applyRetractions();
  takePending();
}

void Take::qualify(Records records) {
  keys_.reset();
  pending_.assign(records.begin(), records.end());
  prefixKeys(pending_, partition_, keys_);
}

// A retraction of a row of the same batch cancels it. Any other one precedes all that is left of its
// identity's rows, so it can go first.
void Take::applyRetractions() {
  if (std::none_of(pending_.begin(), pending_.end(), [](const Record& record) { return record.weight < 0; }))
    return;
  std::unordered_map<std::string_view, Record*> latest(pending_.size());
  std::vector<Record*> earlier(pending_.size());
  for (Record& record : pending_) {
    Record*& added = latest[record.key.view()];
    if (record.weight > 0) {
      earlier[&record - pending_.data()] = std::exchange(added, &record);
    } else if (added != nullptr) {
      added->weight = 0;
      record.key = {};
      added = earlier[added - pending_.data()];
    }
  }
  entries_.prefetch(pending_);
  for (const Record& record : pending_) {
    if (record.weight >= 0 || record.key.size == 0) continue;
    const std::optional<int64_t> ticket = retract(record.key.view());
    if (ticket && expiry_) expiry_->remove(record, *ticket);
  }
  ledger_->send();
  std::erase_if(pending_, [](const Record& record) { return record.weight < 0; });
}

std::optional<int64_t> Take::retract(std::string_view key, Entries::Tickets tickets) {
  return entries_.retract(key, tickets, [this](std::string_view row, int64_t weight) {
    ledger_->give(weight, {}, ledger_->keep(row));
  });
}

// A cancelled row uses up its ticket too, so that tickets do not depend on batching.
void Take::takePending() {
  if (pending_.empty()) return;
  int64_t ticket = counters().nextTicket;
  counters().nextTicket += std::ssize(pending_);
  for (size_t i = 0; expiry_ && i < pending_.size(); ++i) {
    const std::optional<int64_t> time = expiry_->timeOf(pending_[i]);
    if (!time || *time < cutoff_) pending_[i].weight = 0;
    if (pending_[i].weight != 0) expiry_->add(pending_[i], ticket + static_cast<int64_t>(i));
  }
  entries_.open(pending_, ticket);
  std::string encoded;
  for (const Record& record : pending_) {
    encoded.clear();
    appendBigint(encoded, ticket++);
    if (record.weight != 0) give(1, record.row, keep(encoded));
  }
  send();
  entries_.close();
  pending_.clear();
}

void Take::flush() {
  if (!unnetted_ || unnetted_->empty()) return;
  if (unnetted_->hasRetractions()) {
    unnetted_->drain([&](Records records) {
      qualify(records);
      entries_.prefetch(pending_);
      for (const Record& record : pending_) {
        for (int64_t left = -record.weight; left > 0 && retract(record.key.view()); --left)
          workspace_.pollAndEvict();
      }
      ledger_->send();
    });
  }
  // With a retraction in it, the buffer gives an order that does not depend on the order of arrival.
  unnetted_->add({1, {}, {}});
  unnetted_->add({-1, {}, {}});
  unnetted_->drain([&](Records records) {
    qualify(records);
    for (const Record& record : std::exchange(pending_, {})) {
      for (int64_t copy = 0; copy < record.weight; ++copy) {
        pending_.push_back(record);
        if (pending_.size() == kernel::kBatchRows) takePending();
      }
    }
    takePending();
  });
  unnetted_->clear();
}

void Take::expire(int64_t cutoff) {
  while (const std::optional<Expiry::Entry> entry = expiry_->takeBefore(cutoff)) {
    retract(entry->key, {entry->ticket, entry->ticket + 1});
    workspace_.pollAndEvict();
  }
  ledger_->send();
}

void Take::retractPartition(kernel::Oid partition) {
  entries_.forEachKey(bytesOf(partition), [&](const std::string& key) {
    while (retract(key)) workspace_.pollAndEvict();
  });
  ledger_->send();
}

Entries::Tickets Take::unmatched(std::string_view key, uint64_t round) {
  const state::Cell* cell = kept_.find(key);
  const Kept kept = cell != nullptr ? load<Kept>(cell->data) : Kept{};
  return {kept.round == round ? kept.end : 0, counters().firstOfRound};
}

void Take::dropMatched() {
  entries_.prefetch(pending_);
  std::vector<state::Cell*> loaded(pending_.size());
  kept_.find(pending_, loaded.data());
  for (Record& record : pending_) {
    if (const std::optional<int64_t> ticket = entries_.match(record, unmatched(record.key.view(), round_))) {
      kept_.assign(kept_.lookup(record.key.view()), bytesOf(Kept{round_, *ticket + 1}));
      record.weight = 0;
    }
  }
  std::erase_if(pending_, [](const Record& record) { return record.weight == 0; });
}

void Take::finishReconcile(uint64_t round) {
  expect(0, round);
  entries_.forEachKey({}, [&](const std::string& key) {
    const Entries::Tickets tickets = unmatched(key, round);
    while (retract(key, tickets)) workspace_.pollAndEvict();
    if (state::Cell* kept = kept_.find(key)) kept_.resize(*kept, 0);
  });
  ledger_->send();
}

void Take::forgetColumn(ColumnId column) {
  const RowLayout identity(workspace_.plan, node<delta::Take>().identity);
  const size_t position = identity.positionOf(column);
  if (position == identity.columns().size()) return;
  entries_.forEachKey({}, [&](const std::string& key) {
    const std::string_view field = identity.field(std::string_view(key).substr(sizeof partition_), position);
    if (!isNull(field))
      entries_.move(key, std::string(key).replace(field.data() - key.data(), field.size(), 1, '\0'));
  });
}

void Take::adopt(std::string_view key, const Entries::Entry& entry) {
  entries_.write(key, counters().nextTicket++, entry);
  for (const RowError& error : entry.errors) workspace_.host.error(error);
  for (const auto& [row, weight] : entry.rows) ledger_->give(weight, {}, ledger_->keep(row));
  ledger_->send();
}

void Take::release() {
  Operator::release();
  entries_.release();
  discard(pending_);
  keys_ = {};
}

Ledger::Ledger(Workspace& workspace, OperatorId id, Take& take)
    : Operator(workspace, id), entries_(take.entries_) {
  take.ledger_ = this;
  workspace.errors.setWitness(
      id, [this](int64_t ticket, const RowError& error) { entries_.addError(ticket, error); });
}

void Ledger::accept(size_t, Records records) {
  for (const Record& record : records) {
    entries_.addRow(load<int64_t>(record.key.data + 1), record.row.view(), record.weight);
  }
  emit(records);
}

}  // namespace domino::dataflow
