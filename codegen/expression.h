// Writes the code of scalar expressions.
#pragma once

#include <utility>
#include <vector>

#include "codegen/links.h"
#include "codegen/row.h"

namespace domino::codegen {

/// The code evaluates no more than PostgreSQL would, so it raises no error that PostgreSQL would not.
class Evaluator {
 public:
  /// A kernel's error leads to `failure`.
  Evaluator(Emitter& e, Links& links, Row& row, const kernel::Settings& settings, const Label& failure)
      : e_(e), links_(links), row_(row), settings_(settings), failure_(failure) {}

  SqlValue evaluate(const ir::ExprPtr& expression);
  /// Jumps to `otherwise` at the first term of a conjunction that is false or NULL.
  void require(const ir::ExprPtr& predicate, const Label& otherwise);

 private:
  using Known = std::vector<std::pair<const ir::Expression*, SqlValue>>;
  class Certain;

  SqlValue emit(const ir::Expression& expression, const ir::ColumnRef& column);
  SqlValue emit(const ir::Expression& expression, const ir::Constant& constant);
  SqlValue emit(const ir::Expression& expression, const ir::Call& call);
  SqlValue emit(const ir::Expression& expression, const ir::Relabel& relabel);
  SqlValue emit(const ir::Expression& expression, const ir::Logical& logical);
  SqlValue emit(const ir::Expression& expression, const ir::IsNull& test);
  SqlValue emit(const ir::Expression& expression, const ir::Case& choice);
  SqlValue emit(const ir::Expression& expression, const ir::Coalesce& coalesce);
  SqlValue emit(const ir::Expression& expression, const ir::Raise& raise);
  SqlValue emit(const ir::Expression& expression, const ir::Subquery& subquery);

  SqlValue callKernel(const ir::Function& function, const ir::Expression& call,
                      std::span<const SqlValue> arguments);

  Emitter& e_;
  Links& links_;
  Row& row_;
  const kernel::Settings& settings_;
  const Label& failure_;
  /// What has been computed on every path to the present place. Expressions may share their parts.
  Known known_;
};

}  // namespace domino::codegen
