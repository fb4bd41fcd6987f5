// Chooses among the operators or the functions of one name, as PostgreSQL's manual describes under "Type
// Conversion".
#pragma once

#include "frontend/expression/context.h"
#include "frontend/statement.h"

namespace domino::frontend::expression {

/// Every operator that fits best: none, the answer, or several if the choice is ambiguous.
/// `given` has one type for a prefix operator, or else two.
std::vector<const ir::OperatorInfo*> bestOperators(ir::Catalog& catalog, const QualifiedName& name,
                                                   const std::vector<Oid>& given);
std::vector<Oid> operandTypes(const ir::OperatorInfo& op);

/// How a call is written.
struct CallForm {
  std::vector<Oid> types;
  std::vector<std::string> names;  ///< Empty, or one for each argument: "" for a positional one.
  bool variadic = false;           ///< The last argument has VARIADIC.
};

/// One way to read a call.
struct Reading {
  const ir::FunctionInfo* function;
  std::vector<Oid> declared;      ///< For each written argument.
  std::vector<size_t> positions;  ///< The parameter that each written argument goes to.
  bool gathers = false;           ///< The last arguments are the elements of a variadic parameter.
  bool isAmbiguous = false;       ///< Another function has the same `declared`.
};

/// As bestOperators.
std::vector<Reading> bestReadings(ir::Catalog& catalog, const QualifiedName& name, const CallForm& form);

}  // namespace domino::frontend::expression
