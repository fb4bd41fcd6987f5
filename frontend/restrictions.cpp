#include "frontend/restrictions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace domino::frontend {
namespace {

struct Breach {
  Span span;
  std::string message;
  std::string wayOut;
};
using Breaches = std::vector<Breach>;

Breaches atEach(const std::vector<Span>& places, const char* message, const char* wayOut) {
  Breaches breaches;
  for (const Span& place : places) breaches.push_back({place, message, wayOut});
  return breaches;
}

/// Follows columns back through their definitions, as far as those that pass `wanted`.
ir::ColumnSet trace(const Outline& query, ir::ColumnSet pending,
                    const std::function<bool(ir::ColumnId)>& wanted) {
  ir::ColumnSet found;
  while (!pending.empty()) {
    // A column is defined by earlier ones, so taking the last meets none twice.
    const ir::ColumnId id = pending.extract(std::prev(pending.end())).value();
    if (wanted(id)) {
      found.insert(id);
    } else if (const auto definition = query.definitions.find(id); definition != query.definitions.end()) {
      pending.merge(ir::usedColumns(*definition->second));
    }
  }
  return found;
}

bool equatesSides(const Outline& query, const Outline::StreamJoin& join, const ir::Expression& condition) {
  const auto* call = std::get_if<ir::Call>(&condition.node);
  if (!call || !call->isEquality || call->arguments.size() != 2) return false;
  const auto joined = [&](ir::ColumnId id) { return id >= join.begin && id < join.end; };
  const ir::ColumnSet a = trace(query, ir::usedColumns(*call->arguments[0]), joined);
  const ir::ColumnSet b = trace(query, ir::usedColumns(*call->arguments[1]), joined);
  if (a.empty() || b.empty()) return false;
  const auto leftAndRight = [&](const ir::ColumnSet& left, const ir::ColumnSet& right) {
    return *left.rbegin() < join.middle && *right.begin() >= join.middle;
  };
  return leftAndRight(a, b) || leftAndRight(b, a);
}

bool hasEquality(const Outline& query, const Outline::StreamJoin& join) {
  for (const ir::ExprPtr& condition : query.conditions) {
    // A conjunct that is always false has taken the others with it, and no pair of rows is left to join.
    const auto* constant = std::get_if<ir::Constant>(&condition->node);
    if (constant && constant->wire != "\1") return true;
    for (const ir::ExprPtr& part : ir::conjuncts(condition)) {
      if (equatesSides(query, join, *part)) return true;
    }
  }
  return false;
}

/// Why the table's changes cannot be followed, if they cannot.
std::optional<std::pair<const char*, const char*>> unfitness(const ir::Table& table) {
  using Kind = ir::Table::Kind;
  const char* copy = "copy its rows into an ordinary table, and read that";
  if (table.schema == "pg_catalog" || table.schema == "information_schema")
    return {{"is a system catalog", copy}};
  if (table.isView()) {
    return {{table.kind == Kind::View ? "is a view" : "is a materialized view",
             "write the view's query as a subquery in FROM, or SET domino.dialect = extended"}};
  }
  if (table.kind != Kind::Ordinary && table.kind != Kind::Partitioned && table.kind != Kind::Foreign) {
    return {{"is not a table", "name an ordinary or a partitioned table"}};
  }
  if (table.persistence == ir::Table::Persistence::Temporary) return {{"is a temporary table", copy}};
  if (table.persistence == ir::Table::Persistence::Unlogged) {
    return {{table.kind == Kind::Partitioned ? "has an unlogged partition" : "is an unlogged table",
             "its changes are not in the WAL; use ALTER TABLE ... SET LOGGED"}};
  }
  if (table.hasInheritanceChildren) {
    return {{"has inheritance children", "use a partitioned table, or read each child by itself"}};
  }
  return std::nullopt;
}

Breaches noStreamingSource(const Outline& query) {
  if (!query.complete || query.streams() > 0) return {};
  return {{query.sources.empty() ? query.span : query.sources.front().span,
           "a stream needs at least one STREAMING table",
           "write STREAMING before each table whose changes the stream is to follow"}};
}

Breaches duplicateColumn(const Outline& query) {
  Breaches breaches;
  std::set<std::string> seen;
  for (const Outline::Column& column : query.output) {
    if (seen.insert(column.name.text).second) continue;
    breaches.push_back({column.name.span,
                        fmt::format("column \"{}\" specified more than once", column.name.text),
                        "rename one with AS, or list distinct column names after the stream's name"});
  }
  return breaches;
}

Breaches unsupportedSource(const Outline& query) {
  Breaches breaches;
  for (const Outline::Source& source : query.sources) {
    const auto reason = unfitness(*source.table);
    if (!reason) continue;
    breaches.push_back(
        {source.span, fmt::format("a stream cannot read \"{}\", which {}", source.table->name, reason->first),
         reason->second});
  }
  return breaches;
}

Breaches withClause(const Outline& query) {
  return atEach(query.withClauses, "a stream cannot use WITH", "write the query as a subquery in FROM");
}

Breaches aggregateSingleSource(const Outline& query) {
  std::vector<Span> places;
  for (const Outline::Grouping& grouping : query.groupings) {
    if (grouping.streams > 1) places.push_back(grouping.span);
  }
  return atEach(places, "an aggregate stream cannot read more than one STREAMING table",
                "join in one stream and aggregate in a second that reads it");
}

Breaches aggregateDistributionKey(const Outline& query) {
  Breaches breaches;
  for (const Outline::Column& column : query.distributedBy) {
    if (trace(query, {column.id}, [&](ir::ColumnId id) { return query.measures.contains(id); }).empty())
      continue;
    breaches.push_back(
        {column.name.span,
         fmt::format("an aggregate stream cannot be distributed by \"{}\", which is not in GROUP BY",
                     column.name.text),
         "distribute by columns of GROUP BY, or leave DISTRIBUTED BY out"});
  }
  return breaches;
}

Breaches aggregateGlobal(const Outline& query) {
  std::vector<Span> places;
  for (const Outline::Grouping& grouping : query.groupings) {
    if (grouping.global) places.push_back(grouping.span);
  }
  return atEach(places, "an aggregate stream cannot aggregate all its rows as one group",
                "GROUP BY a column and total the groups when you read the stream");
}

Breaches aggregateHaving(const Outline& query) {
  return atEach(query.havings, "an aggregate stream cannot use HAVING",
                "group in a subquery and filter outside it");
}

Breaches aggregateInExpression(const Outline& query) {
  return atEach(query.aggregatesInExpressions, "an aggregate cannot be part of a larger expression",
                "aggregate in a subquery and compute outside it");
}

Breaches aggregateIntermediate(const Outline& query) {
  Breaches breaches;
  for (const Outline::Source& source : query.sources) {
    if (source.mode == ir::Mode::Dimension || !source.table->isAggregateStream) continue;
    breaches.push_back(
        {source.span,
         fmt::format("cannot stream from \"{}\", which is an aggregate stream", source.table->name),
         "write its query here as a subquery in FROM"});
  }
  return breaches;
}

Breaches joinTwoStreams(const Outline& query) {
  size_t seen = 0;
  for (const Outline::Source& source : query.sources) {
    if (source.mode == ir::Mode::Dimension || ++seen < 3) continue;
    return {{source.span, "a stream cannot read more than two STREAMING tables",
             "join two in one stream and the next in a second that reads it"}};
  }
  return {};
}

Breaches joinInnerEqui(const Outline& query) {
  Breaches breaches;
  for (const Outline::StreamJoin& join : query.joins) {
    if (join.outer) {
      breaches.push_back(
          {join.span, "two STREAMING tables cannot be in an outer join",
           "use an inner join, or make the optional side a dimension by leaving out STREAMING"});
    } else if (query.complete && query.streams() == 2 && !hasEquality(query, join)) {
      breaches.push_back({join.span, "a join of two STREAMING tables needs an equality between them",
                          "add a condition such as a.key = b.key"});
    }
  }
  return breaches;
}

Breaches joinDimension(const Outline& query) {
  if (query.streams() < 2) return {};
  Breaches breaches;
  for (const Outline::Source& source : query.sources) {
    if (source.mode != ir::Mode::Dimension) continue;
    breaches.push_back({source.span,
                        fmt::format("a stream of two STREAMING tables cannot also read the dimension \"{}\"",
                                    source.table->name),
                        "join the dimension in a second stream that reads this one"});
  }
  return breaches;
}

Breaches distinct(const Outline& query) {
  return atEach(query.distincts, "a stream cannot use SELECT DISTINCT", "use GROUP BY");
}

Breaches setOperation(const Outline& query) {
  return atEach(query.setOperations, "a stream cannot use UNION, INTERSECT or EXCEPT",
                "make a stream of each side and combine them in a view");
}

Breaches window(const Outline& query) {
  return atEach(query.windows, "a stream cannot use window functions",
                "compute them in a view of the stream");
}

Breaches subquery(const Outline& query) {
  return atEach(query.subqueries, "a stream cannot use a subquery in an expression",
                "join to the subquery in FROM");
}

Breaches aggregateFunction(const Outline& query) {
  return atEach(
      query.otherAggregates, "a stream cannot use this aggregate",
      "use count, sum, avg, min, max or a variance, or array_agg, string_agg or jsonb_agg with ORDER BY");
}

Breaches setReturning(const Outline& query) {
  return atEach(query.setFunctions, "a stream cannot use this set-returning function here",
                "call unnest or jsonb_array_elements in FROM");
}

Breaches wholeRow(const Outline& query) {
  return atEach(query.wholeRows, "a stream cannot use a whole row as a value",
                "name the columns that you need");
}

Breaches orderBy(const Outline& query) {
  Breaches breaches = atEach(query.orders, "a stream cannot use ORDER BY", "sort when you read the stream");
  for (const Span& limit : query.limits) {
    breaches.push_back(
        {limit, "a stream cannot use LIMIT or OFFSET", "limit the rows when you read the stream"});
  }
  return breaches;
}

enum class InExtended { Refused, Allowed };

struct Rule {
  const char* name;
  Breaches (*check)(const Outline&);
  InExtended inExtended;
};

constexpr Rule kRules[] = {
    {"no-streaming-source", noStreamingSource, InExtended::Refused},
    {"duplicate-column", duplicateColumn, InExtended::Refused},
    {"unsupported-source", unsupportedSource, InExtended::Refused},
    {"with-clause", withClause, InExtended::Allowed},
    {"aggregate-single-source", aggregateSingleSource, InExtended::Allowed},
    {"aggregate-distribution-key", aggregateDistributionKey, InExtended::Refused},
    {"aggregate-global", aggregateGlobal, InExtended::Allowed},
    {"aggregate-having", aggregateHaving, InExtended::Allowed},
    {"aggregate-in-expression", aggregateInExpression, InExtended::Allowed},
    {"aggregate-intermediate", aggregateIntermediate, InExtended::Allowed},
    {"aggregate-function", aggregateFunction, InExtended::Allowed},
    {"join-two-streams", joinTwoStreams, InExtended::Allowed},
    {"join-inner-equi", joinInnerEqui, InExtended::Allowed},
    {"join-dimension", joinDimension, InExtended::Allowed},
    {"distinct", distinct, InExtended::Allowed},
    {"union", setOperation, InExtended::Allowed},
    {"window", window, InExtended::Allowed},
    {"subquery", subquery, InExtended::Allowed},
    {"set-returning", setReturning, InExtended::Allowed},
    {"whole-row", wholeRow, InExtended::Allowed},
    {"order-by", orderBy, InExtended::Allowed},
};

}  // namespace

size_t Outline::streams() const {
  return std::ranges::count_if(sources,
                               [](const Source& source) { return source.mode != ir::Mode::Dimension; });
}

std::vector<Diagnostic> brokenRules(const Outline& query, Dialect dialect) {
  std::multimap<size_t, Diagnostic> byPlace;
  for (const Rule& rule : kRules) {
    const bool lifted = rule.inExtended == InExtended::Allowed;
    if (lifted && dialect == Dialect::Extended) continue;
    // A query of a WITH clause is bound, and so outlined, once for each use.
    std::set<std::pair<size_t, std::string>> reported;
    for (Breach& breach : rule.check(query)) {
      if (!reported.emplace(breach.span.begin, breach.message).second) continue;
      if (lifted) breach.wayOut += ", or SET domino.dialect = extended";
      byPlace.emplace(breach.span.begin, Diagnostic{rule.name, breach.message, breach.span, breach.wayOut});
    }
  }
  std::vector<Diagnostic> diagnostics;
  for (auto& [place, diagnostic] : byPlace) diagnostics.push_back(std::move(diagnostic));
  return diagnostics;
}

}  // namespace domino::frontend
