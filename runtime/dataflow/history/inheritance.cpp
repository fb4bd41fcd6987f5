#include "runtime/dataflow/history/inheritance.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "ir/lower.h"
#include "runtime/dataflow/graph.h"

namespace domino::dataflow {
namespace {

using delta::Succession;
using Entry = Entries::Entry;

OperatorId takeOf(const delta::Plan& plan, OperatorId ledger) {
  return std::get<delta::Ledger>(plan.operators[ledger].node).take;
}

const Columns& identityOf(const delta::Plan& plan, OperatorId ledger) {
  return std::get<delta::Take>(plan.operators[takeOf(plan, ledger)].node).identity;
}

/// Gives an earlier entry's rows their new columns, from what the same row of the table produces now.
class Completion {
 public:
  Completion(const Succession::Ledgers& pair, const RowTranslation& rows, const Entry* present)
      : pair_(pair), rows_(rows) {
    if (present == nullptr) return;
    for (const auto& [row, weight] : present->rows) {
      any_ = row;
      unmatched_.emplace(rows.shared(row), row);
    }
  }

  std::string row(std::string_view earlier) {
    std::vector<std::string> fields = rows_.fields(earlier);
    if (const auto same = unmatched_.extract(rows_.shared(absl::StrJoin(fields, ""))))
      return std::string(same.mapped());
    for (const auto& [place, column] : pair_.newColumns) {
      if (column.followsFromRow && !any_.empty()) {
        fields[place] = rows_.later().field(any_, place);
      } else if (column.dependents) {
        unknown.insert(column.dependents->begin(), column.dependents->end());
      } else {
        throw ir::Unsupported(
            "a new column is needed of rows, or rows of a dimension, that have changed since", "");
      }
    }
    return absl::StrJoin(fields, "");
  }

  delta::CallSet unknown;

 private:
  const Succession::Ledgers& pair_;
  const RowTranslation& rows_;
  std::multimap<std::string, std::string_view> unmatched_;
  std::string_view any_;
};

}  // namespace

Inheritance::Inheritance(PlanPair plans, Succession succession, Dataflow& heir, Dataflow* present)
    : plans_(plans), succession_(std::move(succession)), heir_(heir), present_(present) {
  for (const Succession::Groups& pair : succession_.groups) groups_.emplace_back(plans, pair);
}

void Inheritance::takeLedgers(Dataflow& earlier) {
  for (const Succession::Ledgers& pair : succession_.ledgers) takeLedger(pair, earlier);
  keepUnknown(earlier);
  heir_.flush();
}

void Inheritance::takeLedger(const Succession::Ledgers& pair, Dataflow& earlier) {
  const OperatorId id = takeOf(plans_.later, pair.later);
  Take& take = heir_.graph().at<Take>(id);
  Entries* present = present_ != nullptr ? &present_->graph().at<Take>(id).entries() : nullptr;
  if (!pair.earlier) {
    if (present == nullptr) throw std::logic_error("a dimension was not read for a new plan");
    return present->forEachKey({}, [&](const std::string& key) {
      for (const Entry& entry : present->read(key)) take.adopt(key, entry);
    });
  }

  const RowTranslation identities(plans_, identityOf(plans_.earlier, *pair.earlier),
                                  identityOf(plans_.later, pair.later), pair.identity);
  const RowTranslation rows(plans_, plans_.earlier.operators[*pair.earlier].columns,
                            plans_.later.operators[pair.later].columns, pair.columns);
  Entries& entries = earlier.graph().at<Take>(takeOf(plans_.earlier, *pair.earlier)).entries();
  Workspace& workspace = heir_.graph().workspace();
  entries.forEachKey({}, [&](const std::string& old) {
    const std::string key = old.substr(0, sizeof(kernel::Oid)) +
                            identities.row(std::string_view(old).substr(sizeof(kernel::Oid)));
    const std::vector<Entry> now = present != nullptr ? present->read(key) : std::vector<Entry>{};
    const Entry* counterpart = now.empty() ? nullptr : &now.back();
    for (Entry& entry : entries.read(old)) {
      // A row that fails under either query has no history to keep.
      if (counterpart != nullptr &&
          ((entry.rows.empty() && !entry.errors.empty()) || !counterpart->errors.empty())) {
        take.adopt(key, *counterpart);
        continue;
      }
      Completion completion(pair, rows, counterpart);
      for (auto& [row, weight] : entry.rows) row = completion.row(row);
      if (counterpart != nullptr) entry.digest = counterpart->digest;
      const OriginScope scope(workspace.origin,
                              {.unknown = completion.unknown.empty() ? nullptr : &completion.unknown});
      take.adopt(key, entry);
    }
    if (present != nullptr) present_->graph().workspace().pollAndEvict();
    workspace.pollAndEvict();
  });
}

// The ledger has NULL for what was unknown, so only the groups remember it.
void Inheritance::keepUnknown(Dataflow& earlier) {
  for (const Succession::Groups& pair : succession_.overLedgers) {
    const GroupTranslation translation(plans_, pair);
    auto& heir = heir_.graph().at<Aggregate>(pair.later);
    earlier.graph()
        .at<Aggregate>(pair.earlier)
        .groups()
        .forEachUnknown([&](std::string_view key, size_t call) {
          for (size_t place = 0; place < pair.calls.size(); ++place) {
            if (!pair.calls[place] || pair.calls[place] == call)
              heir.markUnknown(translation.key(key), place);
          }
        });
  }
}

void Inheritance::takeShares(Dataflow& earlier) {
  std::map<delta::StateId, delta::StateId> sources;
  for (const auto& [source, old] : succession_.sources) {
    heir_.graph().partitions().inherit(source, earlier.graph().partitions(), old);
    sources[earlier.graph().workspace().stateIds[old]] = heir_.graph().workspace().stateIds[source];
  }
  const auto successorOf = [&](ShareId share) { return ShareId{sources.at(share.source), share.partition}; };
  for (size_t i = 0; i < groups_.size(); ++i) {
    const GroupTranslation& translation = groups_[i];
    GroupShares& shares = earlier.graph().at<Aggregate>(succession_.groups[i].earlier).shares();
    auto& heir = heir_.graph().at<Aggregate>(succession_.groups[i].later);
    Workspace& workspace = heir_.graph().workspace();
    shares.forEachState([&](ShareId share, std::string_view key, std::string_view state) {
      const GroupSummary summary =
          translation.summary(GroupSummary::ofState(translation.earlierLayout(), state));
      heir.addShare(successorOf(share), translation.key(key), summary.state(translation.laterLayout()));
      workspace.pollAndEvict();
    });
    for (size_t set = 0; set < translation.laterLayout().sets.size(); ++set) {
      const auto source = translation.sourceOfSet(set);
      shares.values()[source.first].forEach([&](ShareId share, const Record& value) {
        const std::string key = translation.key(value.key.view());
        const std::string row = source.second.row(value.row.view());
        heir.addShare(successorOf(share), set,
                      std::array{Record{value.weight, Bytes::of(key), Bytes::of(row)}});
        workspace.pollAndEvict();
      });
    }
  }
  heir_.flush();
}

void Inheritance::takeGroup(OperatorId earlier, std::string_view key, std::string_view stored) {
  const auto pair = std::ranges::find(succession_.groups, earlier, &Succession::Groups::earlier);
  const GroupTranslation& translation = groups_.at(pair - succession_.groups.begin());
  const std::string newKey = translation.key(key);
  GroupSummary summary = translation.summary(GroupSummary::ofStored(translation.earlierLayout(), stored));
  if (present_ != nullptr && !plans_.later.keepsPurged) {
    const state::Cell* group = present_->graph().at<Aggregate>(pair->later).groups().table().find(newKey);
    if (group != nullptr)
      translation.complete(summary, GroupSummary::ofState(translation.laterLayout(), group->value()));
    present_->graph().workspace().pollAndEvict();
  }
  heir_.graph().at<Aggregate>(pair->later).restore(newKey, summary);
}

// The rows that agree in the shared columns are a group. It takes the present rows if it has as many.
void Inheritance::takeRows(state::NetBuffer& table, state::NetBuffer& present,
                           state::NetBuffer& result) const {
  constexpr char kIncomplete = '!', kPresent = 'n', kOld = 'o';
  const delta::Sink& sink = plans_.later.sink;
  const RowTranslation rows(plans_, plans_.earlier.sink.columns, sink.columns, succession_.rows.value());
  state::NetBuffer balance(result.database(), state::NetBuffer::Netting::Always);
  state::NetBuffer groups(result.database(), state::NetBuffer::Netting::Always);
  const auto add = [&](char kind, std::string_view row, int64_t weight) {
    const std::string key = "k" + rows.shared(row);
    balance.add({weight, Bytes::of(key), {}});
    groups.add({std::abs(weight), Bytes::of(key), Bytes::of(kind + std::string(row))});
  };
  present.drain([&](Records records) {
    for (const Record& record : records) add(kPresent, record.row.view(), record.weight);
  });
  table.drain([&](Records records) {
    for (const Record& record : records) add(kOld, rows.row(record.row.view()), record.weight);
  });
  balance.drain([&](Records records) {
    for (const Record& record : records) groups.add({1, record.key, {&kIncomplete, 1}});
  });

  result.clear();
  std::string incomplete;
  groups.drain([&](Records records) {
    for (const Record& record : records) {
      const char kind = record.row.data[0];
      if (kind == kIncomplete) incomplete = record.key.view();
      if (kind != (incomplete == record.key.view() ? kOld : kPresent)) continue;
      const std::string_view row = record.row.view().substr(1);
      std::string key;
      for (const size_t place : sink.unique ? sink.locator : std::vector<size_t>{})
        key += rows.later().field(row, place);
      result.add({record.weight, Bytes::of(key), Bytes::of(row)});
    }
  });
}

}  // namespace domino::dataflow
