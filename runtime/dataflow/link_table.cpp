#include "runtime/dataflow/link_table.h"

#include "ir/walk.h"
#include "kernel/comparer.h"

namespace domino::dataflow {

namespace {

using kernel::Context;
using kernel::Datum;
using kernel::Site;
using kernel::Status;

struct Equality : kernel::Prepared {
  Equality(kernel::Environment& environment, const ir::Type& type) : comparer(environment, type) {}
  kernel::Comparer comparer;
};

Status keyOf(Context& context, const Site& site, const Datum* arguments, const bool*, Datum& result) {
  result = static_cast<const Equality&>(*site.prepared).comparer.key(context, arguments[0]);
  return Status::Ok;
}

struct Raising : kernel::Prepared {
  explicit Raising(const ir::Raise& node) : raise(node) {}
  const ir::Raise& raise;
};

Status raiseError(Context& context, const Site& site, const Datum*, const bool*, Datum&) {
  const ir::Raise& raise = static_cast<const Raising&>(*site.prepared).raise;
  return context.fail(raise.sqlState, raise.message);
}

}  // namespace

LinkTable::LinkTable(const codegen::Program& program, kernel::Environment& environment) {
  const auto add = [&](auto* function, Site site) {
    links_.push_back({reinterpret_cast<const void*>(function), &sites_.emplace_back(std::move(site))});
  };
  const ir::Overloaded bind{
      [&](const codegen::FunctionLink& link) {
        add(link.function->kernel, ir::makeSite(*link.function, *link.call, environment));
      },
      [&](const codegen::KeyLink& link) {
        add(&keyOf, {.prepared = std::make_unique<Equality>(environment, link.type)});
      },
      [&](const codegen::RaiseLink& link) {
        add(&raiseError, {.prepared = std::make_unique<Raising>(*link.raise)});
      },
      [&](const codegen::AccumulatorLink& link) {
        add(link.function->accumulator.add, ir::makeSite(*link.call, program.plan->columns, environment));
      }};
  for (const codegen::LinkSpec& spec : program.links) std::visit(bind, spec);
}

}  // namespace domino::dataflow
