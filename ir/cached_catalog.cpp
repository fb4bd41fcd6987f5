#include "ir/cached_catalog.h"

#include <algorithm>
#include <charconv>

namespace domino::ir {
namespace {

/// Reads the fields of a row from left to right.
class Fields {
 public:
  explicit Fields(const std::vector<std::string_view>& row) : row_(row) {}

  std::string text() { return std::string(next()); }
  char letter() { return next().at(0); }
  bool flag() { return next() == "t"; }
  Oid oid() { return number<Oid>(); }

  template <typename T>
  T number() {
    return parse<T>(next());
  }

  template <typename T>
  std::vector<T> list() {
    std::vector<T> items;
    for (std::string_view rest = next(); !rest.empty();) {
      const size_t end = std::min(rest.find(','), rest.size());
      items.push_back(parse<T>(rest.substr(0, end)));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    return items;
  }

 private:
  std::string_view next() { return row_.at(position_++); }

  template <typename T>
  static T parse(std::string_view text) {
    T value{};
    if constexpr (std::is_same_v<T, std::string>) {
      value = text;
    } else {
      std::from_chars(text.data(), text.data() + text.size(), value);
    }
    return value;
  }

  const std::vector<std::string_view>& row_;
  size_t position_ = 0;
};

Table readTable(Fields& row) {
  return {.oid = row.oid(),
          .schema = row.text(),
          .name = row.text(),
          .kind = static_cast<Table::Kind>(row.letter()),
          .persistence = static_cast<Table::Persistence>(row.letter()),
          .hasInheritanceChildren = row.flag(),
          .rowType = row.oid(),
          .primaryKey = row.list<int16_t>(),
          .primaryKeyIsDeferrable = row.flag(),
          .estimatedRows = static_cast<double>(row.number<int64_t>())};
}

Attribute readAttribute(Fields& row) {
  return {.number = row.number<int16_t>(),
          .name = row.text(),
          .type = row.oid(),
          .typmod = row.number<int32_t>(),
          .collation = row.oid(),
          .notNull = row.flag(),
          .generation = row.text()};
}

TypeInfo readType(Fields& row) {
  return {.oid = row.oid(),
          .schema = row.text(),
          .name = row.text(),
          .kind = static_cast<TypeInfo::Kind>(row.letter()),
          .category = row.letter(),
          .preferred = row.flag(),
          .underlying = row.oid(),
          .typmod = row.number<int32_t>(),
          .element = row.oid(),
          .array = row.oid(),
          .multirange = row.oid(),
          .collation = row.oid(),
          .hasBinaryFormat = row.flag(),
          .hasBytewiseEquality = row.flag(),
          .hasConstraints = row.flag(),
          .takesModifier = row.flag(),
          .hasImmutableText = row.flag(),
          .extension = row.text(),
          .hasOwnOrder = row.flag()};
}

CastInfo readCast(Fields& row) {
  using enum CastInfo::Context;
  const char context = row.letter();
  return {.context = context == 'i' ? Implicit : (context == 'a' ? Assignment : Explicit),
          .method = static_cast<CastInfo::Method>(row.letter()),
          .function = row.oid()};
}

FunctionInfo readFunction(Fields& row) {
  FunctionInfo function{.oid = row.oid(),
                        .schema = row.text(),
                        .name = row.text(),
                        .extension = row.text(),
                        .kind = static_cast<FunctionInfo::Kind>(row.letter()),
                        .volatility = static_cast<FunctionInfo::Volatility>(row.letter()),
                        .strict = row.flag(),
                        .returnsSet = row.flag(),
                        .result = row.oid(),
                        .arguments = row.list<Oid>(),
                        .variadic = row.oid(),
                        .defaults = row.number<size_t>(),
                        .hasMutableDefault = row.flag(),
                        .argumentNames = row.list<std::string>(),
                        .isSql = row.flag(),
                        .outputs = row.list<Oid>(),
                        .outputNames = row.list<std::string>()};
  if (!function.argumentNames.empty()) function.argumentNames.resize(function.arguments.size());
  function.outputNames.resize(function.outputs.size());
  return function;
}

OperatorInfo readOperator(Fields& row) {
  return {.schema = row.text(),
          .name = row.text(),
          .left = row.oid(),
          .right = row.oid(),
          .function = row.oid(),
          .isEquality = row.flag()};
}

Collation readCollation(Fields& row) {
  using enum Collation::Provider;
  const char provider = row.letter();
  Collation collation{.provider = provider == 'i' ? Icu : (provider == 'b' ? Builtin : Libc),
                      .locale = row.text(),
                      .ctype = row.text(),
                      .rules = row.text(),
                      .version = row.text(),
                      .deterministic = row.flag()};
  if (collation.provider == Libc && (collation.locale == "C" || collation.locale == "POSIX")) {
    collation.provider = C;
  }
  return collation;
}

/// A row that was read before is not added again.
void addAttribute(std::vector<Attribute>& attributes, const Attribute& attribute) {
  if (attributes.empty() || attributes.back().number < attribute.number) attributes.push_back(attribute);
}

}  // namespace

void CachedCatalog::addRow(const std::vector<std::string_view>& row) {
  Fields fields(row);
  const std::string kind = fields.text();
  if (kind == "function") {
    const FunctionInfo function = readFunction(fields);
    functions_.add(function.oid, function.schema, function.name, function);
  } else if (kind == "operator") {
    const Oid oid = fields.oid();
    const OperatorInfo op = readOperator(fields);
    operators_.add(oid, op.schema, op.name, op);
  } else if (kind == "type") {
    const TypeInfo type = readType(fields);
    types_.add(type.oid, type.schema, type.name, type);
  } else if (kind == "cast") {
    const std::pair<Oid, Oid> types{fields.oid(), fields.oid()};
    casts_.emplace(types, readCast(fields));
  } else if (kind == "collation") {
    const Oid oid = fields.oid();
    const std::string schema = fields.text();
    const std::string name = fields.text();
    Collation collation = readCollation(fields);
    collation.oid = oid;
    collation.name = oid == kDefaultCollation ? "pg_catalog.\"default\"" : qualifiedName(schema, name);
    collations_.add(oid, schema, name, std::move(collation));
  } else if (kind == "table") {
    const Table table = readTable(fields);
    tables_.add(table.oid, table.schema, table.name, table);
  } else if (kind == "attribute") {
    Table* table = tables_.find(fields.oid());
    TypeInfo* type = types_.find(fields.oid());
    const Attribute attribute = readAttribute(fields);
    if (table) addAttribute(table->columns, attribute);
    if (type) addAttribute(type->fields, attribute);
  } else if (kind == "label") {
    TypeInfo* type = types_.find(fields.oid());
    const auto position = fields.number<size_t>();
    if (type && type->labels.size() < position) type->labels.push_back(fields.text());
  } else {
    throw std::logic_error("unknown kind of catalog row: " + kind);
  }
}

std::vector<std::string> CachedCatalog::schemas(const std::string& schema) const {
  return schema.empty() ? searchPath_ : std::vector{schema};
}

template <typename T>
std::vector<const T*> CachedCatalog::byName(const ObjectIndex<T>& index, Object kind,
                                            const std::string& schema, const std::string& name) {
  if (fetched_.emplace(kind, name).second) fetchByName(kind, name);
  return index.find(schemas(schema), name);
}

template <typename T>
const T& CachedCatalog::byOid(ObjectIndex<T>& index, Object kind, Oid oid) {
  if (const T* object = index.find(oid)) return *object;
  fetchByOid(kind, oid);
  if (const T* object = index.find(oid)) return *object;
  throw std::runtime_error("the catalog has no object with OID " + std::to_string(oid));
}

const Table* CachedCatalog::findTable(const std::string& schema, const std::string& name) {
  const auto found = byName(tables_, Object::Table, schema, name);
  return found.empty() ? nullptr : found.front();
}

Oid CachedCatalog::findType(const std::string& schema, const std::string& name) {
  const auto found = byName(types_, Object::Type, schema, name);
  return found.empty() ? 0 : found.front()->oid;
}

const TypeInfo& CachedCatalog::typeInfo(Oid type) {
  return byOid(types_, Object::Type, type);
}

const CastInfo* CachedCatalog::findCast(Oid source, Oid target) {
  const auto found = casts_.find({source, target});
  return found == casts_.end() ? nullptr : &found->second;
}

std::vector<const OperatorInfo*> CachedCatalog::operators(const std::string& schema,
                                                          const std::string& name) {
  return byName(operators_, Object::Operator, schema, name);
}

std::vector<const FunctionInfo*> CachedCatalog::functions(const std::string& schema,
                                                          const std::string& name) {
  return byName(functions_, Object::Function, schema, name);
}

const FunctionInfo& CachedCatalog::function(Oid function) {
  return byOid(functions_, Object::Function, function);
}

Oid CachedCatalog::findCollation(const std::string& schema, const std::string& name) {
  const auto found = byName(collations_, Object::Collation, schema, name);
  return found.empty() ? 0 : found.front()->oid;
}

const Collation& CachedCatalog::collation(Oid collation) {
  return byOid(collations_, Object::Collation, collation);
}

}  // namespace domino::ir
