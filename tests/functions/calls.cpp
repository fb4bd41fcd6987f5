#include "tests/functions/calls.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/build.h"

namespace domino::testing {

namespace {

using kernel::Type;

/// The line's argument at this position means something for which few of its type's values make sense.
std::string roleOf(const SampleCall& call, size_t position) {
  const std::string_view name = call.line->name;
  const std::string& type = call.arguments[position].baseName;
  const bool isText = type == "text" || type == "citext";
  const bool isInteger = type == "int4";
  if (name == "io cast" && type == "text") return "spelling of " + call.result.baseName;
  if (name == "extract" || name == "date_part" || name == "date_trunc") {
    return !isText ? "" : position == 0 ? "unit" : "zone";
  }
  if (name == "field" && position == 1) return "one";
  if (name == "timezone" && isText) return "zone";
  if (name == "like_escape") return position == 0 ? "pattern" : "escape";
  if (name.ends_with("like") && position == 1) return "pattern";
  if (name.starts_with("jsonb") && (isText || type == "_text")) return "key";
  if (name == "numeric" && position == 1) return "precision and scale";
  if (name == "make_date") return position == 0 ? "" : "small";
  if (name == "repeat" || name == "lpad" || name == "rpad") return isInteger ? "width" : "";
  const bool isCastToLength = name == call.result.baseName && position == 1;
  return isInteger && (isCastToLength || name == "subscript") ? "small" : "";
}

std::string sqlOf(const SampleCall& call) {
  std::string name(call.line->name);
  std::string list;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    list += fmt::format("{}{}", i > 0 ? ", " : "", static_cast<char>('a' + i));
  }
  if (name == "io cast") return "a::" + pg::quoteIdentifier(call.result.baseName);
  if (name == "greatest" || name == "least") return name + "(" + list + ")";
  if (name == "array") return "ARRAY[" + list + "]";
  if (name == "row") return "ROW(a, b)::pair";
  if (name == "field") return "(a).second";
  if (name == "= any") return "a = ANY (b)";
  if (name.ends_with("subscript")) return call.arguments.size() == 2 ? "a[b]" : "a[b][c]";
  if (name.starts_with("jsonb_extract_path")) list = "a, VARIADIC b";
  if (name.find('.') == std::string::npos) name = "pg_catalog." + pg::quoteIdentifier(name);
  return name + "(" + list + ")";
}

}  // namespace

ir::Expression SampleCall::expression(const Row& row, unsigned constants) const {
  ir::Call call{.name = std::string(line->name), .signature = line->signature, .collation = collation};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool isConstant = (constants >> i & 1) != 0 && row[i].text;
    call.arguments.push_back(isConstant ? ir::makeExpression(arguments[i], ir::Constant{row[i].wire})
                                        : ir::reference(static_cast<ir::ColumnId>(i), arguments[i]));
  }
  return {result, std::move(call)};
}

std::vector<std::string> CallMaker::typeNames(const ir::Function& line) {
  const std::string element(values_.pick(Values::types()));
  const std::string any = values_.oneIn(6) ? "_" + element : element;
  const auto several = [&](const std::string& type, const std::string& result) {
    std::vector<std::string> names(values_.between(1, 4), type);
    names.push_back(result);
    return names;
  };
  if (line.name == "greatest" || line.name == "least") return several(any, any);
  if (line.name == "array") return several(element, "_" + element);
  if (line.name == "row") return {"int4", "text", "pair"};
  if (line.name == "field") return {"pair", "int4", "text"};
  if (line.name == "= any") return {element, "_" + element, "bool"};
  if (line.name == "jsonb subscript") return {"jsonb", "text", "jsonb"};
  if (line.name == "io cast" && line.signature.empty()) return {"mood", "text"};
  if (line.name.starts_with("citext.")) return {"citext", "citext", "bool"};
  if (line.name == "subscript") {
    if (values_.oneIn(3)) return {"_" + element, "int4", "int4", element};
    return {"_" + element, "int4", element};
  }

  std::vector<std::string> names;
  std::vector<kernel::Oid> declared = line.signature;
  declared.push_back(line.result);
  for (const kernel::Oid type : declared) {
    const std::string& name = oracle_.typeName(type);
    if (name == "any") {
      for (int64_t count = values_.between(1, 3); count > 0; --count)
        names.emplace_back(values_.pick(Values::types()));
    } else {
      names.push_back(name == "anyenum"         ? "mood"
                      : name == "anyarray"      ? "_" + element
                      : name.starts_with("any") ? element
                                                : name);
    }
  }
  return names;
}

SampleCall CallMaker::call(const ir::Function& line, const kernel::Collation& collation) {
  SampleCall call{&line};
  for (const std::string& name : typeNames(line)) call.arguments.push_back(oracle_.type(name, collation));
  call.result = call.arguments.back();
  call.arguments.pop_back();
  for (const Type& type : call.arguments) {
    if (type.family != kernel::Family::Jsonb && type.collation.oid != 0) call.collation = collation;
  }
  call.sql = sqlOf(call);
  return call;
}

Row CallMaker::row(const SampleCall& call) {
  Row row;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const std::string role = roleOf(call, i);
    if (!call.line->strict && values_.oneIn(5)) {
      row.emplace_back();
    } else if (i > 0 && role.empty() && call.arguments[i].oid == call.arguments[0].oid && values_.oneIn(8)) {
      row.push_back(row.front());
    } else {
      row.push_back(value(role, call.arguments[i]));
    }
  }
  return row;
}

std::string CallMaker::literal(const std::string& role, const Type& type) {
  if (role.empty()) return values_.literal(type.baseName);
  if (role == "one") return "1";
  if (role == "unit") return values_.unit();
  if (role == "zone") return values_.zoneName();
  if (role == "pattern") return values_.likePattern();
  if (role == "escape") return values_.oneOf({"", "\\", "a", "%", "é", "ab"});
  if (role == "key") return type.element ? values_.literal("_key") : values_.jsonKey();
  if (role == "small") return std::to_string(values_.between(-2, values_.oneIn(4) ? 32 : 8));
  // Larger widths that the server does not refuse take it too long.
  if (role == "width") return std::to_string(values_.oneIn(20) ? INT32_MIN : values_.between(-2, 40));
  if (role == "precision and scale") {
    const int64_t precision = values_.between(1, values_.oneIn(4) ? 1000 : 24);
    return std::to_string((precision << 16 | (values_.between(-4, 24) & 0x7FF)) + 4);
  }
  return values_.misspelt(role.substr(role.rfind(' ') + 1));
}

Value CallMaker::value(const std::string& role, const Type& type) {
  std::vector<Value>& stock = stocks_[role + "/" + type.baseName];
  if (stock.empty()) {
    std::vector<std::string> literals(300);
    std::generate(literals.begin(), literals.end(), [&] { return literal(role, type); });
    stock = oracle_.read(type, literals);
  }
  Value value = std::move(stock.back());
  stock.pop_back();
  return value;
}

}  // namespace domino::testing
