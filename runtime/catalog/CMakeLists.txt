domino_library(catalog COLD RECURSE PUBLIC domino_postgres PRIVATE absl::strings nlohmann_json::nlohmann_json PkgConfig::XXHASH)

set(routines
  inspect nodes distribution objections rights facts dependencies generated publish follow poll guard ddl life progress
  statement_text definitions reshape replace alter_source recompute purge requests mark sync disconnect views ownership publications upgrade grants)
list(TRANSFORM routines REPLACE .+ sql/\\0.sql)
domino_embed(domino_catalog preludeSql sql/prelude.sql)
domino_embed(domino_catalog tablesSql sql/tables.sql)
domino_embed(domino_catalog migrationsSql sql/migrations.sql)
domino_embed(domino_catalog markSql sql/mark.sql)
domino_embed(domino_catalog routinesSql ${routines})
domino_embed(domino_catalog eventTriggersSql sql/event_triggers.sql)

# The same files in the order of their installation, for CREATE EXTENSION.
set(all sql/prelude.sql sql/tables.sql ${routines} sql/event_triggers.sql)
list(TRANSFORM all PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_target_properties(domino_catalog PROPERTIES INSTALL_SQL "${all}")
