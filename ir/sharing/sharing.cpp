#include "ir/sharing/sharing.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "ir/distribution.h"
#include "ir/sharing/part_builder.h"
#include "ir/stored_xml.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

template <typename... Kinds>
bool isOneOf(const Operator& op) {
  return (std::holds_alternative<Kinds>(op.node) || ...);
}

/// An operator with all that leads to it.
struct Tree {
  /// It only filters, computes, joins and aggregates, and names no table twice. So each of its columns has a
  /// meaning of its own.
  bool isPlain = false;
  std::set<ir::Oid> tables;
  std::set<OperatorId> stateful;
};

std::vector<Tree> treesOf(const Plan& plan) {
  std::vector<Tree> trees;
  for (const Operator& op : plan.operators) {
    Tree tree{.isPlain = isOneOf<Filter, Map, Join, Aggregate>(op)};
    if (const auto* source = std::get_if<Source>(&op.node))
      tree = {source->mode == ir::Mode::All && !source->horizon, {source->table}};
    for (const OperatorId input : inputs(op)) {
      tree.isPlain &= trees[input].isPlain;
      for (const ir::Oid table : trees[input].tables) tree.isPlain &= tree.tables.insert(table).second;
      tree.stateful.insert(trees[input].stateful.begin(), trees[input].stateful.end());
    }
    if (isOneOf<Join, Aggregate>(op)) tree.stateful.insert(static_cast<OperatorId>(trees.size()));
    trees.push_back(std::move(tree));
  }
  return trees;
}

bool mayShare(const Plan* plan) {
  return plan != nullptr && !plan->hasHistory && !plan->keepsPurged && !distributionOf(*plan) &&
         !dependsOnTransactions(*plan) && !ir::readsStoredXml(*plan);
}

/// Takes the part that saves the most, again and again.
class Finder {
 public:
  explicit Finder(const std::vector<const Plan*>& members) : trees_(members.size()) {
    for (size_t member = 0; member < members.size(); ++member) {
      const Plan* plan = members[member];
      if (!mayShare(plan)) continue;
      const Meanings& meanings = meanings_.emplace_back(*plan, Meanings::Likeness::Strict);
      trees_[member] = treesOf(*plan);
      for (OperatorId id = 0; id < plan->operators.size(); ++id) {
        if (!trees_[member][id].isPlain || !isOneOf<Join, Aggregate>(plan->operators[id])) continue;
        alike_[{meanings.ofRows(id), plan->settings.values}].push_back({member, plan, &meanings, id});
      }
    }
  }

  std::optional<SharedPart> takeBest() {
    std::optional<SharedPart> best;
    for (const auto& [rows, sites] : alike_) {
      std::optional<SharedPart> part = build(sites);
      if (part && savingOf(*part) > (best ? savingOf(*best) : 0)) best = std::move(part);
    }
    if (!best) return best;
    for (const SharedPart::Use& use : best->uses) {
      for (const OperatorId id : trees_[use.member][use.root].stateful) taken_.insert({use.member, id});
    }
    return best;
  }

 private:
  std::optional<SharedPart> build(const std::vector<Site>& sites) const {
    if (sites.front().member == sites.back().member) return std::nullopt;
    std::optional<PartBuilder> builder;
    for (const Site& site : sites) {
      const auto isTaken = [&](OperatorId id) { return taken_.contains({site.member, id}); };
      if (std::ranges::any_of(trees_[site.member][site.root].stateful, isTaken)) continue;
      builder ? builder->add(site) : static_cast<void>(builder.emplace(site));
    }
    return builder ? std::optional(std::move(*builder).finish()) : std::nullopt;
  }

  /// In operators with state.
  size_t savingOf(const SharedPart& part) const {
    const SharedPart::Use& first = part.uses.front();
    return (part.uses.size() - 1) * trees_[first.member][first.root].stateful.size();
  }

  std::list<Meanings> meanings_;
  std::vector<std::vector<Tree>> trees_;
  std::map<std::pair<Meaning, decltype(kernel::Settings::values)>, std::vector<Site>> alike_;
  std::set<std::pair<size_t, OperatorId>> taken_;
};

}  // namespace

std::vector<SharedPart> findSharedParts(const std::vector<const Plan*>& members) {
  Finder finder(members);
  std::vector<SharedPart> parts;
  while (std::optional<SharedPart> part = finder.takeBest()) parts.push_back(std::move(*part));
  return parts;
}

bool dependsOnTransactions(const Plan& plan) {
  return std::ranges::any_of(plan.operators, isOneOf<Numbering, Take>);
}

std::set<OperatorId> neededWithout(const Plan& plan, const std::set<OperatorId>& roots) {
  std::set<OperatorId> needed{plan.sink.input};
  for (auto id = static_cast<OperatorId>(plan.operators.size()); id-- > 0;) {
    if (roots.contains(id)) needed.erase(id);
    if (!needed.contains(id)) continue;
    for (const OperatorId input : inputs(plan.operators[id])) needed.insert(input);
    if (const auto* recursion = std::get_if<Recursion>(&plan.operators[id].node))
      needed.insert(recursion->working);
  }
  return needed;
}

Plan withoutParts(Plan plan, const std::set<OperatorId>& roots) {
  const std::set<OperatorId> needed = neededWithout(plan, roots);
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    Operator& op = plan.operators[id];
    if (roots.contains(id)) {
      Source source{.table = 0, .name = "a shared part", .mode = ir::Mode::All};
      for (const ColumnId column : op.columns) source.columns.push_back({.id = column});
      op.node = std::move(source);
    } else if (!needed.contains(id)) {
      op = {Seed{}};
    }
  }
  return plan;
}

std::map<OperatorId, std::string> describeSharing(const std::vector<SharedPart>& parts, size_t member,
                                                  const std::vector<std::string>& names) {
  std::map<OperatorId, std::string> words;
  for (const SharedPart& part : parts) {
    std::set<std::string> others;
    for (const SharedPart::Use& use : part.uses) {
      if (use.member != member) others.insert(names[use.member]);
    }
    for (const SharedPart::Use& use : part.uses) {
      if (use.member == member) words[use.root] = fmt::format("shared with {}", fmt::join(others, ", "));
    }
  }
  return words;
}

}  // namespace domino::delta
