#include "runtime/sink/inbound.h"

#include <fmt/core.h>

#include "ir/catalog.h"

namespace domino::sink {
namespace {

/// Under these, a value's text reads back as the same value.
constexpr std::string_view kLossless =
    "SET extra_float_digits = 1 SET DateStyle = ISO SET IntervalStyle = postgres SET array_nulls = on"
    " SET xmloption = content";

std::string nameOf(pg::Connection& connection, kernel::Oid type) {
  return connection.prepared("SELECT format_type($1, -1)", {type}).text(0, 0);
}

kernel::Type withPresentName(pg::Connection& connection, kernel::Type type) {
  if (type.oid >= ir::kFirstUserOid) type.name = nameOf(connection, type.oid);
  if (type.base >= ir::kFirstUserOid) type.baseName = nameOf(connection, type.base);
  if (type.element) type.element = std::make_shared<kernel::Type>(withPresentName(connection, *type.element));
  return type;
}

}  // namespace

std::vector<kernel::Type> withPresentNames(pg::Connection& connection, std::vector<kernel::Type> types) {
  for (kernel::Type& type : types) type = withPresentName(connection, type);
  return types;
}

Inbound::Inbound(pg::Connection& connection, StreamId stream, std::string prefix, std::string plain,
                 Types types)
    : connection_(connection), stream_(stream), prefix_(std::move(prefix)), type_(std::move(plain)) {
  std::vector<std::string> fields;
  for (size_t i = 0; i < types.size(); ++i) {
    const std::string own = fieldType(types[i]);
    std::string sent = own;
    if (types[i].base >= ir::kFirstUserOid) {
      const auto type =
          static_cast<kernel::Oid>(connection.prepared("SELECT $1::regtype::oid", {own}).integer(0, 0));
      if (twinOf(type) != nameOf(connection, type)) sent = twinOf(type);
    }
    fields.push_back(fieldName(i) + " " + sent);
    if (sent == own) continue;
    connection.execute(
        fmt::format("CREATE FUNCTION {0}({1}) RETURNS {2} STABLE {3} RETURN $1::text::{2};"
                    "GRANT EXECUTE ON FUNCTION {0} TO PUBLIC",
                    converters_[i] = newName(), sent, own, kLossless));
  }
  if (converters_.empty()) return;
  type_ = newName();
  connection.execute(fmt::format("CREATE TYPE {} AS ({})", type_, join(fields)));
}

std::string Inbound::field(const std::string& row, size_t position) const {
  const std::string sent = row + "." + fieldName(position);
  const auto converter = converters_.find(position);
  return converter == converters_.end() ? sent : converter->second + "(" + sent + ")";
}

std::string Inbound::newName() {
  return sharedName(stream_, prefix_ + std::to_string(++names_));
}

std::string Inbound::twinOf(kernel::Oid type) {
  if (const auto known = twins_.find(type); known != twins_.end()) return known->second;
  std::string name = nameOf(connection_, type);
  if (type < ir::kFirstUserOid) return name;

  const pg::Result parts = connection_.prepared(R"(
      SELECT CASE WHEN typelem <> 0 AND typlen = -1 AND typtype = 'b' THEN 'a' ELSE typtype END, part, collated, multirange
      FROM pg_type t LEFT JOIN LATERAL (
        SELECT 0, typbasetype, NULL, NULL::oid WHERE typtype = 'd'
        UNION ALL SELECT 0, typelem, NULL, NULL WHERE typtype = 'b' AND typelem <> 0
        UNION ALL SELECT attnum, atttypid, NULL, NULL FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
        UNION ALL SELECT 0, rngsubtype, ', collation = ' || nullif(rngcollation, 0)::regcollation, rngmultitypid
          FROM pg_range WHERE rngtypid = t.oid
        UNION ALL SELECT 0, rngtypid, NULL, NULL FROM pg_range WHERE rngmultitypid = t.oid
      ) p(place, part, collated, multirange) ON true WHERE t.oid = $1 ORDER BY place)",
                                                {type});
  const auto part = [&](int row) { return static_cast<kernel::Oid>(parts.integer(row, 1)); };
  const char kind = parts.view(0, 0).front();
  if (kind == 'a') {
    name = twinOf(part(0)) + "[]";
  } else if (kind == 'd') {
    const std::string base = twinOf(part(0));
    connection_.execute(fmt::format("CREATE DOMAIN {} AS {}", name = newName(), base));
  } else if (kind == 'c') {
    std::vector<std::string> fields;
    for (int row = 0; row < parts.rows() && part(row) != 0; ++row)
      fields.push_back(fieldName(row) + " " + twinOf(part(row)));
    connection_.execute(fmt::format("CREATE TYPE {} AS ({})", name = newName(), join(fields)));
  } else if (kind == 'r' && twinOf(part(0)) != nameOf(connection_, part(0))) {
    const std::string& multirange = twins_[static_cast<kernel::Oid>(parts.integer(0, 3))] = newName();
    connection_.execute(fmt::format("CREATE TYPE {} AS RANGE (subtype = {}, multirange_type_name = {}{})",
                                    name = newName(), twinOf(part(0)), multirange, parts.view(0, 2)));
  } else if (kind == 'm') {
    twinOf(part(0));  // A range's twin brings its multirange's along.
  }
  return twins_.try_emplace(type, name).first->second;
}

}  // namespace domino::sink
