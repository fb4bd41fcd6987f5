#include "tests/functions/oracle.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "kernel/container/array.h"
#include "kernel/wire.h"
#include "tests/functions/values/values.h"

namespace domino::testing {

namespace {

using kernel::Family;
using kernel::Rep;
using kernel::Status;
using kernel::Type;
using Provider = kernel::Collation::Provider;

const std::string kTurkish = "tr_TR.UTF-8";

/// A locale that this program and the servers that it starts can load, without installing it.
class PrivateLocale {
 public:
  PrivateLocale() {
    giveToUnprivileged(folder_.path());
    const Outcome made = run({"localedef", "-i", "tr_TR", "-f", "UTF-8", folder_.path() / kTurkish});
    if (made.status != 0)
      throw std::runtime_error("localedef failed; is `locales` installed?\n" + made.output);
    setenv("LOCPATH", folder_.path().c_str(), 1);
  }

 private:
  TemporaryFolder folder_;
};

Cluster& clusterWithLocale() {
  static const PrivateLocale kLocale;
  static Cluster cluster({"log_min_messages=fatal"});
  return cluster;
}

bool isCollatable(const Type& type) {
  if (type.element) return isCollatable(*type.element);
  return type.family == Family::Text || type.family == Family::Bpchar || type.family == Family::Citext;
}

pg::Parameter textsOf(std::span<const Row> rows, size_t column) {
  std::string wire;
  kernel::ArrayWriter writer(wire, kernel::oid::Text);
  for (const Row& row : rows) {
    if (const auto& text = row[column].text) {
      writer.append(Rep::Bytes, {.bytes = kernel::Bytes::of(*text)});
    } else {
      writer.appendNull();
    }
  }
  return pg::Parameter::binary(std::move(wire));
}

}  // namespace

Answer Answer::ofKernel(Status status, const kernel::Context& context, const Type& type,
                        kernel::Datum result) {
  if (status == Status::Null) return {};
  if (status == Status::Error) return {status, context.error.sqlState + " " + context.error.message};
  std::string wire;
  kernel::appendWire(wire, type.rep(), result);
  // Equal spellings must have one encoding, which is the one that reading gives.
  if (type.rep() == Rep::Numeric &&
      kernel::fromWire(Rep::Numeric, wire).numeric.size != result.numeric.size) {
    return {Status::Error, "a numeric in the wrong form"};
  }
  return ofWire(type, std::move(wire));
}

Answer Answer::ofWire(const Type& type, std::string wire) {
  const kernel::Datum value = kernel::fromWire(type.rep(), wire);
  if ((type.rep() == Rep::Float32 && std::isnan(value.float32)) ||
      (type.rep() == Rep::Float64 && std::isnan(value.float64))) {
    wire.assign(wire.size(), '\xFF');
  }
  return {Status::Ok, std::move(wire)};
}

std::string Answer::describe(const Type& type) const {
  if (status != Status::Ok) return status == Status::Null ? "NULL" : "error " + bytes.substr(0, 200);
  std::string hex;
  for (const char byte : bytes.substr(0, 40)) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return kernel::describe(type, kernel::fromWire(type.rep(), bytes)) + " (" + hex + ")";
}

Arguments::Arguments(std::span<const Type> types, const Row& row) {
  for (size_t i = 0; i < types.size(); ++i) {
    nulls[i] = !row[i].text;
    if (row[i].text) values[i] = kernel::fromWire(types[i].rep(), row[i].wire);
  }
}

std::string describe(const Row& row) {
  std::string text;
  for (const Value& value : row) {
    text += (text.empty() ? "" : ", ") + (value.text ? pg::quoteLiteral(*value.text) : "NULL");
  }
  return text;
}

Oracle::Oracle(Locale locale)
    : database_(clusterWithLocale(), locale == Locale::Turkish ? "LOCALE '" + kTurkish + "'" : "") {
  connection_.execute(Values::kSetup);
  connection_.execute(
      "CREATE COLLATION turkish (provider = libc, locale = '" + kTurkish + "');" +
      "CREATE TYPE pair AS (first int4, second text);"
      "CREATE COLLATION swedish (provider = icu, locale = 'sv');"
      "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
  settings_.serverVersion = connection_.serverVersion();
  collations_ = {
      describeCollation("default", Provider::Libc, locale == Locale::Turkish ? kTurkish : "C.UTF-8"),
      describeCollation("C", Provider::C, "C"),
      describeCollation("turkish", Provider::Libc, kTurkish),
      describeCollation("swedish", Provider::Icu, "sv"),
      describeCollation("blind", Provider::Icu, "und-u-ks-level2"),
  };
  const pg::Result types = connection_.query("SELECT oid, typname FROM pg_type");
  for (int row = 0; row < types.rows(); ++row) {
    typeNames_[types.integer(row, 0)] = types.text(row, 1);
    typeOids_[types.text(row, 1)] = types.integer(row, 0);
  }
}

kernel::Collation Oracle::describeCollation(const std::string& name, Provider provider,
                                            const std::string& locale) {
  const pg::Result found = connection_.query(R"(
      SELECT oid, collisdeterministic,
        CASE WHEN collname = 'default' THEN (SELECT datcollversion FROM pg_database WHERE datname = current_database())
             ELSE pg_collation_actual_version(oid) END
      FROM pg_collation WHERE collname = $1)",
                                             {name});
  return {.oid = static_cast<kernel::Oid>(found.integer(0, 0)),
          .name = pg::quoteIdentifier(name),
          .provider = provider,
          .locale = locale,
          .ctype = provider == Provider::Icu ? "" : locale,
          .version = found.text(0, 2),
          .deterministic = found.boolean(0, 1)};
}

void Oracle::setTimeZone(const std::string& zone) {
  settings_.values["TimeZone"] =
      connection_.query("SELECT set_config('TimeZone', $1, false)", {zone}).text(0, 0);
}

Type Oracle::type(std::string_view name, const kernel::Collation& collation) const {
  const kernel::Oid oid = typeOids_.at(std::string(name));
  Type result{.oid = oid, .base = oid, .name = std::string(name)};
  if (name.starts_with('_')) {
    result.family = Family::Array;
    result.element = std::make_shared<Type>(type(name.substr(1), collation));
  } else if (name == "pair") {
    result.family = Family::Composite;
    result.fields = std::make_shared<const std::vector<kernel::Field>>(
        std::vector<kernel::Field>{{"first", type("int4")}, {"second", type("text")}});
  } else if (name == "citext" || name == "mood" || name == "money") {
    result.family = name == "citext" ? Family::Citext : name == "mood" ? Family::Enum : Family::Bytewise;
  } else {
    result = kernel::builtinType(oid);
  }
  result.baseName = name;
  if (isCollatable(result)) result.collation = collation;
  if (result.family == Family::Jsonb) result.collation = collations_.front();
  return result;
}

std::vector<Value> Oracle::read(const Type& type, const std::vector<std::string>& literals) {
  std::vector<Row> rows;
  rows.reserve(literals.size());
  for (const std::string& literal : literals) rows.push_back({{literal}});
  const pg::Result wires =
      connection_.query("SELECT unnest($1::text[])::" + pg::quoteIdentifier(type.baseName),
                        {textsOf(rows, 0)}, pg::Format::Binary);
  std::vector<Value> values;
  values.reserve(literals.size());
  for (int row = 0; row < wires.rows(); ++row) values.push_back({literals[row], wires.text(row, 0)});
  return values;
}

std::vector<Answer> Oracle::select(const std::string& expression, const Type& result,
                                   std::span<const Type> columns, std::span<const Row> rows,
                                   const std::string& clauses) {
  std::string list;
  std::vector<pg::Parameter> parameters;
  for (size_t i = 0; i < columns.size(); ++i) {
    list += fmt::format("{}unnest(${}::text[])::{}{} AS {}", i > 0 ? ", " : "", i + 1,
                        pg::quoteIdentifier(columns[i].baseName),
                        isCollatable(columns[i]) ? " COLLATE " + columns[i].collation.name : "",
                        static_cast<char>('a' + i));
    parameters.push_back(textsOf(rows, i));
  }
  try {
    const pg::Result found =
        connection_.query(fmt::format("SELECT {} FROM (SELECT {} OFFSET 0) v {}", expression, list, clauses),
                          parameters, pg::Format::Binary);
    if (found.type(0) != result.oid)
      throw std::runtime_error(expression + " has type " + typeName(found.type(0)));
    std::vector<Answer> answers(found.rows());
    for (int row = 0; row < found.rows(); ++row) {
      if (!found.isNull(row, 0)) answers[row] = Answer::ofWire(result, found.text(row, 0));
    }
    return answers;
  } catch (const pg::Error& error) {
    if (!connection_.isOpen()) throw;
    return {{Status::Error, error.sqlState + " " + error.what()}};
  }
}

}  // namespace domino::testing
