#include "frontend/expression/types/type_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace domino::frontend::expression {
namespace {

using Numbers = std::vector<int32_t>;

constexpr int32_t kHeader = 4;  ///< What the modifiers of strings and numeric are offset by.
constexpr int32_t kLongestString = 10485760;
constexpr int32_t kFinestTime = 6;

int32_t toNumber(Context& context, const std::string& text) {
  int32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::result_out_of_range) {
    context.refuse("22003", fmt::format("value \"{}\" is out of range for type integer", text));
  }
  if (error != std::errc() || end != text.data() + text.size()) {
    context.refuse("22P02", fmt::format("invalid input syntax for type integer: \"{}\"", text));
  }
  return number;
}

int32_t onlyNumber(Context& context, const Numbers& numbers) {
  if (numbers.size() != 1) context.refuse("22023", "invalid type modifier");
  return numbers.front();
}

int32_t length(Context& context, const Numbers& numbers, std::string_view type, int32_t most) {
  const int32_t length = onlyNumber(context, numbers);
  if (length < 1) context.refuse("22023", fmt::format("length for type {} must be at least 1", type));
  if (length > most) context.refuse("22023", fmt::format("length for type {} cannot exceed {}", type, most));
  return length;
}

int32_t numericModifier(Context& context, const Numbers& numbers) {
  constexpr int32_t kMost = 1000;
  if (numbers.size() > 2) context.refuse("22023", "invalid NUMERIC type modifier");
  const int32_t precision = numbers[0];
  const int32_t scale = numbers.size() > 1 ? numbers[1] : 0;
  if (precision < 1 || precision > kMost) {
    context.refuse("22023", fmt::format("NUMERIC precision {} must be between 1 and {}", precision, kMost));
  }
  if (scale < -kMost || scale > kMost) {
    context.refuse("22023", fmt::format("NUMERIC scale {} must be between {} and {}", scale, -kMost, kMost));
  }
  return (precision << 16 | (scale & 0x7FF)) + kHeader;
}

int32_t precision(Context& context, int32_t digits, std::string_view type, std::string_view suffix = "") {
  if (digits < 0) {
    context.refuse("22023", fmt::format("{}({}){} precision must not be negative", type, digits, suffix));
  }
  return std::min(digits, kFinestTime);
}

int32_t intervalModifier(Context& context, const Numbers& numbers) {
  using namespace ast::interval_field;
  constexpr int32_t kFullPrecision = 0xFFFF;
  constexpr int32_t kMasks[] = {All,
                                Year,
                                Month,
                                Day,
                                Hour,
                                Minute,
                                Second,
                                Year | Month,
                                Day | Hour,
                                Hour | Minute,
                                Minute | Second,
                                Day | Hour | Minute,
                                Hour | Minute | Second,
                                Day | Hour | Minute | Second};
  if (numbers.size() > 2 || std::ranges::count(kMasks, numbers[0]) == 0) {
    context.refuse("22023", "invalid INTERVAL type modifier");
  }
  if (numbers.size() == 2) return numbers[0] << 16 | precision(context, numbers[1], "INTERVAL");
  return numbers[0] == All ? -1 : numbers[0] << 16 | kFullPrecision;
}

int32_t builtinModifier(Context& context, Oid type, const Numbers& numbers) {
  constexpr std::string_view kZoned = " WITH TIME ZONE";
  switch (type) {
    case oid::Bpchar:
    case oid::Varchar:
      return length(context, numbers, type == oid::Bpchar ? "char" : "varchar", kLongestString) + kHeader;
    case ir::type_oid::Bit:
    case ir::type_oid::Varbit:
      return length(context, numbers, type == ir::type_oid::Bit ? "bit" : "varbit", kLongestString * 8);
    case oid::Numeric:
      return numericModifier(context, numbers);
    case oid::Interval:
      return intervalModifier(context, numbers);
    case oid::Time:
    case oid::Timetz:
      return precision(context, onlyNumber(context, numbers), "TIME", type == oid::Timetz ? kZoned : "");
    default:
      return precision(context, onlyNumber(context, numbers), "TIMESTAMP",
                       type == oid::Timestamptz ? kZoned : "");
  }
}

int32_t readModifier(Context& context, Oid type, const std::vector<std::string>& modifiers) {
  if (const Oid element = context.catalog.typeInfo(type).element) type = element;
  if (type < ir::kFirstUserOid) {
    Numbers numbers;
    for (const std::string& modifier : modifiers) numbers.push_back(toNumber(context, modifier));
    return builtinModifier(context, type, numbers);
  }
  try {
    return context.catalog.readModifier(type, modifiers);
  } catch (const ir::InvalidValue& error) {
    context.refuse(error.sqlState, error.what());
  }
}

}  // namespace

ir::Type bindType(Context& context, const ast::TypeName& name) {
  const At at(context, name.span);
  const std::string spelled = written(name.name) + (name.array ? "[]" : "");
  Oid type = context.catalog.findType(name.name.schema, name.name.name);
  if (type && name.array) type = context.catalog.typeInfo(type).array;
  if (!type) context.refuse("42704", fmt::format("type \"{}\" does not exist", spelled));
  if (name.modifiers.empty()) return context.catalog.type(type);
  if (!context.catalog.typeInfo(type).takesModifier) {
    context.refuse("42601", fmt::format("type modifier is not allowed for type \"{}\"", spelled));
  }
  return context.catalog.type(type, readModifier(context, type, name.modifiers));
}

}  // namespace domino::frontend::expression
