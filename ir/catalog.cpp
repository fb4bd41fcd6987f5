#include "ir/catalog.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

namespace domino::ir {
namespace {

namespace oid = kernel::oid;
using kernel::Family;

/// A built-in type that SQL names by keywords. The modifier stands between `name` and `suffix`.
struct KeywordType {
  Oid oid;
  const char* name;
  const char* suffix = "";
};

constexpr KeywordType kKeywordTypes[] = {
    {oid::Bool, "boolean"},
    {oid::Int2, "smallint"},
    {oid::Int4, "integer"},
    {oid::Int8, "bigint"},
    {oid::Float4, "real"},
    {oid::Float8, "double precision"},
    {oid::Char, "\"char\""},
    {oid::Any, "\"any\""},
    {oid::Bpchar, "character"},
    {oid::Varchar, "character varying"},
    {type_oid::Varbit, "bit varying"},
    {oid::Time, "time", " without time zone"},
    {oid::Timetz, "time", " with time zone"},
    {oid::Timestamp, "timestamp", " without time zone"},
    {oid::Timestamptz, "timestamp", " with time zone"},
};

std::string intervalModifier(int32_t typmod) {
  constexpr std::pair<int, const char*> kFields[] = {{2, "year"},  {1, "month"},   {3, "day"},
                                                     {10, "hour"}, {11, "minute"}, {12, "second"}};
  constexpr int32_t kAllFields = 0x7FFF, kFullPrecision = 0xFFFF;
  const int32_t mask = typmod >> 16 & kAllFields;
  const int32_t precision = typmod & kFullPrecision;
  std::vector<std::string> fields;
  for (const auto& [bit, name] : kFields) {
    if (mask != kAllFields && (mask >> bit & 1)) fields.emplace_back(name);
  }
  std::string text = fields.empty() ? "" : " " + fields.front();
  if (fields.size() > 1) text += " to " + fields.back();
  return precision == kFullPrecision ? text : text + "(" + std::to_string(precision) + ")";
}

std::string builtinModifier(Oid type, int32_t typmod) {
  constexpr int32_t kHeader = 4;
  if (typmod < 0) return "";
  if (type == oid::Interval) return intervalModifier(typmod);
  if (type == oid::Numeric) {
    const int32_t packed = typmod - kHeader;
    const int32_t scale = ((packed & 0x7FF) ^ 0x400) - 0x400;
    return "(" + std::to_string(packed >> 16) + "," + std::to_string(scale) + ")";
  }
  return "(" + std::to_string(type == oid::Bpchar || type == oid::Varchar ? typmod - kHeader : typmod) + ")";
}

std::string builtinName(const TypeInfo& type, int32_t typmod) {
  const std::string modifier = builtinModifier(type.oid, typmod);
  for (const KeywordType& keyword : kKeywordTypes) {
    if (keyword.oid == type.oid) return keyword.name + modifier + keyword.suffix;
  }
  return type.name + modifier;
}

}  // namespace

std::string quoteName(const std::string& name) {
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos && name[0] > '9') {
    return name;
  }
  return quoteAlways(name);
}

std::string quoteAlways(const std::string& name) {
  return '"' + absl::StrReplaceAll(name, {{"\"", "\"\""}}) + '"';
}

std::string qualifiedName(const std::string& schema, const std::string& name) {
  // A schema's name may be a keyword. After the dot, a keyword is an ordinary name.
  std::string prefix = quoteName(schema);
  if (prefix == schema && schema != "pg_catalog" && schema != "public") prefix = '"' + schema + '"';
  return prefix + "." + quoteName(name);
}

Type Catalog::type(Oid type, int32_t typmod, Oid collation) {
  const Oid own = typeInfo(type).collation;
  const std::tuple key(type, typmod, own == 0 || collation == 0 ? own : collation);
  auto found = described_.find(key);
  if (found == described_.end())
    found = described_.emplace(key, describe(type, typmod, std::get<2>(key))).first;
  return found->second;
}

Oid Catalog::baseType(Oid type) {
  while (typeInfo(type).kind == TypeInfo::Kind::Domain) type = typeInfo(type).underlying;
  return type;
}

std::string Catalog::displayName(Oid type) {
  const TypeInfo& info = typeInfo(type);
  if (info.element) return displayName(info.element) + "[]";
  if (info.schema == "pg_catalog") return builtinName(info, -1);
  return (findType("", info.name) == type ? "" : quoteName(info.schema) + ".") + quoteName(info.name);
}

bool Catalog::involves(Oid type, bool (*test)(const TypeInfo&)) {
  const TypeInfo& info = typeInfo(type);
  if (test(info)) return true;
  if (info.element && involves(info.element, test)) return true;
  if (info.underlying && involves(info.underlying, test)) return true;
  return std::any_of(info.fields.begin(), info.fields.end(),
                     [&](const Attribute& field) { return involves(field.type, test); });
}

Type Catalog::describe(Oid type, int32_t typmod, Oid collation) {
  const TypeInfo& base = typeInfo(baseType(type));
  Type result{.oid = type,
              .base = base.oid,
              .typmod = typmod,
              .name = sqlName(type, typmod),
              .baseName = sqlName(base.oid, -1)};
  result.textual = involves(type, [](const TypeInfo& part) { return !part.hasBinaryFormat; });
  if (!result.textual) result.family = familyOf(base);
  if (result.family == Family::Composite || result.family == Family::Range ||
      result.family == Family::Multirange)
    result.fields = std::make_shared<const std::vector<kernel::Field>>(partsOf(base));
  if (collation) result.collation = this->collation(collation);
  if (base.oid == oid::Jsonb) {
    // It is not collatable, but orders its strings by the database's collation.
    result.collation = this->collation(kDefaultCollation);
    result.collation.oid = 0;
    result.collation.name.clear();
  }
  if (base.element)
    result.element = std::make_shared<const Type>(this->type(base.element, typmod, collation));
  return result;
}

std::string Catalog::sqlName(Oid type, int32_t typmod) {
  const TypeInfo& info = typeInfo(type);
  if (info.element) return sqlName(info.element, typmod) + "[]";
  if (info.schema != "pg_catalog") {
    return qualifiedName(info.schema, info.name) + (typmod < 0 ? "" : writeModifier(type, typmod));
  }
  // Without a modifier, these keywords would mean a length of one.
  if (typmod < 0 && type == oid::Bpchar) return "bpchar";
  if (typmod < 0 && type == type_oid::Bit) return "\"bit\"";
  return builtinName(info, typmod);
}

Family Catalog::familyOf(const TypeInfo& base) {
  if (kernel::repOf(base.oid) != kernel::Rep::Bytes) return Family::Scalar;
  for (const Oid known : {oid::Text, oid::Varchar, oid::Name, oid::Bpchar, oid::Bytea, oid::Uuid,
                          oid::ObjectId, oid::Char, oid::Jsonb}) {
    if (base.oid == known) return kernel::builtinType(known).family;
  }
  if (base.element) return Family::Array;
  if (base.kind == TypeInfo::Kind::Enum) return Family::Enum;
  if (base.extension == "citext" && base.name == "citext") return Family::Citext;
  if (base.extension == "ltree" && base.name == "ltree") return Family::Ltree;
  constexpr Oid kCidr = 650, kInet = 869, kTsvector = 3614;
  if (base.oid == kInet || base.oid == kCidr) return Family::Inet;
  if (base.oid == kTsvector) return Family::Tsvector;
  if (base.hasOwnOrder) return Family::Opaque;
  if (base.kind == TypeInfo::Kind::Composite) return Family::Composite;
  if (base.kind == TypeInfo::Kind::Range) return Family::Range;
  if (base.kind == TypeInfo::Kind::Multirange) return Family::Multirange;
  return base.hasBytewiseEquality ? Family::Bytewise : Family::Opaque;
}

std::vector<kernel::Field> Catalog::partsOf(const TypeInfo& base) {
  if (base.underlying) return {{"", type(base.underlying)}};
  std::vector<kernel::Field> fields;
  for (const Attribute& field : base.fields) fields.push_back({field.name, type(field)});
  return fields;
}

}  // namespace domino::ir
