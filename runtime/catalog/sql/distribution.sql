-- Tables that Citus distributes: those of streams, and sources that already have streams.

CREATE OR REPLACE FUNCTION domino_private.is_citus(relation regclass) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$ SELECT relation IN (SELECT domino_private.citus_tables()) $$;

CREATE OR REPLACE FUNCTION domino_private.distribute(root regclass, key text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN RETURN; END IF;
  IF (SELECT relkind = 'p' FROM pg_class WHERE oid = root) THEN
    RAISE feature_not_supported USING MESSAGE = 'on Citus, a stream cannot have both DISTRIBUTED BY and PARTITION BY';
  END IF;
  -- Citus gives the guard to each node, also to those that come later.
  IF to_regnamespace('domino_guard') IS NULL THEN
    PERFORM domino_private.run_everywhere(ARRAY['CREATE SCHEMA domino_guard', $create$
      CREATE FUNCTION domino_guard.refuse() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN RAISE insufficient_privilege USING MESSAGE = ''cannot change a stream table unless domino.internal_modify is on'',
         HINT = ''In a transaction, SET LOCAL citus.propagate_set_commands = local, and then SET LOCAL domino.internal_modify = on.''; END'$create$]);
  END IF;
  PERFORM domino_private.run_everywhere(ARRAY[format('SELECT create_distributed_table(%L, %L)', root, key)]);
END $$;

-- As domino_private.guard_table. The trigger fires on the shards.
CREATE OR REPLACE FUNCTION domino_private.guard_shards(root regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = root AND tgname = 'domino_guard') THEN RETURN false; END IF;
  SET LOCAL citus.enable_unsafe_triggers = on;
  -- Citus would never drop from the shards a trigger that also fires on TRUNCATE, so that gets its own.
  PERFORM domino_private.run_everywhere(ARRAY(
    SELECT format('CREATE TRIGGER %s BEFORE %s ON %s WHEN (pg_catalog.current_setting(''domino.internal_modify'', true) '
                  'IS DISTINCT FROM ''on'') EXECUTE FUNCTION domino_guard.refuse()', name, events, root)
    FROM (VALUES ('domino_guard', 'INSERT OR UPDATE OR DELETE'), ('domino_guard_truncate', 'TRUNCATE')) guards(name, events))
    || ARRAY(SELECT format('ALTER TABLE %s REPLICA IDENTITY FULL', root) WHERE domino_private.key_of(root) IS NULL));
  RETURN true;
END $$;

-- Citus distributes no table that has a trigger, so an idle one keeps it from those that history rests on.
CREATE OR REPLACE FUNCTION domino_private.keep_undistributed() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN RETURN; END IF;
  PERFORM domino_private.run(ARRAY(
    SELECT format(CASE WHEN present IS NULL
      THEN 'CREATE TRIGGER domino_history AFTER TRUNCATE ON %s WHEN (false) EXECUTE FUNCTION domino_private.guard()'
      ELSE 'DROP TRIGGER domino_history ON %s' END, coalesce(wanted, present)::regclass)
    FROM (SELECT DISTINCT s.relation::oid FROM domino_private.sources s JOIN domino_private.streams ON id = stream
          WHERE has_history AND NOT severed AND NOT domino_private.is_remote(s.relation)) w(wanted)
      FULL JOIN (SELECT tgrelid FROM pg_trigger WHERE tgname = 'domino_history' AND tgfoid = 'domino_private.guard'::regproc) p(present)
      ON wanted = present WHERE wanted IS NULL OR present IS NULL));
END $$;

-- When Citus distributes a source, it copies our views and publications to the workers, where they would only block DDL.
CREATE OR REPLACE FUNCTION domino_private.take_back_copies() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF to_regclass('pg_catalog.pg_dist_object') IS NULL OR NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN RETURN; END IF;
  IF NOT EXISTS (SELECT FROM pg_dist_object WHERE (classid, objid) IN (
      SELECT 'pg_namespace'::regclass, 'domino_queries'::regnamespace::oid
      UNION ALL SELECT tableoid, oid FROM pg_publication WHERE pubname IN ('domino_changes', 'domino_inserts'))) THEN RETURN; END IF;
  PERFORM FROM run_command_on_workers('DO $do$ BEGIN SET LOCAL citus.enable_ddl_propagation = off; SET LOCAL citus.enable_metadata_sync = off;'
    'SET LOCAL lock_timeout = 100; DROP SCHEMA IF EXISTS domino_queries CASCADE; DROP PUBLICATION IF EXISTS domino_changes, domino_inserts; END $do$')
  WHERE NOT success;
  IF FOUND THEN RETURN; END IF;
  DELETE FROM pg_dist_object WHERE (classid, objid) IN (
    SELECT 'pg_namespace'::regclass, 'domino_queries'::regnamespace::oid
    UNION ALL SELECT tableoid, oid FROM pg_class WHERE relnamespace = 'domino_queries'::regnamespace
    UNION ALL SELECT tableoid, oid FROM pg_publication WHERE pubname IN ('domino_changes', 'domino_inserts'));
END $$;
