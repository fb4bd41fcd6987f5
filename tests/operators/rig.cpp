#include "tests/operators/rig.h"

#include "frontend/bind.h"
#include "frontend/snapshot/declarations.h"
#include "ir/distribution.h"
#include "ir/lower.h"
#include "kernel/endian.h"

namespace domino::testing {
namespace {

void shareWithNoOne(size_t count, const std::function<void(size_t)>& work) {
  for (size_t i = 0; i < count; ++i) work(i);
}

}  // namespace

std::shared_ptr<const codegen::Program> compileQuery(codegen::Compiler& compiler, const std::string& query,
                                                     const std::string& clauses) {
  frontend::SnapshotCatalog catalog;
  frontend::Declarations declarations(catalog);
  for (const std::string table : {"a", "b", "d"})
    declarations.apply("CREATE TABLE " + table + " (id int PRIMARY KEY, k int, v int)");
  const auto statement = std::get<frontend::CreateStream>(
      frontend::parseStreamStatement("CREATE STREAM s AS (" + query + ") " + clauses));
  const frontend::BoundStream bound =
      frontend::bind(statement, catalog, {.dialect = frontend::Dialect::Extended});
  return compiler.compile(std::make_shared<const delta::Plan>(ir::lower(ir::optimize(bound.query))));
}

Rig::Rig(const codegen::Program& program, const delta::StateIds& stateIds, state::Database& database,
         const std::string& storeId, Bag& result, int64_t clock)
    : plan_(*program.plan),
      result_(result),
      store_(database, storeId),
      dataflow_(program, stateIds, store_, *this, {delta::distributionOf(plan_) ? 3U : 1U, shareWithNoOne}) {
  if (store_.metadata()) {
    dataflow_.resumeClock(clock);
    return;
  }
  dataflow_.moveClock(clock);
  dataflow_.seed();
}

void Rig::apply(std::span<const RowChange> changes) {
  while (!changes.empty()) {
    const char table = changes.front().table;
    const size_t count =
        std::ranges::find_if(changes, [&](const RowChange& one) { return one.table != table; }) -
        changes.begin();
    for (delta::OperatorId id = 0; id < plan_.operators.size(); ++id) {
      const auto* source = std::get_if<delta::Source>(&plan_.operators[id].node);
      if (source && source->name.ends_with(table)) push(id, *source, changes.first(count));
    }
    changes = changes.subspan(count);
  }
}

void Rig::push(delta::OperatorId id, const delta::Source& source, std::span<const RowChange> changes) {
  std::vector<kernel::Change> kinds;
  std::vector<kernel::ColumnBuilder> columns(source.columns.size(),
                                             kernel::ColumnBuilder(kernel::Rep::Int32));
  for (const RowChange& change : changes) {
    kinds.push_back(change.isInsert ? kernel::Change::Insert : kernel::Change::Delete);
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::optional<int32_t> value = change.row.at(source.columns[i].number - 1);
      std::string wire;
      kernel::appendBigEndian(wire, value.value_or(0));
      value ? columns[i].append(wire) : columns[i].appendNull();
    }
  }
  kernel::Batch batch{static_cast<uint32_t>(kinds.size()), kinds.data(), {}};
  for (const kernel::ColumnBuilder& column : columns) batch.columns.push_back(column.view());
  dataflow_.push(id, source.table, batch, 0, batch.rows);
}

void Rig::add(const std::string& row, int64_t weight) {
  if ((result_[row] += weight) == 0) result_.erase(row);
}

void Rig::output(std::span<const kernel::Record> records) {
  for (const kernel::Record& record : records) add(std::string(record.row.view()), record.weight);
}

std::vector<dataflow::ServerAnswer> Rig::callServer(delta::OperatorId,
                                                    std::span<const kernel::Bytes> arguments) {
  std::vector<dataflow::ServerAnswer> answers;
  for (const kernel::Bytes& argument : arguments) answers.push_back({std::string(argument.view())});
  return answers;
}

}  // namespace domino::testing
