#include "runtime/sink/record_types.h"

#include <fmt/core.h>

#include "ir/catalog.h"
#include "ir/sql.h"

namespace domino::sink {

RecordTypes::RecordTypes(pg::Connection& connection, StreamId stream, std::string_view prefix,
                         Types records) {
  for (const kernel::Type& record : records) {
    kernel::Type made = record;
    made.name = made.baseName = sharedName(stream, fmt::format("{}r{}", prefix, fingerprint(record.name)));
    std::vector<std::string> fields;
    bool hasUserType = record.base >= ir::kFirstUserOid;
    for (const kernel::Field& field : *record.fields) {
      const kernel::Type type = standIn(field.type);
      fields.push_back(fmt::format(
          "{} {}{}", pg::quoteIdentifier(field.name), fieldType(type),
          ir::isCollatable(type) && !type.collation.name.empty() ? " COLLATE " + type.collation.name : ""));
      hasUserType |= type.base >= ir::kFirstUserOid;
    }
    const auto find = [&] {
      return connection.query("SELECT oid, typarray FROM pg_type WHERE oid = to_regtype($1)", {made.name});
    };
    if (find().rows() == 0)
      connection.execute(fmt::format("CREATE TYPE {} AS ({})", made.name, join(fields)));

    kernel::Type array = made;
    array.name = array.baseName = made.name + "[]";
    array.family = kernel::Family::Array;
    // It then counts as a user's type itself, which Inbound does not decode.
    if (hasUserType) {
      const pg::Result found = find();
      made.oid = made.base = static_cast<kernel::Oid>(found.integer(0, 0));
      array.oid = array.base = static_cast<kernel::Oid>(found.integer(0, 1));
    }
    array.element = std::make_shared<const kernel::Type>(made);
    byName_[record.name] = made;
    byName_[record.name + "[]"] = array;
  }
}

kernel::Type RecordTypes::standIn(const kernel::Type& type) const {
  const auto found = byName_.find(type.name);
  return found == byName_.end() ? type : found->second;
}

std::string_view RecordTypes::standIn(std::string_view token) const {
  const auto found = byName_.find(token);
  return found == byName_.end() ? token : found->second.name;
}

}  // namespace domino::sink
