// A function in SQL stands for its body, whatever it is declared to be. The tables that it reads are
// streamed.

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "frontend/parse/scanner.h"
#include "frontend/parse/spelling.h"
#include "frontend/query/block.h"
#include "frontend/query/expansion/expansion.h"
#include "frontend/query/keys.h"
#include "frontend/query/sets.h"

namespace domino::frontend::query {
namespace {

constexpr auto kAssignment = ir::CastInfo::Context::Assignment;
/// In operations. Each use of a parameter copies its argument, so nested calls would grow exponentially.
constexpr size_t kLargestArgument = 500;

/// The one query of a body, without the syntax around it.
std::string queryOf(const std::string& body, const std::string& label, Span span) {
  std::vector<Token> tokens = scanAll(body);
  tokens.pop_back();
  std::span all(tokens);
  if (all.size() > 2 && all[0].is("begin") && all[1].is("atomic")) all = all.subspan(2, all.size() - 3);
  while (!all.empty() && all.back().is(";")) all = all.first(all.size() - 1);
  if (all.empty() || !all.front().isAny({"select", "with", "values", "table", "(", "return"}) ||
      std::ranges::any_of(all, [](const Token& token) { return token.is(";"); })) {
    refuse(span, fmt::format("a stream cannot use {}, whose body is not one query", label),
           "write it as one SELECT");
  }
  const bool returns = all.front().is("return");
  const size_t begin = returns ? all.front().end() : all.front().offset;
  return (returns ? "SELECT" : "") + body.substr(begin, all.back().end() - begin);
}

/// For a body that could not be bound.
bool namesTable(ir::Catalog& catalog, const ir::Definition& definition) {
  const std::vector<Token> tokens = scanAll(definition.sql);
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (!tokens[i - 1].isAny({"from", "join", "update", "into"}) || !tokens[i].isName()) continue;
    const bool isQualified = tokens[i + 1].is(".") && tokens[i + 2].isName();
    for (const std::string& schema : isQualified ? std::vector{nameOf(tokens[i])} : definition.searchPath) {
      const ir::Table* table = catalog.findTable(schema, nameOf(tokens[isQualified ? i + 2 : i]));
      if (table && table->oid >= ir::kFirstUserOid) return true;
    }
  }
  return false;
}

size_t sizeOf(const ir::Expression& value);

size_t sizeOf(const ir::Relation& relation) {
  size_t size = 1;
  for (const RelationPtr& input : ir::children(relation)) size += sizeOf(*input);
  for (const ExprPtr& value : ir::expressions(relation)) size += sizeOf(*value);
  return size;
}

size_t sizeOf(const ir::Expression& value) {
  const auto* subquery = std::get_if<ir::Subquery>(&value.node);
  size_t size = subquery ? sizeOf(*subquery->query) : 1;
  for (const ExprPtr& child : ir::children(value)) size += sizeOf(*child);
  return size;
}

class Inlining {
 public:
  Inlining(Context& context, const ResolvedCall& call, Span span)
      : context_(context),
        call_(call),
        function_(*call.function),
        span_(span),
        label_(fmt::format("function {}()", function_.name)),
        definition_(context.catalog.definitionOf(function_, context.within.functionPath)) {}

  /// An immutable function that cannot be bound is taken at its word, unless that is plainly untrue.
  std::optional<Rows> tryBody() {
    if (function_.volatility != ir::FunctionInfo::Volatility::Immutable) return body();
    std::vector<Diagnostic>& obstacles = context_.expressions.obstacles();
    const auto before = std::tuple(context_.outline, context_.uses, context_.notices);
    const size_t obstaclesBefore = obstacles.size();
    const size_t volatileBefore = context_.expressions.volatileCalls();
    const auto isUntrue = [&] {
      return context_.outline.sources.size() > std::get<Outline>(before).sources.size() ||
             context_.expressions.volatileCalls() > volatileBefore ||
             namesTable(context_.catalog, definition_);
    };
    try {
      Rows rows = body();
      if (obstacles.size() == obstaclesBefore || isUntrue()) return rows;
    } catch (const Refusal&) {
      if (isUntrue()) throw;
    }
    std::tie(context_.outline, context_.uses, context_.notices) = before;
    obstacles.resize(obstaclesBefore);
    return std::nullopt;
  }

  /// Null unless the function is strict, and an argument may be NULL.
  ExprPtr hasArguments() const {
    std::vector<ExprPtr> tests;
    for (const ExprPtr& argument : function_.strict ? arguments_ : std::vector<ExprPtr>{}) {
      if (!std::holds_alternative<ir::Constant>(argument->node) || ir::isNullConstant(*argument))
        tests.push_back(ir::makeIsNotNull(argument));
    }
    return tests.empty() ? nullptr : ir::makeAnd(tests);
  }

 private:
  /// Its relation is a Project of the result and of what the rows are ordered by.
  Rows body() {
    if (definition_.changesSettings)
      refuse(span_, fmt::format("a stream cannot use {}, which changes a setting", label_),
             "remove its SET clause");
    ir::Definition query = definition_;
    if (query.isText && context_.settings.valueOr("standard_conforming_strings", "on") == "off")
      query.sql = withConformingStrings(query.sql);
    query.sql = queryOf(query.sql, label_, span_);
    context_.noteReading(0, function_.oid);
    Within within{
        .mode = context_.within.mode.value_or(ir::Mode::All),
        .rights = context_.within.rights,
        .functionPath = definition_.ownPath.empty() ? context_.within.functionPath : definition_.ownPath};
    within.rights.view = 0;
    within.rights.isInText = definition_.isText;
    if (definition_.runsAsOwner) {
      within.rights.actingView = 0;
      within.rights.actingFunction = function_.oid;
    }
    Rows rows;
    const auto bind = [&](const ast::Select& select) {
      Block parameters(context_, {});
      declareParameters(parameters);
      const size_t callsBefore = context_.expressions.usersCalls();
      rows = asResult(bindQuery(context_, select, parameters.inside()));
      // The server would compute them under the stream's own search_path.
      if (!definition_.ownPath.empty() && context_.expressions.usersCalls() > callsBefore) {
        refuse({}, "a stream cannot give its search_path to a function in another language",
               "remove its SET clause, or write the other function in SQL");
      }
    };
    if (const auto replaced = expand(context_, {function_.oid, label_, span_, within}, query, bind))
      replaceByCopy(*replaced);
    return rows;
  }

  /// A copy has neither defaults nor the owner's rights.
  void replaceByCopy(const std::string& body) {
    if (!call_.isByName || definition_.runsAsOwner || call_.arguments.size() < function_.arguments.size()) {
      context_.lacksReplacements = true;
      return;
    }
    context_.within.replacements[span_.begin] = {span_.end, "pg_temp." + ir::quoteAlways(function_.name)};
    if (std::ranges::count(context_.copies, function_.oid, &FunctionCopy::function) == 0)
      context_.copies.push_back({function_.oid, body, definition_.searchPath});
  }

  ExprPtr argumentFor(size_t position, Block& block) const {
    const auto given = std::ranges::find(call_.positions, position);
    if (given != call_.positions.end()) return call_.arguments[given - call_.positions.begin()];
    const size_t fromEnd = function_.arguments.size() - position;
    if (fromEnd > definition_.defaults.size())
      refuse({}, "the default of a parameter is unknown", "pass the argument");
    const ExprPtr value =
        block.bind(*parseExpression(*(definition_.defaults.end() - static_cast<ptrdiff_t>(fromEnd))),
                   {"DEFAULT expressions"});
    const ir::Oid type = function_.arguments[position];
    if (context_.catalog.typeInfo(type).kind == ir::TypeInfo::Kind::Pseudo)
      return context_.expressions.resolveUnknown(value);
    return context_.expressions.coerce(value, context_.catalog.type(type), kAssignment, "DEFAULT", {});
  }

  /// They lie around the body as an outer query's columns do, but no aggregate belongs to them.
  void declareParameters(Block& block) {
    for (size_t i = 0; i < function_.arguments.size(); ++i) arguments_.push_back(argumentFor(i, block));
    Range& all = block.names.ranges.emplace_back(Range{.name = function_.name});
    block.names.visible.push_back({&all});
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (sizeOf(*arguments_[i]) > kLargestArgument) {
        fail(state::TooComplex, {},
             fmt::format("an argument expands to more than {} operations", kLargestArgument),
             "compute it in a subquery in FROM");
      }
      // Neither a modifier nor an explicit collation reaches the body.
      const ir::Type& given = arguments_[i]->type;
      const ExprPtr value =
          retyped(arguments_[i],
                  given.typmod < 0 ? given : context_.catalog.type(given.oid, -1, given.collation.oid));
      all.columns.push_back({fmt::format("${}", i + 1), value});
      const std::string name = function_.argumentNames.empty() ? "" : function_.argumentNames[i];
      if (name.empty()) continue;
      all.columns.push_back({name, value});
      if (name == function_.name || context_.expressions.describeFields(value).empty()) continue;
      Range& composite =
          block.names.ranges.emplace_back(Range{.name = name, .columns = fieldColumns(context_, value)});
      block.names.visible.push_back({&composite, false});
    }
  }

  static ExprPtr retyped(const ExprPtr& value, const ir::Type& type) {
    const bool isSame = value->type.typmod == type.typmod && value->type.collation.oid == type.collation.oid;
    if (isSame || std::holds_alternative<ir::Constant>(value->node))
      return ir::makeExpression(type, value->node);
    return ir::makeExpression(type, ir::Relabel{value});
  }

  ExprPtr convert(const ExprPtr& value, const ir::Type& type) const {
    return retyped(context_.expressions.coerce(value, type, kAssignment, "RETURN", {}), type);
  }

  ExprPtr resultOf(std::vector<ExprPtr> values) const {
    const ir::Type& type = call_.result;
    const bool isRecord = function_.result == kernel::oid::Record;
    std::vector<kernel::Field> fields =
        isRecord ? namedOutputs(call_) : context_.expressions.describeFields(ir::nullConstant(type));
    const bool isWhole = values.size() == 1 &&
                         (values[0]->type.base == type.base || values[0]->type.base == kernel::oid::Record);
    if (!isRecord && values.size() == 1 && (fields.empty() || isWhole)) return convert(values.front(), type);
    if (fields.empty() || fields.size() != values.size())
      refuse({}, "its result has other columns than are declared",
             "declare them with OUT parameters, and select each");
    std::vector<std::string> names;
    for (size_t i = 0; i < fields.size(); ++i) {
      values[i] = convert(values[i], fields[i].type);
      names.push_back(fields[i].name);
    }
    return context_.expressions.makeRow(values, type.base, names);
  }

  Rows asResult(const Rows& rows) const {
    const auto* list = std::get_if<ir::Project>(&rows.relation->node);
    const auto valueOf = [&](ColumnId id) {
      return list ? std::ranges::find(list->columns, id, &ir::Assignment::column)->value
                  : context_.reference(id);
    };
    std::vector<ExprPtr> values;
    for (const Output& column : rows.columns) values.push_back(valueOf(column.id));
    Projection result(context_, list ? list->input : rows.relation);
    const ExprPtr value = resultOf(std::move(values));
    Rows converted{.columns = {{function_.name, result.add(value, function_.name), value}},
                   .order = rows.order};
    for (ir::SortKey& key : converted.order.keys) key.column = result.add(valueOf(key.column));
    converted.relation = result.alone();
    return converted;
  }

  Context& context_;
  const ResolvedCall& call_;
  const ir::FunctionInfo& function_;
  const Span span_;
  const std::string label_;
  const ir::Definition definition_;
  std::vector<ExprPtr> arguments_;  ///< One for each parameter.
};

/// A function that returns no set gives its first row.
ExprPtr firstValue(Context& context, const Rows& rows, Span span) {
  const Output& result = rows.columns.front();
  const ir::Relation& input = *std::get<ir::Project>(rows.relation->node).input;
  const auto* values = std::get_if<ir::Values>(&input.node);
  if (values && values->columns.empty() && values->rows.size() == 1) return result.written;
  const auto* groups = std::get_if<ir::Aggregate>(&input.node);
  const RelationPtr first =
      groups && groups->keys.empty()
          ? rows.relation
          : ir::makeRelation(ir::TopN{rows.relation, {}, usableKeys(context, rows.order, true, span), 0, 1});
  return ir::makeExpression(result.written->type,
                            ir::Subquery{ir::Subquery::Kind::Scalar, first, result.id, nullptr});
}

}  // namespace

ExprPtr inlineCall(Context& context, const ResolvedCall& call, Span span) {
  Inlining inlining(context, call, span);
  const std::optional<Rows> rows = inlining.tryBody();
  if (!rows) return nullptr;
  const ExprPtr value = firstValue(context, *rows, span);
  const ExprPtr guard = inlining.hasArguments();
  return guard ? ir::makeCase({{guard, value}}, ir::nullConstant(value->type)) : value;
}

std::optional<Rows> inlineSet(Context& context, const ResolvedCall& call, Span span) {
  if (!context.isExtended || !call.function->isSql) return std::nullopt;
  Inlining inlining(context, call, span);
  std::optional<Rows> rows = inlining.tryBody();
  if (const ExprPtr guard = rows ? inlining.hasArguments() : nullptr)
    rows->relation = ir::makeRelation(ir::Filter{rows->relation, guard});
  return rows;
}

}  // namespace domino::frontend::query
