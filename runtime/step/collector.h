// Collects what a dataflow gives, until that is sealed as a step.
#pragma once

#include <functional>

#include "runtime/dataflow/host.h"
#include "runtime/step/step.h"

namespace domino::step {

class Collector : public dataflow::Host {
 public:
  struct Hooks {
    std::function<std::vector<dataflow::ServerAnswer>(delta::OperatorId, std::span<const kernel::Bytes>)>
        callServer;
    std::function<void()> poll;
  };
  /// `mirrored` is as in delta::Recovery.
  Collector(state::Database& state, std::vector<delta::OperatorId> mirrored, Hooks hooks,
            Changes::Netting netting = Changes::Netting::IfRetracted)
      : state_(state),
        netting_(netting),
        mirrored_(std::move(mirrored)),
        hooks_(std::move(hooks)),
        changes_(state, netting) {}

  /// While it discards, it drops what it is given: the table has that already.
  void discard(bool discards) { discards_ = discards; }
  Changes& changes() { return changes_; }
  /// Throws server::RowFault for an error that has not cancelled.
  void throwFirstError();
  Changes seal();

  void output(std::span<const kernel::Record> records) override;
  void error(const dataflow::RowError& error) override;
  void groupChanged(delta::OperatorId aggregate, std::string_view key, std::string_view state) override;
  std::vector<dataflow::ServerAnswer> callServer(delta::OperatorId call,
                                                 std::span<const kernel::Bytes> arguments) override {
    return hooks_.callServer(call, arguments);
  }
  void poll() override { hooks_.poll(); }

 private:
  state::Database& state_;
  const Changes::Netting netting_;
  const std::vector<delta::OperatorId> mirrored_;
  const Hooks hooks_;
  bool discards_ = false;
  Changes changes_;
};

}  // namespace domino::step
