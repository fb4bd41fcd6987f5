#include "kernel/type.h"

#include <algorithm>
#include <stdexcept>

namespace domino::kernel {

namespace {

struct Builtin {
  Oid oid;
  const char* name;
  Family family;
  Rep rep = Rep::Bytes;
};

constexpr Builtin kBuiltins[] = {
    {oid::Bool, "boolean", Family::Scalar, Rep::Bool},
    {oid::Int2, "smallint", Family::Scalar, Rep::Int16},
    {oid::Int4, "integer", Family::Scalar, Rep::Int32},
    {oid::Int8, "bigint", Family::Scalar, Rep::Int64},
    {oid::Float4, "real", Family::Scalar, Rep::Float32},
    {oid::Float8, "double precision", Family::Scalar, Rep::Float64},
    {oid::Numeric, "numeric", Family::Scalar, Rep::Numeric},
    {oid::Date, "date", Family::Scalar, Rep::Int32},
    {oid::Time, "time without time zone", Family::Scalar, Rep::Int64},
    {oid::Timestamp, "timestamp without time zone", Family::Scalar, Rep::Int64},
    {oid::Timestamptz, "timestamp with time zone", Family::Scalar, Rep::Int64},
    {oid::Interval, "interval", Family::Scalar, Rep::Interval},
    {oid::Text, "text", Family::Text},
    {oid::Varchar, "character varying", Family::Text},
    {oid::Name, "name", Family::Text},
    {oid::Bpchar, "bpchar", Family::Bpchar},
    {oid::Bytea, "bytea", Family::Binary},
    {oid::Uuid, "uuid", Family::Binary},
    {oid::ObjectId, "oid", Family::Binary},
    {oid::Char, "\"char\"", Family::Binary},
    {oid::Jsonb, "jsonb", Family::Jsonb},
    {oid::Json, "json", Family::Opaque},
    {oid::Timetz, "time with time zone", Family::Bytewise},
    {oid::Unknown, "unknown", Family::Opaque},
};

const Builtin* findBuiltin(Oid type) {
  for (const Builtin& builtin : kBuiltins) {
    if (builtin.oid == type) return &builtin;
  }
  return nullptr;
}

}  // namespace

Rep Type::rep() const {
  return repOf(base);
}

bool areAlike(const Type& a, const Type& b) {
  if (a.family != b.family || a.collation.oid != b.collation.oid) return false;
  if (a.element && b.element) return areAlike(*a.element, *b.element);
  if (!a.fields || !b.fields) return a.base == b.base;
  return std::ranges::equal(*a.fields, *b.fields, areAlike, &Field::type, &Field::type);
}

Rep repOf(Oid baseType) {
  const Builtin* builtin = findBuiltin(baseType);
  return builtin ? builtin->rep : Rep::Bytes;
}

Type builtinType(Oid type) {
  const Builtin* builtin = findBuiltin(type);
  if (!builtin) throw std::logic_error("type " + std::to_string(type) + " is not built in");
  Type result{
      .oid = type, .base = type, .name = builtin->name, .baseName = builtin->name, .family = builtin->family};
  if (result.family == Family::Text || result.family == Family::Bpchar) {
    constexpr Oid kCollationC = 950;
    result.collation = {kCollationC, "pg_catalog.\"C\"", Collation::Provider::C, "C", "C"};
  }
  return result;
}

}  // namespace domino::kernel
