// Runs a query's compiled plan on rows in memory. Its tables are a, b and d, each (id int, k int, v int).
#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "codegen/compiler.h"
#include "codegen/program.h"
#include "runtime/dataflow/dataflow.h"
#include "runtime/state/store.h"

namespace domino::testing {

using Row = std::array<std::optional<int32_t>, 3>;

struct RowChange {
  char table;
  Row row;
  bool isInsert;
};

/// The netted output: each encoded row or error, with its weight.
using Bag = std::map<std::string, int64_t>;

/// In the extended dialect. `clauses` follow the query.
std::shared_ptr<const codegen::Program> compileQuery(codegen::Compiler& compiler, const std::string& query,
                                                     const std::string& clauses = "");

/// In place of the server, it answers each call with the call's argument.
class Rig : private dataflow::Host {
 public:
  /// It goes on from the store's checkpoint, if there is one, and adds its output to `result`.
  Rig(const codegen::Program& program, const delta::StateIds& stateIds, state::Database& database,
      const std::string& storeId, Bag& result, int64_t clock = 0);

  /// Changes of one table in a row go in one batch.
  void apply(std::span<const RowChange> changes);
  dataflow::Dataflow& dataflow() { return dataflow_; }
  state::Store& store() { return store_; }

 private:
  void push(delta::OperatorId id, const delta::Source& source, std::span<const RowChange> changes);
  void add(const std::string& row, int64_t weight);

  void output(std::span<const kernel::Record> records) override;
  void error(const dataflow::RowError& error) override { add(error.error.message + error.row, error.weight); }
  std::vector<dataflow::ServerAnswer> callServer(delta::OperatorId,
                                                 std::span<const kernel::Bytes> arguments) override;
  void groupChanged(delta::OperatorId, std::string_view, std::string_view) override {}
  void poll() override {}

  const delta::Plan& plan_;
  Bag& result_;
  state::Store store_;
  dataflow::Dataflow dataflow_;
};

}  // namespace domino::testing
