#include "codegen/links.h"

namespace domino::codegen {

using kernel::Datum;

Links::Outcome Links::callKernel(LinkSpec spec, std::span<const SqlValue> arguments, bool withNulls,
                                 Rep result) {
  allocates_ |= result == Rep::Bytes;
  const Scratch scratch = spill(arguments, withNulls);
  const Value status =
      call(std::move(spec), Machine::I32, {scratch.arguments, scratch.nulls, scratch.result});
  const Value null = status == static_cast<int64_t>(kernel::Status::Null);
  return {SqlValue::load(e_, result, null, scratch.result),
          status == static_cast<int64_t>(kernel::Status::Error)};
}

void Links::callAccumulator(AccumulatorLink spec, Value state, std::span<const SqlValue> arguments,
                            Value weight) {
  const Scratch scratch = spill(arguments, true);
  call(spec, std::nullopt, {state, scratch.arguments, scratch.nulls, weight});
}

Links::Scratch Links::spill(std::span<const SqlValue> arguments, bool withNulls) {
  const size_t arity = arguments.size();
  const auto [found, isNew] = scratchByArity_.try_emplace(arity);
  if (isNew) found->second = e_.stack(sizeof(Datum) + arity * (sizeof(Datum) + sizeof(bool)));

  const Value result = found->second;
  const Scratch scratch{result + sizeof(Datum), withNulls ? result + (arity + 1) * sizeof(Datum) : e_.word(0),
                        result};
  for (size_t i = 0; i < arity; ++i) {
    arguments[i].store(e_, scratch.arguments + i * sizeof(Datum));
    if (withNulls) e_.store(scratch.nulls + i, arguments[i].null);
  }
  return scratch;
}

Value Links::call(LinkSpec spec, std::optional<Machine> result, std::vector<Value> arguments) {
  using kernel::Frame;
  using kernel::Link;
  const Value link = e_.loadWord(e_.frame() + offsetof(Frame, links)) + specs_.size() * sizeof(Link);
  specs_.push_back(std::move(spec));
  arguments.insert(arguments.begin(), {e_.loadWord(e_.frame() + offsetof(Frame, context)),
                                       e_.loadWord(link + offsetof(Link, site))});
  return e_.call(result, e_.loadWord(link + offsetof(Link, function)), arguments);
}

}  // namespace domino::codegen
