// The delta rule of ServerCall: a row gives itself with the server's answer for its arguments.
#include <stdexcept>
#include <unordered_map>

#include "ir/clock/terms.h"
#include "runtime/dataflow/operator.h"
#include "runtime/state/net_buffer.h"

namespace domino::dataflow {

namespace {

/// Where it does not matter when a row goes on, or where it came from, small batches wait for each other.
/// So a step takes one round trip, however many ticks it has.
class ServerCall : public Operator {
 public:
  ServerCall(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        mayWait_(!workspace.plan.hasHistory && ir::clockPaceOf(workspace.plan) == ir::ClockPace::None),
        waiting_(workspace.store.database()) {}

  void accept(size_t, Records records) override {
    if (!mayWait_ || workspace_.origin.share) return call(records);
    waiting_.add(records);
    if (waiting_.addedRecords() >= kernel::kBatchRows || waiting_.addedBytes() >= kernel::kBatchBytes)
      flush();
  }

  void flush() override {
    waiting_.drain([&](Records records) { call(records); });
    waiting_.clear();
  }

 private:
  void call(Records records) {
    std::unordered_map<std::string_view, size_t> places;
    std::vector<Bytes> arguments;
    for (const Record& record : records) {
      if (places.try_emplace(record.key.view(), arguments.size()).second) arguments.push_back(record.key);
    }
    const std::vector<ServerAnswer> answers = workspace_.host.callServer(id_, arguments);
    if (answers.size() != arguments.size())
      throw std::logic_error("the server did not answer each call once");

    for (const Record& record : records) {
      const ServerAnswer& answer = answers[places[record.key.view()]];
      if (answer.error) {
        workspace_.errors.report(id_, interface().head, node<delta::ServerCall>().arguments,
                                 {record.weight, record.row, record.key}, *answer.error);
      } else {
        give(record.weight, record.row, Bytes::of(answer.value));
      }
    }
    send();
  }

  const bool mayWait_;
  state::NetBuffer waiting_;
};

}  // namespace

std::unique_ptr<Operator> makeServerCall(Workspace& workspace, OperatorId id) {
  return std::make_unique<ServerCall>(workspace, id);
}

}  // namespace domino::dataflow
