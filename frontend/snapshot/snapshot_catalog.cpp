#include "frontend/snapshot/snapshot_catalog.h"

#include <algorithm>

#include "kernel/wire.h"

namespace domino::embedded {
extern const std::string_view builtinCatalog;
}

namespace domino::frontend {
namespace {

namespace oid = kernel::oid;
using ir::Oid;
using ir::TypeInfo;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

/// Whether a server is sure to refuse a text that kernel::parseLiteral did not take.
bool isNoNumber(Oid type, const std::string& text) {
  if (type != oid::Int2 && type != oid::Int4 && type != oid::Int8) return false;
  return text.find_first_of("0123456789") == std::string::npos || text.find('.') != std::string::npos;
}

}  // namespace

void SnapshotCatalog::setSearchPath(const std::vector<std::string>& schemas) {
  searchPath_ = {"pg_catalog"};
  for (const std::string& schema : schemas) {
    if (schema != "$user" && schema != "pg_catalog" && schema != "pg_temp") searchPath_.push_back(schema);
  }
  if (searchPath_.size() == 1) searchPath_.emplace_back("public");
}

SnapshotCatalog::SnapshotCatalog() {
  setSearchPath({});
  for (const std::string_view line : split(embedded::builtinCatalog, '\n')) {
    if (!line.empty() && line.front() != '#') addRow(split(line, '\t'));
  }
  collations_.add(ir::kDefaultCollation, "pg_catalog", "default",
                  {ir::kDefaultCollation, "pg_catalog.\"default\"", ir::Collation::Provider::C, "C", "C"});
}

ir::Table& SnapshotCatalog::addTable(ir::Table table) {
  table.schema = orFirst(table.schema);
  table.oid = nextOid_++;
  table.rowType = addComposite(table.schema, table.name, table.columns);
  return tables_.add(table.oid, table.schema, table.name, table);
}

Oid SnapshotCatalog::addEnum(const std::string& schema, const std::string& name,
                             std::vector<std::string> labels) {
  return addType(schema, name, {.kind = TypeInfo::Kind::Enum, .category = 'E', .labels = std::move(labels)});
}

Oid SnapshotCatalog::addDomain(const std::string& schema, const std::string& name, const ir::Type& over,
                               bool hasConstraints) {
  return addType(schema, name,
                 {.kind = TypeInfo::Kind::Domain,
                  .category = typeInfo(over.oid).category,
                  .underlying = over.oid,
                  .typmod = over.typmod,
                  .collation = over.collation.oid,
                  .hasConstraints = hasConstraints});
}

Oid SnapshotCatalog::addComposite(const std::string& schema, const std::string& name,
                                  std::vector<ir::Attribute> fields) {
  return addType(schema, name,
                 {.kind = TypeInfo::Kind::Composite, .category = 'C', .fields = std::move(fields)});
}

Oid SnapshotCatalog::addOpaqueType(const std::string& schema, const std::string& name) {
  return addType(schema, name, {.takesModifier = true});
}

Oid SnapshotCatalog::addType(const std::string& schema, const std::string& name, TypeInfo type) {
  type.oid = nextOid_++;
  type.array = nextOid_++;
  type.schema = orFirst(schema);
  type.name = name;
  const TypeInfo array{.oid = type.array,
                       .schema = type.schema,
                       .name = "_" + name,
                       .category = 'A',
                       .element = type.oid,
                       .collation = type.collation,
                       .takesModifier = type.takesModifier};
  types_.add(array.oid, array.schema, array.name, array);
  return types_.add(type.oid, type.schema, name, type).oid;
}

Oid SnapshotCatalog::addCollation(const std::string& schema, const std::string& name,
                                  ir::Collation collation) {
  collation.oid = nextOid_++;
  collation.name = ir::qualifiedName(orFirst(schema), name);
  return collations_.add(collation.oid, orFirst(schema), name, collation).oid;
}

Oid SnapshotCatalog::addFunction(ir::FunctionInfo function) {
  function.oid = nextOid_++;
  function.schema = orFirst(function.schema);
  return functions_.add(function.oid, function.schema, function.name, function).oid;
}

void SnapshotCatalog::define(Oid object, ir::Definition definition) {
  definition.searchPath = searchPath_;
  definitions_[object] = std::move(definition);
}

/// The collations that initdb imports differ from machine to machine, but their names tell what they are.
void SnapshotCatalog::fetchByName(Object kind, const std::string& name) {
  using Provider = ir::Collation::Provider;
  if (kind != Object::Collation || !collations_.find(searchPath_, name).empty()) return;
  constexpr std::string_view kIcuSuffix = "-x-icu";
  if (name.ends_with(kIcuSuffix)) {
    addCollation("pg_catalog", name,
                 {.provider = Provider::Icu, .locale = name.substr(0, name.size() - kIcuSuffix.size())});
  } else if (name.starts_with("C.") || (name.size() >= 5 && name[2] == '_' && std::isupper(name[3] & 0x7F))) {
    addCollation("pg_catalog", name, {.provider = Provider::Libc, .locale = name, .ctype = name});
  }
}

std::vector<std::string> SnapshotCatalog::tableNames(const std::string& schema) {
  return tables_.names(schemas(schema));
}

std::vector<std::string> SnapshotCatalog::functionNames(const std::string& schema) {
  return functions_.names(schemas(schema));
}

std::optional<std::vector<ir::Constant>> SnapshotCatalog::readLiterals(
    const ir::Type& type, const std::vector<std::string>& texts) {
  std::vector<ir::Constant> values;
  for (const std::string& text : texts) {
    std::optional<ir::Constant> value = readLiteral(type, text);
    if (!value) return std::nullopt;
    values.push_back(std::move(*value));
  }
  return values;
}

std::optional<ir::Constant> SnapshotCatalog::readLiteral(const ir::Type& type, const std::string& text) {
  if (type.family == kernel::Family::Enum) {
    const std::vector<std::string>& labels = typeInfo(type.oid).labels;
    if (std::count(labels.begin(), labels.end(), text) > 0) return ir::Constant{text, text};
    throw ir::InvalidValue("invalid input value for enum " + displayName(type.oid) + ": \"" + text + "\"",
                           "22P02");
  }
  // An interval's fields say how its text is read, which parseLiteral does not know of.
  if (type.typmod >= 0) return std::nullopt;
  if (std::optional<std::string> wire = kernel::parseLiteral(type, text)) return ir::Constant{wire, text};
  if (isNoNumber(type.oid, text)) {
    throw ir::InvalidValue("invalid input syntax for type " + type.name + ": \"" + text + "\"", "22P02");
  }
  return std::nullopt;
}

std::optional<ir::Constant> SnapshotCatalog::evaluate(const std::string&, const ir::Type&) {
  return std::nullopt;
}

int32_t SnapshotCatalog::readModifier(Oid, const std::vector<std::string>& modifiers) {
  std::string text;
  for (const std::string& modifier : modifiers) text += (text.empty() ? "(" : ",") + modifier;
  text += ")";
  const auto position = std::find(modifiers_.begin(), modifiers_.end(), text) - modifiers_.begin();
  if (position == std::ssize(modifiers_)) modifiers_.push_back(text);
  return static_cast<int32_t>(position);
}

std::string SnapshotCatalog::writeModifier(Oid, int32_t typmod) {
  return modifiers_.at(typmod);
}

}  // namespace domino::frontend
