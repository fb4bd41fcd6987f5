domino_library(catalog COLD PUBLIC domino_postgres)

set(routines sql/migrations.sql sql/inspect.sql sql/meaning.sql sql/publish.sql sql/follow.sql sql/poll.sql
             sql/guard.sql sql/life.sql sql/progress.sql
             sql/requests.sql sql/sync.sql sql/views.sql sql/ownership.sql sql/grants.sql sql/publications.sql)
domino_embed(domino_catalog preludeSql sql/prelude.sql)
domino_embed(domino_catalog tablesSql sql/tables.sql)
domino_embed(domino_catalog routinesSql ${routines})
domino_embed(domino_catalog eventTriggersSql sql/event_triggers.sql)

# The same files in the order of their installation, for CREATE EXTENSION.
set(all sql/prelude.sql sql/tables.sql ${routines} sql/event_triggers.sql)
list(TRANSFORM all PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_target_properties(domino_catalog PROPERTIES INSTALL_SQL "${all}")
