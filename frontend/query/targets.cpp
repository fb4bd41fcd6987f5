#include <charconv>

#include "frontend/query/block.h"

namespace domino::frontend::query {
namespace {

/// PostgreSQL's limit.
constexpr size_t kMaxTargets = 1664;

struct Guess {
  std::string name = "?column?";
  bool firm = false;  ///< A cast or a CASE around it does not replace it.
};

Guess guessName(const Context& context, const ast::Expr& expression) {
  const auto inner = [&](const ast::ExprPtr& part) { return part ? guessName(context, *part) : Guess{}; };
  const auto firm = [](std::string name) { return Guess{std::move(name), true}; };
  const auto innerOr = [&](const ast::ExprPtr& part, const std::string& fallback) {
    const Guess guess = inner(part);
    return guess.firm ? guess : Guess{fallback};
  };
  const auto special = [&](const ast::SpecialCall& call) {
    constexpr const char* kNames[] = {"coalesce", "nullif", "greatest", "least", "grouping"};
    return firm(kNames[static_cast<size_t>(call.kind)]);
  };
  const auto subquery = [&](const ast::Subquery& query) {
    if (query.kind == ast::Subquery::Kind::Scalar) return firm(context.subqueryNames.at(&expression));
    if (query.kind == ast::Subquery::Kind::Array) return firm("array");
    return query.kind == ast::Subquery::Kind::Exists ? firm("exists") : Guess{};
  };
  return std::visit(
      ir::Overloaded{[&](const ast::ColumnRef& column) { return firm(column.names.back()); },
                     [&](const ast::FieldSelect& select) { return firm(select.field); },
                     [&](const ast::Subscript& subscript) { return inner(subscript.input); },
                     [&](const ast::Collate& collate) { return inner(collate.input); },
                     [&](const ast::FunctionCall& call) { return firm(call.name.name); },
                     [&](const ast::SessionValue& value) { return firm(value.keyword); },
                     [&](const ast::Cast& cast) { return innerOr(cast.input, cast.type.name.name); },
                     [&](const ast::Case& choice) { return innerOr(choice.otherwise, "case"); },
                     [&](const ast::Array&) { return firm("array"); },
                     [&](const ast::Row&) { return firm("row"); }, special, subquery,
                     [](const auto&) { return Guess{}; }},
      expression.node);
}

std::optional<size_t> targetByName(const Block& block, const std::string& name, Span span, Clause clause) {
  // GROUP BY alone takes a column of FROM before one of the select list.
  if (clause.name == "GROUP BY" && block.names.findHere(name, span)) return std::nullopt;
  std::optional<size_t> found;
  for (size_t i = 0; i < block.outputs; ++i) {
    if (block.targets[i].name != name) continue;
    if (!found) found = i;
    if (!ir::equal(*block.targets[*found].value, *block.targets[i].value)) {
      fail(state::AmbiguousColumn, span, fmt::format("{} \"{}\" is ambiguous", clause.name, name));
    }
  }
  return found;
}

size_t targetByPosition(const Block& block, const ast::Literal& literal, Span span, Clause clause) {
  int32_t position = 0;
  const std::string& text = literal.text;
  if (literal.kind != ast::Literal::Kind::Integer ||
      std::from_chars(text.data(), text.data() + text.size(), position).ec != std::errc()) {
    fail(state::Syntax, span, fmt::format("non-integer constant in {}", clause.name));
  }
  if (position < 1 || static_cast<size_t>(position) > block.outputs) {
    fail(state::InvalidColumnReference, span,
         fmt::format("{} position {} is not in select list", clause.name, position));
  }
  return position - 1;
}

void addTarget(Block& block, Target target) {
  if (block.targets.size() == kMaxTargets) {
    fail(state::TooManyColumns, target.span,
         fmt::format("target lists can have at most {} entries", kMaxTargets));
  }
  block.targets.push_back(std::move(target));
}

size_t targetByValue(Block& block, const ast::Expr& item, Clause clause) {
  const ExprPtr value = block.bind(item, clause);
  for (size_t i = 0; i < block.targets.size(); ++i) {
    if (ir::equal(*block.targets[i].value, *value)) return i;
  }
  addTarget(block, {{}, value, item.span});
  return block.targets.size() - 1;
}

}  // namespace

std::string defaultName(const Context& context, const ast::Expr& expression) {
  return guessName(context, expression).name;
}

void bindSelectList(Block& block, const std::vector<ast::SelectItem>& items) {
  for (const ast::SelectItem& item : items) {
    for (Target& target : block.bindExpanding(*item.value, kSelectList)) {
      if (target.name.empty())
        target.name = item.alias ? item.alias->text : defaultName(block.context, *item.value);
      addTarget(block, std::move(target));
    }
  }
  block.outputs = block.targets.size();
}

size_t findTarget(Block& block, const ast::Expr& item, Clause clause) {
  std::optional<size_t> found;
  if (const auto* column = std::get_if<ast::ColumnRef>(&item.node);
      column && !column->star && column->names.size() == 1) {
    found = targetByName(block, column->names.front(), item.span, clause);
  } else if (const auto* literal = std::get_if<ast::Literal>(&item.node)) {
    found = targetByPosition(block, *literal, item.span, clause);
  }
  if (!found) found = targetByValue(block, item, clause);
  ExprPtr& value = block.targets[*found].value;
  value = block.context.expressions.resolveUnknown(value);
  return *found;
}

}  // namespace domino::frontend::query
