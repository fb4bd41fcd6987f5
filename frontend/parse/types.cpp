// Names of types.
#include <cstdlib>
#include <utility>

#include "frontend/parse/builder.h"
#include "frontend/parse/spelling.h"

namespace domino::frontend {
namespace {

std::vector<std::string> modifiersOf(const Tree& tree, Sql::ModifiersContext* list) {
  std::vector<std::string> all;
  if (list != nullptr) {
    for (Sql::ConstantContext* each : list->constant()) all.push_back(tree.constant(each));
  }
  return all;
}

std::string floatName(const std::vector<std::string>& modifiers, Span span) {
  if (modifiers.empty()) return "float8";
  const long bits = modifiers.size() == 1 ? std::strtol(modifiers[0].c_str(), nullptr, 10) : 0;
  if (bits < 1 || bits > 53) {
    throw Refusal(Diagnostic{.message = bits < 1 ? "precision for type float must be at least 1 bit"
                                                 : "precision for type float must be less than 54 bits",
                             .span = span,
                             .sqlState = "22023"});
  }
  return bits <= 24 ? "float4" : "float8";
}

std::string catalogName(const Token& word, const Sql::KeywordTypeContext& type) {
  if (word.isAny({"int", "integer"})) return "int4";
  if (word.is("smallint")) return "int2";
  if (word.is("bigint")) return "int8";
  if (word.is("real")) return "float4";
  if (word.is("double")) return "float8";
  if (word.is("boolean")) return "bool";
  if (word.isAny({"decimal", "dec", "numeric"})) return "numeric";
  if (word.is("bit")) return type.varying != nullptr ? "varbit" : "bit";
  if (word.isAny({"timestamp", "time"})) return lowerCase(word.text) + (type.zoned != nullptr ? "tz" : "");
  return word.is("varchar") || type.varying != nullptr ? "varchar" : "bpchar";
}

int32_t intervalMask(const Tree& tree, Sql::IntervalFieldsContext* range) {
  using namespace ast::interval_field;
  constexpr std::pair<std::string_view, int32_t> kFields[] = {
      {"year", Year}, {"month", Month}, {"day", Day}, {"hour", Hour}, {"minute", Minute}, {"second", Second}};
  const auto ends = range->intervalField();
  int32_t mask = 0;
  for (const auto& [keyword, bit] : kFields) {
    if (mask != 0 || tree.first(ends.front()).is(keyword)) mask |= bit;
    if (tree.first(ends.back()).is(keyword)) break;
  }
  const bool spansMonths = (mask & (Year | Month)) != 0 && (mask & ~(Year | Month)) != 0;
  if (spansMonths || (ends.size() == 2 && (mask & (mask - 1)) == 0)) {
    refuseSyntax(tree.span(range), "invalid fields for an interval",
                 "a range is YEAR TO MONTH, or goes from DAY, HOUR or MINUTE to a smaller field");
  }
  return mask;
}

}  // namespace

ast::TypeName buildKeywordType(const Tree& tree, Sql::KeywordTypeContext* type, bool inLiteral) {
  const Span span = tree.span(type);
  ast::TypeName made{
      .name = {"pg_catalog", "", span}, .modifiers = modifiersOf(tree, type->modifiers()), .span = span};
  std::string& name = made.name.name;
  name = tree.first(type).is("float") ? floatName(std::exchange(made.modifiers, {}), span)
                                      : catalogName(tree.first(type), *type);
  if (!inLiteral && made.modifiers.empty() && (name == "bpchar" || name == "bit")) made.modifiers = {"1"};
  return made;
}

ast::TypeName buildIntervalType(const Tree& tree, Span span, Sql::PrecisionContext* precision,
                                Sql::IntervalFieldsContext* fields) {
  ast::TypeName made{.name = {"pg_catalog", "interval", span}, .span = span};
  if (fields != nullptr) precision = fields->intervalField().back()->precision();
  if (fields != nullptr || precision != nullptr) {
    made.modifiers.push_back(
        std::to_string(fields != nullptr ? intervalMask(tree, fields) : ast::interval_field::All));
  }
  if (precision != nullptr) made.modifiers.push_back(numberOf(tree.token(precision->Integer()->getSymbol())));
  return made;
}

ast::TypeName buildType(const Tree& tree, Sql::TypeNameContext* type) {
  ast::TypeName made;
  if (auto* keywords = type->keywordType()) {
    made = buildKeywordType(tree, keywords, false);
  } else if (type->interval != nullptr) {
    made = buildIntervalType(tree, tree.span(type), type->precision(), type->intervalFields());
  } else {
    made = {.name = tree.qualifiedName(type->callName()), .modifiers = modifiersOf(tree, type->modifiers())};
  }
  made.array = type->array != nullptr;
  made.span = tree.span(type);
  return made;
}

}  // namespace domino::frontend
