domino_library(catalog COLD PUBLIC domino_postgres)
domino_embed(domino_catalog preludeSql sql/prelude.sql)
domino_embed(domino_catalog tablesSql sql/tables.sql)
domino_embed(domino_catalog routinesSql sql/inspect.sql sql/publish.sql sql/follow.sql sql/guard.sql sql/life.sql sql/progress.sql
             sql/requests.sql sql/sync.sql sql/views.sql sql/grants.sql sql/publications.sql)
domino_embed(domino_catalog eventTriggersSql sql/event_triggers.sql)
