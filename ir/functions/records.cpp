// Making composite values, and reading their fields.

#include "ir/functions/areas.h"
#include "ir/functions/constants.h"
#include "ir/functions/entry.h"
#include "kernel/container/record.h"
#include "kernel/wire.h"

namespace domino::ir::functions {
namespace {

using kernel::CallShape;
using kernel::Family;
using kernel::Settings;

bool makesComposite(const CallShape& shape, const Settings&) {
  return shape.result.family == Family::Composite;
}

bool readsComposite(const CallShape& shape, const Settings&) {
  return shape.arguments[0].family == Family::Composite && constantInteger(shape, 1);
}

Status construct(Context& context, const Site& site, const Datum* arguments, const bool* nulls,
                 Datum& result) {
  const std::vector<kernel::Field>& fields = *site.shape.result.fields;
  std::string wire;
  kernel::RecordWriter writer(wire, fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type& type = fields[i].type;
    nulls[i] ? writer.appendNull(type.oid) : writer.append(type.oid, type.rep(), arguments[i]);
  }
  result.bytes = kernel::Bytes::of(context.arena.copy(wire));
  return Status::Ok;
}

Status field(const Site& site, Datum record, int32_t position, Datum& result) {
  const std::vector<kernel::Field>& fields = *site.shape.arguments[0].fields;
  kernel::RecordReader reader(record.bytes);
  for (int32_t i = 0; i < position; ++i) reader.next(fields[i].type);
  const std::optional<std::string_view> wire = reader.next(fields[position].type);
  if (!wire) return Status::Null;
  result = kernel::fromWire(fields[position].type.rep(), *wire);
  return Status::Ok;
}

}  // namespace

void addRecordFunctions(Table& table) {
  table.add({
      raw("row", {}, kernel::oid::Record, construct).nonStrict().infallible().accepts(makesComposite),
      strict<&field>("field", {}, kernel::oid::AnyElement).infallible().accepts(readsComposite),
  });
}

}  // namespace domino::ir::functions
