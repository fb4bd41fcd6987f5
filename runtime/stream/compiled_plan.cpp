#include "runtime/stream/compiled_plan.h"

#include <algorithm>
#include <utility>

#include "ir/print.h"
#include "ir/sharing/sharing.h"
#include "runtime/catalog/plans.h"
#include "runtime/system/retry.h"

namespace domino::stream {

CompiledPlan::CompiledPlan(const std::string& text, const catalog::StreamRecord& record,
                           codegen::Compiler& compiler, const std::shared_ptr<server::ServerLocale>& locale)
    : compiler_(compiler), digest_(record.planDigest) {
  delta::Plan stored = ir::planFromJson(text);
  stored.settings.delegate = locale;
  stored.settings.zones = [this, locale](std::string_view name) {
    server::ServerLocale::Rules rules = locale->zone(name);
    zones_.try_emplace(std::string(name), server::ServerLocale::digestOf(rules));
    return rules;
  };
  stored.settings.compute = [locale, fixed = kernel::Settings{.values = stored.settings.values}](
                                const std::string& sql) { return locale->compute(fixed, sql); };
  plan_ = whole_ = std::make_shared<const delta::Plan>(std::move(stored));
  clockPace_ = ir::clockPaceOf(*plan_);
  recovery_ = delta::recoveryOf(*plan_);
  stateIds_ = wholeStateIds_ = record.stateIds.empty() ? delta::initialStateIds(*plan_) : record.stateIds;
  fingerprints_ = delta::stateFingerprints(*plan_);
}

bool CompiledPlan::belongsTo(const catalog::StreamRecord& record) const {
  return record.planDigest == digest_ && (record.stateIds.empty() || record.stateIds == wholeStateIds_);
}

void CompiledPlan::leaveOut(const std::set<delta::OperatorId>& roots) {
  if (std::exchange(roots_, roots) == roots) return;
  program_.reset();
  plan_ = whole_;
  stateIds_ = wholeStateIds_;
  if (roots.empty()) return;
  plan_ = std::make_shared<const delta::Plan>(delta::withoutParts(*whole_, roots));
  // What stands in for an operator must not find its state.
  const std::set<delta::OperatorId> needed = delta::neededWithout(*whole_, roots);
  delta::StateId unused = std::ranges::max(stateIds_);
  for (delta::OperatorId id = 0; id < stateIds_.size(); ++id) {
    if (!needed.contains(id)) stateIds_[id] = ++unused;
  }
}

std::vector<delta::StateId> CompiledPlan::idleStateIds() const {
  std::vector<delta::StateId> ids;
  for (size_t id = 0; id < stateIds_.size(); ++id) {
    if (stateIds_[id] != wholeStateIds_[id]) ids.push_back(wholeStateIds_[id]);
  }
  return ids;
}

const codegen::Program& CompiledPlan::program() {
  if (!program_) program_ = compiler_.compile(plan_);
  return *program_;
}

void CompiledPlan::describeState(Checkpoint& checkpoint) const {
  checkpoint.planDigest = digest_;
  for (size_t id = 0; id < stateIds_.size(); ++id) {
    if (stateIds_[id] == wholeStateIds_[id]) checkpoint.parts[stateIds_[id]] = fingerprints_[id];
  }
  checkpoint.sinkFingerprint = fingerprints_.back();
}

bool CompiledPlan::canUse(const Checkpoint& checkpoint) const {
  Checkpoint own;
  describeState(own);
  if (!roots_.empty())
    return std::ranges::includes(checkpoint.parts, own.parts) &&
           checkpoint.sinkFingerprint == own.sinkFingerprint;
  if (checkpoint.planDigest != digest_)
    return checkpoint.parts == own.parts && checkpoint.sinkFingerprint == own.sinkFingerprint;
  // The very same plan fits even if another release has made the fingerprints, or none.
  if (checkpoint.sinkFingerprint == 0) return stateIds_ == delta::initialStateIds(*plan_);
  return std::ranges::equal(checkpoint.parts, own.parts,
                            [](const auto& a, const auto& b) { return a.first == b.first; });
}

void CompiledPlan::checkZones(const catalog::Entry& entry) {
  // What the server computes, it computes in the stream's zone.
  if (catalog::callsServer(*plan_)) kernel::time::Zone::ofSession(plan_->settings);
  bool isRevised = false;
  for (const auto& [name, digest] : std::exchange(zones_, {})) isRevised |= entry.noteZone(name, digest);
  if (isRevised) throw TryAgain("a new plan, for the server has new rules for a time zone");
}

}  // namespace domino::stream
