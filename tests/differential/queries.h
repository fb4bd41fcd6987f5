// Random queries that have one right answer, whatever the order of the rows.
#pragma once

#include <utility>

#include "tests/differential/expressions.h"

namespace domino::testing {

struct Table {
  std::string name;
  Columns columns;
  bool hasKey = false;  ///< On its first column.
};

/// Its columns are named c1, c2 and so on.
struct Query {
  std::string sql;
  Columns columns;
  bool aggregates = false;
  std::vector<std::string> distributionKeys;  ///< Some columns that DISTRIBUTED BY may name.
};

/// A FROM clause, and the columns that it brings.
struct From {
  std::string sql;
  Columns columns;
  std::vector<std::string> conditions;  ///< Those of its joins that are left to WHERE.
};

class Queries {
 public:
  Queries(Random& random, const std::optional<Season>& season)
      : random_(random), expressions_(random, season) {}

  /// The tables that later queries may read.
  std::vector<Table> tables;
  /// Those that extended queries may read without STREAMING. They never change, so history does not show.
  std::vector<Table> dimensions;

  /// Makes the views and functions that the queries since the last call use.
  std::string takeDefinitions() { return std::exchange(definitions_, {}); }

  Query standard();
  Query extended(int depth);
  /// A filter, and then a projection or a rollup.
  Query over(const From& from, bool mayAggregate);
  From mention(const Table& table, const std::string& prefix);

 private:
  std::string alias() { return "r" + std::to_string(++aliases_); }
  Query select(const Columns& values, const std::string& rest, const std::string& modifier = "") const;
  From nest(const Query& query, const std::string& name = "");
  Columns someValues(const Columns& scope);
  Columns someColumns(const Columns& scope, int most);
  Query rollUp(const From& from, const std::string& where, bool isExtended);

  // Those of the extended dialect. `outer` is what a subquery may refer to.
  From input(int depth);
  From joins(int depth);
  void joinElements(From& from);
  void joinDimension(From& from);
  void joinInWhere(From& from, const From& right, bool isLast);
  void joinOn(From& from, const From& right, const std::string& kind);
  std::string where(const From& from, const Columns& outer, int depth);
  std::string subqueryTest(const Columns& outer, int depth);
  Column scalarSubquery(const Columns& outer, int depth);
  Query setOperation(int depth);
  Query window(const From& from, const std::string& where);
  Query filterByRank(const From& from, const std::string& where);
  From view(int depth);
  Column scalarFunction(const Columns& outer);
  From setFunction(const Columns& outer);
  From setReturning(const Columns& outer);
  Query recursion(int depth);
  Query overOrdered(const From& from, const std::string& where);
  Query numbering(const From& from, const std::string& where);
  Query wholeRows();
  Query guardedKey();
  bool isMeasure(const Column& value) const;
  std::string totalOrder(const Columns& columns);

  Random& random_;
  Expressions expressions_;
  int aliases_ = 0;
  std::string definitions_;
  std::vector<std::string> measures_;  ///< Columns of nested queries that may come from an aggregate.
};

}  // namespace domino::testing
