#include "ir/records.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "ir/catalog.h"

namespace domino::ir {

Type recordOf(std::vector<kernel::Field> fields) {
  Type record = withoutShape({});
  std::set<std::string> names;
  std::string shape;
  for (const auto& [name, type] : fields) {
    if (type.textual || isShapeless(type) || !names.insert(name).second) return record;
    shape += name + '\0' + type.baseName + '\0' + type.collation.name + '\0';
  }
  record.name = record.baseName = fmt::format("\"record {:016x}\"", XXH3_64bits(shape.data(), shape.size()));
  record.family = kernel::Family::Composite;
  record.fields = std::make_shared<const std::vector<kernel::Field>>(std::move(fields));
  return record;
}

Type arrayOfRecords(const Type& record) {
  return {.oid = type_oid::RecordArray,
          .base = type_oid::RecordArray,
          .name = record.name + "[]",
          .baseName = record.baseName + "[]",
          .family = kernel::Family::Array,
          .element = std::make_shared<const Type>(record)};
}

Type withoutShape(const Type& anonymous) {
  const Type record{
      .oid = kernel::oid::Record, .base = kernel::oid::Record, .name = "record", .baseName = "record"};
  return anonymous.element ? arrayOfRecords(record) : record;
}

bool isAnonymous(const Type& type) {
  return type.base == kernel::oid::Record || type.base == type_oid::RecordArray;
}

bool isShapeless(const Type& type) {
  return isAnonymous(type) && !(type.element ? type.element->fields : type.fields);
}

void collectRecords(const Type& type, std::vector<Type>& records) {
  if (!isAnonymous(type) || isShapeless(type)) return;
  if (type.element) return collectRecords(*type.element, records);
  if (std::ranges::count(records, type.name, &Type::name) > 0) return;
  for (const kernel::Field& field : *type.fields) collectRecords(field.type, records);
  records.push_back(type);
}

}  // namespace domino::ir
