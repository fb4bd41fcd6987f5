// A database with the sink's schemas, and ways to get types and encoded rows from SQL.
#pragma once

#include <gtest/gtest.h>

#include "runtime/sink/transport.h"
#include "tests/support/cluster.h"

namespace domino::sink {

class ServerTest : public ::testing::Test {
 protected:
  ServerTest() {
    service_.execute(R"(
        SET search_path = pg_catalog, pg_temp;
        DO 'BEGIN CREATE ROLE alice; EXCEPTION WHEN duplicate_object THEN END';
        CREATE SCHEMA domino_queries;
        CREATE SCHEMA domino_private;
        GRANT USAGE ON SCHEMA domino_queries TO PUBLIC;
        GRANT ALL ON SCHEMA public TO alice)");
  }

  std::string ask(const std::string& sql) { return user_.execute(sql).text(0, 0); }

  kernel::Type typeOf(const std::string& name) {
    const pg::Result found = service_.query(R"(
        SELECT t.oid, b.oid, format_type(b.oid, -1), CASE b.typcategory WHEN 'A' THEN b.typelem END,
               b.typsend = 0 OR EXISTS (SELECT FROM pg_type e WHERE e.oid = b.typelem AND e.typsend = 0)
        FROM pg_type t, pg_type b WHERE t.oid = $1::regtype AND b.oid = coalesce(nullif(t.typbasetype, 0), t.oid))",
                                            {name});
    kernel::Type type;
    type.oid = static_cast<kernel::Oid>(found.integer(0, 0));
    type.base = static_cast<kernel::Oid>(found.integer(0, 1));
    type.baseName = found.text(0, 2);
    if (!found.isNull(0, 3)) type.element = std::make_shared<kernel::Type>(typeOf(found.text(0, 3)));
    type.textual = found.boolean(0, 4);
    return type;
  }

  /// Each value of the query's rows, encoded.
  std::vector<std::vector<std::string>> valuesOf(const std::string& query, Types types) {
    std::string names;
    std::string columns;
    for (size_t i = 0; i < types.size(); ++i) {
      names += (i == 0 ? "" : ", ") + fieldName(i);
      columns += (i == 0 ? "" : ", ") + fieldName(i) + (types[i].textual ? "::text" : "");
    }
    const std::string alias = types.empty() ? "q" : "q (" + names + ")";
    const pg::Result result =
        user_.query("SELECT " + columns + " FROM (" + query + ") " + alias, {}, pg::Format::Binary);
    std::vector<std::vector<std::string>> rows(result.rows());
    for (int row = 0; row < result.rows(); ++row) {
      for (int i = 0; i < result.columns(); ++i) {
        const auto wire = result.isNull(row, i) ? std::nullopt : std::optional(result.view(row, i));
        decodeValue(rows[row].emplace_back(), types[i].rep(), wire);
      }
    }
    return rows;
  }

  kernel::Oid oidOf(const std::string& table) {
    return static_cast<kernel::Oid>(std::stoul(ask("SELECT '" + table + "'::regclass::oid")));
  }
  std::string objectsLeft() {
    return ask(R"(SELECT count(*) FROM pg_depend
                  WHERE refobjid IN ('domino_queries'::regnamespace, 'domino_private'::regnamespace))");
  }

  testing::Database database_;
  pg::Connection user_ = database_.connect();
  pg::Connection service_ = database_.connect();
};

}  // namespace domino::sink
