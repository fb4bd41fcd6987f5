// Makes calls of any line of the function table, and arguments for them.
#pragma once

#include "ir/function_table.h"
#include "tests/functions/oracle.h"
#include "tests/functions/values/values.h"

namespace domino::testing {

/// A line's name and signature, with definite types.
struct SampleCall {
  const ir::Function* line;
  std::vector<kernel::Type> arguments;
  kernel::Type result;
  kernel::Collation collation;
  std::string sql;  ///< Over the columns a, b, c and so on.

  /// Bit i of `constants` makes argument i the row's value, in place of a column.
  ir::Expression expression(const Row& row, unsigned constants) const;
};

class CallMaker {
 public:
  CallMaker(Oracle& oracle, Values& values) : oracle_(oracle), values_(values) {}

  SampleCall call(const ir::Function& line, const kernel::Collation& collation);
  Row row(const SampleCall& call);

 private:
  /// The names of the arguments' types, and then of the result's.
  std::vector<std::string> typeNames(const ir::Function& line);
  std::string literal(const std::string& role, const kernel::Type& type);
  Value value(const std::string& role, const kernel::Type& type);

  Oracle& oracle_;
  Values& values_;
  /// Values that the server has read, and that no row has yet, by role and type.
  std::map<std::string, std::vector<Value>> stocks_;
};

}  // namespace domino::testing
