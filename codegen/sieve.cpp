#include "codegen/sieve.h"

#include <algorithm>

#include "codegen/arithmetic.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"
#include "kernel/wire.h"

namespace domino::codegen {

namespace {

using ir::Inline;

Inline mirrored(Inline comparison) {
  switch (comparison) {
    case Inline::Less:
      return Inline::Greater;
    case Inline::LessOrEqual:
      return Inline::GreaterOrEqual;
    case Inline::Greater:
      return Inline::Less;
    case Inline::GreaterOrEqual:
      return Inline::LessOrEqual;
    default:
      return comparison;
  }
}

/// The expression's value, if it is a constant that a column of this Rep could hold.
std::optional<int64_t> constantOf(const ir::Expression& expression, Rep rep) {
  const auto* constant = std::get_if<ir::Constant>(&expression.node);
  if (constant == nullptr || !constant->wire) return std::nullopt;
  const Rep own = expression.type.rep();
  kernel::Arena arena;
  const int64_t value = kernel::integerOf(kernel::fromWire(own, *constant->wire, arena), own);
  const int64_t sign = value >> (8 * sizeOf(rep) - 1);
  return sign == 0 || sign == -1 ? std::optional(value) : std::nullopt;
}

std::optional<Mesh> meshOf(const delta::Plan& plan, const delta::Source& source, const ir::Expression& term) {
  const auto* call = std::get_if<ir::Call>(&term.node);
  const ir::Function* function = call != nullptr ? ir::findFunction(term, plan.settings) : nullptr;
  if (function == nullptr || !isComparison(function->inlined)) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const Rep rep = call->arguments[side]->type.rep();
    const std::optional<ColumnId> column = ir::renamedColumn(*call->arguments[side]);
    if (!column || !isInteger(rep) || rep == Rep::Bool) continue;
    const std::optional<int64_t> constant = constantOf(*call->arguments[1 - side], rep);
    if (!constant) continue;
    const auto found = std::ranges::find(source.columns, *column, &ir::TableColumn::id);
    return Mesh{static_cast<size_t>(found - source.columns.begin()), rep,
                side == 0 ? function->inlined : mirrored(function->inlined), *constant};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Mesh> meshesOf(const delta::Plan& plan, const Stage& stage) {
  const auto* source = std::get_if<delta::Source>(&plan.operators[stage.producer].node);
  if (source == nullptr || stage.fused.empty()) return {};
  const auto* filter = std::get_if<delta::Filter>(&plan.operators[stage.fused.front()].node);
  if (filter == nullptr) return {};
  std::vector<Mesh> meshes;
  for (const ir::ExprPtr& term : ir::conjuncts(filter->predicate)) {
    // A row that would have failed must not be struck out.
    if (ir::isFallible(*term, plan.settings)) break;
    if (const std::optional<Mesh> mesh = meshOf(plan, *source, *term)) meshes.push_back(*mesh);
  }
  return meshes;
}

void emitSieve(Emitter& e, const std::vector<Mesh>& meshes) {
  using kernel::Column;
  using kernel::Frame;
  using kernel::kSieveRows;
  static_assert(kSieveRows == 16);

  const Value marks = e.loadWord(e.frame() + offsetof(Frame, marks));
  const Value columns = e.loadWord(e.frame() + offsetof(Frame, columns));
  const Label loop = e.label("rows", {Machine::I64});
  const Label done = e.label("done");
  e.jump(loop, {e.begin()});

  const Value index = e.enter(loop)[0];
  e.jumpIf(index >= e.end(), done);
  Value left = e.load(Machine::I16, marks + index * 2);
  for (const Mesh& mesh : meshes) {
    const Value column = columns + mesh.position * sizeof(Column);
    const Value valid = e.load(Machine::I16, e.loadWord(column + offsetof(Column, valid)) + index * 2);
    const Value address =
        e.loadWord(column + offsetof(Column, values)) + index * (kSieveRows * sizeOf(mesh.rep));
    const Value values = e.loadVector(machineOf(mesh.rep), kSieveRows, address);
    const Value constants = e.repeat(e.number(machineOf(mesh.rep), mesh.constant), kSieveRows);
    left = left & valid & e.pack(compareAlike(mesh.comparison, values, constants), Machine::I16);
  }
  e.store(marks + index * 2, left);
  e.jump(loop, {index + 1});

  e.enter(done);
  e.leave(e.end());
}

}  // namespace domino::codegen
