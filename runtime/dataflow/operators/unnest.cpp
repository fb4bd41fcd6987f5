// The delta rule of Unnest: each row gives its elements, with its own weight.

#include "kernel/container/elements.h"
#include "kernel/container/series.h"
#include "runtime/dataflow/operator.h"

namespace domino::dataflow {
namespace {

using kernel::Elements;
using Kind = ir::Unnest::Kind;

class Unnest : public Operator {
 public:
  Unnest(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        unnest_(node<delta::Unnest>()),
        rep_(workspace.plan.columns[unnest_.element].type.rep()) {
    if (unnest_.kind == Kind::Series)
      series_.emplace(workspace.plan.columns[unnest_.value].type, workspace.plan.settings);
  }

  void accept(size_t, Records records) override {
    for (const Record& record : records) {
      if (expand(record)) continue;
      workspace_.errors.report(id_, interface().head, {unnest_.value},
                               {record.weight, record.row, record.key}, workspace_.context.error);
    }
    send();
  }

 private:
  /// False if there is an error, which is then in the context.
  bool expand(const Record& record) {
    kernel::Context& context = workspace_.context;
    const Bytes container = valueOf(record.key.view(), Rep::Bytes).bytes;
    std::string added;
    int64_t ordinal = 0;
    const auto take = [&](const Datum* element) {
      added.clear();
      element != nullptr ? kernel::appendValue(added, rep_, *element) : kernel::appendNull(added);
      if (unnest_.ordinality) appendBigint(added, ++ordinal);
      give(record.weight, record.row, keep(added));
    };
    if (series_) return series_->generate(context, container, [&](Datum value) { take(&value); });
    std::optional<Elements> elements = elementsOf(container);
    if (!elements) return false;
    for (Datum value; elements->advance();) take(elements->read(context.arena, value) ? &value : nullptr);
    return true;
  }

  std::optional<Elements> elementsOf(Bytes container) const {
    kernel::Context& context = workspace_.context;
    const Kind kind = unnest_.kind;
    if (kind == Kind::Array) return Elements::ofArray(container, rep_);
    if (kind == Kind::JsonbKeys) return Elements::ofKeys(context, container);
    if (kind == Kind::JsonbEach || kind == Kind::JsonbEachText)
      return Elements::ofMembers(context, container, kind == Kind::JsonbEachText);
    return Elements::ofJsonb(context, container, kind == Kind::JsonbElementsText);
  }

  const delta::Unnest& unnest_;
  const Rep rep_;
  std::optional<kernel::Series> series_;
};

}  // namespace

std::unique_ptr<Operator> makeUnnest(Workspace& workspace, OperatorId id) {
  return std::make_unique<Unnest>(workspace, id);
}

}  // namespace domino::dataflow
