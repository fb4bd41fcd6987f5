// The delta rule of Pad: a padded row passes only if none of the matches of its input row did.
#include "runtime/dataflow/operator.h"

namespace domino::dataflow {

namespace {

/// A padded row comes right after the matches of its input row, so one ordinal is all that it must remember.
class Pad : public Operator {
 public:
  using Operator::Operator;

  void accept(size_t, Records records) override {
    constexpr size_t kOrdinalBytes = 1 + sizeof(int64_t);
    for (const Record& record : records) {
      const auto ordinal = load<int64_t>(record.key.data + 1);
      if (!isTrue(record.key.view().substr(kOrdinalBytes))) {
        matched_ = ordinal;
      } else if (ordinal == matched_) {
        continue;
      }
      give(record.weight, {}, record.row);
    }
    send();
  }

 private:
  std::optional<int64_t> matched_;
};

}  // namespace

std::unique_ptr<Operator> makePad(Workspace& workspace, OperatorId id) {
  return std::make_unique<Pad>(workspace, id);
}

}  // namespace domino::dataflow
