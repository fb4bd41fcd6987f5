#include "runtime/postgres/definitions.h"

#include "ir/lower.h"
#include "runtime/system/retry.h"

namespace domino::pg {
namespace {

/// Under these, the text of a constant reads back as the same value whatever the reader's settings are.
constexpr std::string_view kBegin =
    "SAVEPOINT domino_definition; SET LOCAL search_path = pg_catalog, pg_temp;"
    " SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 1;"
    " SET LOCAL quote_all_identifiers = off; SET LOCAL standard_conforming_strings = on";

/// IS DISTINCT FROM, NULLIF, CASE and USING are printed without their operator, which must be found again.
constexpr std::string_view kSchemasOfEquality = R"(
    SELECT DISTINCT nspname
    FROM pg_depend JOIN pg_operator o ON (o.tableoid, o.oid) = (refclassid, refobjid) JOIN pg_namespace n ON n.oid = oprnamespace
    WHERE oprname = '=' AND (classid, objid) IN (
      SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = $1::oid UNION ALL SELECT 'pg_proc'::regclass, $1::oid)
    ORDER BY 1)";

/// Each row of the catalog has the number of the transaction that wrote it.
constexpr std::string_view kVersions = R"(
    SELECT object, (SELECT sum(xmin::text::bigint) FROM (
      SELECT xmin FROM pg_attribute WHERE attrelid = object UNION ALL SELECT xmin FROM pg_rewrite WHERE ev_class = object
      UNION ALL SELECT xmin FROM pg_proc WHERE oid = object) writers) FROM )";

/// The server prints some definitions as a text that means something else. This gives why, and the way round.
constexpr std::string_view kMisprints = R"(
    SELECT format('view %s, which has the whole row of a USING alias', ev_class::regclass), 'name the columns'
    FROM pg_rewrite WHERE ev_class = $1 AND ev_action::text ~ ':row_typeid 2249 :row_format . :colnames [(]"(?!f1")'
    UNION ALL
    SELECT format('function %s, which has an OUT parameter before another kind', oid::regprocedure), 'put the OUT parameters last'
    FROM pg_proc WHERE oid = $1 AND array_to_string(proargmodes, '') ~ 'o.*[ibv]'
    UNION ALL
    SELECT format('function %s, which has the name of a table that it reads', oid::regprocedure), 'give the table an alias'
    FROM pg_proc, unnest(proargnames) parameter
    WHERE oid = $1 AND strpos(replace(prosqlbody::text, '\', ''), ':aliasname ' || proname || ' ') > 0
      AND parameter <> '' AND strpos(pg_get_function_sqlbody(oid), format('%I.%I', proname, parameter)) > 0)";

/// As current_schemas(true), but whatever the session's role may use.
constexpr std::string_view kSchemasOfPath = R"(
    SELECT 'pg_catalog' AS name, 0 AS place WHERE $1 !~ '\mpg_catalog\M'
    UNION ALL SELECT (parse_ident(part[1]))[1], place
    FROM regexp_matches($1, '(?:"[^"]*"|[^, ])+', 'g') WITH ORDINALITY parts(part, place) WHERE part[1] <> '""' ORDER BY place)";

/// Runs the requests under our own settings, and gives the last one's result.
Result readAside(Connection& connection, const std::vector<Connection::Request>& requests) {
  connection.execute(std::string(kBegin));
  Result result = connection.pipeline(requests).back();
  connection.execute("ROLLBACK TO domino_definition; RELEASE domino_definition");
  return result;
}

Result requireFound(Result result) {
  if (result.rows() == 0 || result.isNull(0, 0)) throw TryAgain("a view or a function that is being dropped");
  return result;
}

Connection::Request setPath(const std::string& path) {
  return {"SELECT set_config('search_path', $1, true)", {path}};
}

std::vector<std::string> firstColumn(const Result& result) {
  std::vector<std::string> values;
  for (int row = 0; row < result.rows(); ++row) values.push_back(result.text(row, 0));
  return values;
}

/// `printer` is the function that gives the object's text.
ir::Definition deparse(Connection& connection, ir::Oid object, const std::string& printer) {
  if (const Result flaws = readAside(connection, {{std::string(kMisprints), {object}}}); flaws.rows() > 0)
    throw ir::Unsupported("a stream cannot use " + flaws.text(0, 0), flaws.text(0, 1));
  std::vector<std::string> schemas =
      firstColumn(readAside(connection, {{std::string(kSchemasOfEquality), {object}}}));
  schemas.insert(schemas.begin(), "pg_catalog");
  std::string path;
  for (const std::string& schema : schemas) path += quoteIdentifier(schema) + ", ";
  const Result text = requireFound(readAside(
      connection,
      {setPath(path + "pg_temp"), {"SELECT pg_catalog." + printer + "($1::pg_catalog.oid)", {object}}}));
  return {.sql = text.text(0, 0), .searchPath = std::move(schemas)};
}

Versions versionsIn(const Result& result) {
  Versions versions;
  for (int row = 0; row < result.rows(); ++row)
    versions[static_cast<ir::Oid>(result.integer(row, 0))] = result.text(row, 1);
  return versions;
}

}  // namespace

ir::Definition readView(Connection& connection, ir::Oid view) {
  ir::Definition definition = deparse(connection, view, "pg_get_viewdef");
  definition.sql.erase(definition.sql.rfind(';'));
  definition.isBarrier =
      readAside(
          connection,
          {{"SELECT FROM pg_class, pg_options_to_table(reloptions)"
            " WHERE oid = $1 AND CASE option_name WHEN 'security_barrier' THEN option_value::boolean END",
            {view}}})
          .rows() > 0;
  return definition;
}

ir::Definition readFunction(Connection& connection, ir::Oid function, const std::string& role,
                            const std::string& callersPath) {
  const Result facts = requireFound(readAside(connection, {{R"(
      SELECT prosrc, prosqlbody IS NULL, prosecdef, cardinality(proconfig) > num_nonnulls(own), own,
        replace(coalesce(own, $3), '"$user"', CASE WHEN prosecdef THEN proowner::regrole::text
                                                   ELSE quote_ident(caller) END),
        prosecdef AND own IS NULL AND caller <> pg_get_userbyid(proowner)
          AND EXISTS (SELECT FROM pg_namespace WHERE nspname IN (caller, pg_get_userbyid(proowner))), oid::regprocedure
      FROM coalesce(nullif($2, ''), current_user) caller, pg_proc LEFT JOIN LATERAL (SELECT option_value FROM pg_options_to_table(proconfig) WHERE option_name = 'search_path') s(own) ON true
      WHERE oid = $1)",
                                                            {function, role, callersPath}}}));
  ir::Definition definition{.sql = facts.text(0, 0), .isText = facts.boolean(0, 1)};
  if (definition.isText) {
    // The caller's path is known only as the schemas that it came to for the caller.
    if (facts.boolean(0, 6)) {
      throw ir::Unsupported("a stream cannot tell what $user stands for in function " + facts.text(0, 7),
                            "give the function a SET search_path");
    }
    definition.searchPath =
        firstColumn(readAside(connection, {{std::string(kSchemasOfPath), {facts.view(0, 5)}}}));
  } else {
    definition = deparse(connection, function, "pg_get_function_sqlbody");
  }
  definition.runsAsOwner = facts.boolean(0, 2);
  definition.changesSettings = facts.boolean(0, 3);
  if (!facts.isNull(0, 4)) definition.ownPath = facts.text(0, 5);
  definition.defaults = firstColumn(
      readAside(connection, {{"SELECT value FROM pg_proc,"
                              " generate_series(1, greatest(pronargs, cardinality(proallargtypes))) place,"
                              " pg_get_function_arg_default(oid, place) value"
                              " WHERE oid = $1 AND value IS NOT NULL ORDER BY place",
                              {function}}}));
  return definition;
}

Versions readVersions(Connection& connection, const std::vector<ir::Oid>& objects) {
  return versionsIn(
      readAside(connection, {{std::string(kVersions) + "unnest($1::oid[]) object", {arrayOf(objects)}}}));
}

Versions readVersionsOfRelations(Connection& connection, const std::string& name) {
  return versionsIn(readAside(
      connection,
      {{std::string(kVersions) + "(SELECT oid FROM pg_class WHERE relname = $1) named(object)", {name}}}));
}

}  // namespace domino::pg
