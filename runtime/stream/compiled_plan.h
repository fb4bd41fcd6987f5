// A stream's stored plan, ready to run.
#pragma once

#include "codegen/compiler.h"
#include "ir/clock/terms.h"
#include "ir/recovery.h"
#include "runtime/catalog/entry.h"
#include "runtime/server/server_locale.h"
#include "runtime/stream/checkpoint.h"

namespace domino::stream {

class CompiledPlan {
 public:
  CompiledPlan(const std::string& text, const catalog::StreamRecord& record, codegen::Compiler& compiler,
               const std::shared_ptr<server::ServerLocale>& locale);
  CompiledPlan(const CompiledPlan&) = delete;

  /// Whether it is the one that this record has.
  bool belongsTo(const catalog::StreamRecord& record) const;

  /// Has it take these operators' rows from shared parts, and leave out what only they need.
  void leaveOut(const std::set<delta::OperatorId>& roots);
  /// Those of the operators that are left out.
  std::vector<delta::StateId> idleStateIds() const;
  const delta::Plan& wholePlan() const { return *whole_; }

  const delta::Plan& plan() const { return *plan_; }
  const delta::Recovery& recovery() const { return recovery_; }
  ir::ClockPace clockPace() const { return clockPace_; }
  const delta::StateIds& stateIds() const { return stateIds_; }
  /// It compiles at the first call.
  const codegen::Program& program();

  /// Says in a checkpoint what the state holds.
  void describeState(Checkpoint& checkpoint) const;
  /// Whether all of a checkpoint's state is what this plan would hold.
  bool canUse(const Checkpoint& checkpoint) const;

  /// Throws TryAgain if the server's rules for a time zone that the plan uses are not those that it had.
  void checkZones(const catalog::Entry& entry);

 private:
  codegen::Compiler& compiler_;
  const uint64_t digest_;
  std::shared_ptr<const delta::Plan> whole_;
  delta::StateIds wholeStateIds_;
  std::set<delta::OperatorId> roots_;
  std::shared_ptr<const delta::Plan> plan_;
  delta::Recovery recovery_;
  ir::ClockPace clockPace_;
  delta::StateIds stateIds_;
  std::vector<uint64_t> fingerprints_;
  std::shared_ptr<const codegen::Program> program_;
  /// The digests of the zones' rules that the plan has asked for, until checkZones() takes them.
  std::map<std::string, std::string> zones_;
};

}  // namespace domino::stream
