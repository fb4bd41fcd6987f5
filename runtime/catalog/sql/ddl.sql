-- The event triggers' functions.

-- By index alone, so that DDL on other tables costs the same however many streams there are.
CREATE OR REPLACE FUNCTION domino_private.concerns_streams(relations oid[]) RETURNS boolean
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN EXISTS (SELECT FROM domino_private.tables WHERE relation = ANY (relations::regclass[]))
    OR EXISTS (SELECT FROM domino_private.leaves WHERE leaf = ANY (relations::regclass[]))
    OR EXISTS (SELECT FROM domino_private.dependencies WHERE object = ANY (relations))
    OR EXISTS (SELECT FROM domino_private.streams
               WHERE relation = ANY (relations::regclass[]) OR query = ANY (relations::regclass[]));
END $$;

-- Runs after each DDL command, and for each that drops. domino.following keeps it from following our own DDL.
CREATE OR REPLACE FUNCTION domino_private.on_ddl() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off
SET standard_conforming_strings = on SET quote_all_identifiers = off AS $$
DECLARE
  touched oid[];
  everything boolean;
  dropped text;
  is_stale boolean;
  alters_meaning boolean;
  heirs oid[];
BEGIN
  IF current_setting('domino.following', true) = 'on' THEN RETURN; END IF;
  IF TG_TAG = 'ALTER SCHEMA' AND num_nulls(
      to_regnamespace('domino'), to_regnamespace('domino_private'), to_regnamespace('domino_queries')) > 0 THEN
    RAISE dependent_objects_still_exist USING MESSAGE = 'Domino''s schemas cannot be renamed';
  END IF;
  everything := TG_TAG LIKE '% PUBLICATION';
  -- Then the snapshot may be older than a stream.
  is_stale := current_setting('transaction_isolation') IN ('repeatable read', 'serializable');
  alters_meaning := TG_EVENT = 'ddl_command_end'
    AND TG_TAG ~ '^(CREATE|ALTER|DROP) '
      '(FUNCTION|ROUTINE|PROCEDURE|AGGREGATE|TYPE|DOMAIN|EXTENSION|OPERATOR|CAST|COLLATION|SCHEMA|TEXT SEARCH)';
  IF TG_EVENT = 'sql_drop' THEN
    IF EXISTS (SELECT FROM pg_event_trigger_dropped_objects() WHERE object_type = 'extension' AND object_name = 'domino') THEN
      RAISE dependent_objects_still_exist USING HINT = 'Use domino uninstall, which removes the extension too.',
        MESSAGE = 'DROP EXTENSION would leave Domino''s streams, and a replication slot that keeps WAL';
    END IF;
    SELECT object_name INTO dropped FROM pg_event_trigger_dropped_objects()
    WHERE object_type = 'schema' AND object_name IN ('domino', 'domino_queries');
    IF FOUND THEN
      RAISE dependent_objects_still_exist USING MESSAGE = format('Domino needs schema %s', dropped),
        HINT = 'Use domino uninstall, which drops its replication slot too.';
    END IF;
    touched := ARRAY(SELECT objid FROM pg_event_trigger_dropped_objects()
                     WHERE classid = 'pg_class'::regclass AND NOT is_temporary
                     UNION ALL SELECT to_regclass(format('%I.%I', VARIADIC address_names)) FROM pg_event_trigger_dropped_objects()
                     WHERE object_type = 'trigger' AND original AND address_names[3] IN ('domino_guard', 'domino_guard_rows'));
    SELECT object_identity INTO dropped FROM pg_event_trigger_dropped_objects()
    WHERE classid = 'pg_publication'::regclass AND object_name IN ('domino_changes', 'domino_inserts');
    IF FOUND THEN
      RAISE dependent_objects_still_exist USING MESSAGE = format('Domino needs publication %s', dropped),
        HINT = 'Use domino uninstall.';
    END IF;
  ELSE
    touched := ARRAY(SELECT objid FROM pg_event_trigger_ddl_commands()
                     WHERE classid = 'pg_class'::regclass AND schema_name IS DISTINCT FROM 'pg_temp'
                     UNION ALL SELECT tgrelid FROM pg_event_trigger_ddl_commands() JOIN pg_trigger t ON (t.tableoid, t.oid) = (classid, objid)
                     UNION ALL SELECT ev_class FROM pg_event_trigger_ddl_commands() JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid));
  END IF;
  IF touched = '{}' AND NOT everything AND NOT alters_meaning THEN RETURN; END IF;
  IF to_regclass('domino_private.streams') IS NULL OR TG_TAG ~ '^(CREATE INDEX|COMMENT|GRANT|REVOKE)' THEN RETURN; END IF;

  IF everything AND NOT (EXISTS (SELECT FROM pg_publication WHERE pubname = 'domino_changes')
                         AND domino_private.is_published('domino_private.events', false)) THEN
    RAISE dependent_objects_still_exist USING
      MESSAGE = 'Domino needs publications domino_changes and domino_inserts as they are', HINT = 'Use domino uninstall.';
  END IF;

  heirs := ARRAY(SELECT domino_private.tree_of(t) FROM unnest(touched) t);
  touched := ARRAY(SELECT domino_private.lineage_of(touched));
  IF NOT (everything OR alters_meaning OR is_stale OR domino_private.concerns_streams(touched || heirs)) THEN RETURN; END IF;

  PERFORM domino_private.set_following(true);
  IF TG_EVENT = 'sql_drop' THEN
    SELECT object_identity INTO dropped FROM pg_event_trigger_dropped_objects()
    WHERE TG_TAG = 'DROP TABLE' AND original AND objsubid = 0 AND classid = 'pg_class'::regclass
      AND objid IN (SELECT relation FROM domino_private.streams);
    IF FOUND THEN
      RAISE wrong_object_type USING MESSAGE = format('%s is a stream', dropped), HINT = 'Use DROP STREAM.';
    END IF;
    PERFORM domino_private.follow_queries();
  ELSE
    PERFORM domino_private.follow_dependencies(CASE WHEN NOT alters_meaning THEN touched || heirs END, true);
  END IF;

  PERFORM domino_private.follow_table(relation, true) FROM domino_private.tables
  WHERE everything OR relation = ANY (touched || heirs)
    OR relation IN (SELECT relation FROM domino_private.leaves
                    WHERE leaf = ANY (touched) OR leaf IN (SELECT domino_private.leaves_of(t) FROM unnest(touched) t));
  PERFORM domino_private.follow_stream_table(s, true) FROM domino_private.streams s
  WHERE relation = ANY (touched || heirs) OR partitions && touched;
  IF is_stale THEN
    -- Unlike our catalog, this list is read as it is now. A new partition in it could not be updated without an identity.
    PERFORM domino_private.run(ARRAY(SELECT command FROM domino_private.give_identities(ARRAY(
      SELECT oid FROM pg_class
      WHERE oid = ANY (heirs) AND relispartition AND relkind = 'r' AND age(xmin) <= 0 AND pg_has_role(relowner, 'USAGE')
        AND oid IN (SELECT relid FROM pg_get_publication_tables('domino_changes'))))));
  ELSIF TG_TAG = 'ALTER TABLE' THEN
    PERFORM domino_private.align_identities(ARRAY(
      SELECT leaf FROM domino_private.identities JOIN pg_class ON oid = leaf
      WHERE NOT relispartition AND age(pg_class.xmin) <= 0 AND leaf NOT IN (SELECT leaf FROM domino_private.leaves)));
  END IF;
  IF TG_TAG = 'ALTER TABLE' AND EXISTS (
      SELECT FROM domino_private.streams JOIN pg_class ON oid = relation WHERE relation = ANY (touched) AND relkind = 'p') THEN
    PERFORM domino_private.unguard(tgrelid) FROM pg_trigger
    WHERE tgfoid = 'domino_private.guard'::regproc AND tgname = 'domino_guard' AND tgrelid NOT IN (SELECT relation FROM domino_private.streams)
      AND NOT EXISTS (SELECT FROM domino_private.lineage_of(ARRAY[tgrelid]) l JOIN domino_private.streams ON relation = l);
  END IF;
  IF TG_EVENT = 'ddl_command_end' AND TG_TAG = 'ALTER TABLE' AND current_query() ~* 'enable\s+row\s+level' THEN
    PERFORM domino_private.warn_of_open_tables(touched);
  END IF;
  PERFORM domino_private.set_following(false);
END $$;

-- ALTER COLUMN TYPE changes values without a word in the WAL. The view refuses it for the columns that a query
-- names; this refuses it where a ledger knows rows by the others too, and for a stream table.
CREATE OR REPLACE FUNCTION domino_private.on_rewrite() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  column_rewrite CONSTANT integer := 4;
  line oid[] := ARRAY(SELECT domino_private.lineage_of(ARRAY[pg_event_trigger_table_rewrite_oid()]));
BEGIN
  IF pg_event_trigger_table_rewrite_reason() & column_rewrite = 0 THEN RETURN; END IF;
  PERFORM domino_private.refuse_or_sever(ARRAY(SELECT stream FROM domino_private.sources WHERE relation = ANY (line) AND by_values),
    'the table has no primary key, so its rows are known by all their values', true);
  PERFORM domino_private.follow_unprotected(line, true);
  -- A change of a key column's type has made the key anew, in this transaction.
  PERFORM domino_private.refuse_or_sever(ARRAY(
    SELECT stream FROM domino_private.sources JOIN pg_constraint c ON conrelid = relation AND contype = 'p'
      JOIN pg_attribute a ON attrelid = conrelid AND attnum = ANY (conkey)
    WHERE relation = ANY (line) AND identity_key IS NOT NULL AND age(c.xmin) <= 0 AND age(a.xmin) <= 0),
    'it knows the rows of the table by their primary key, which only CALL domino.alter_source can widen', true);
  PERFORM domino_private.refuse_or_sever(ARRAY(SELECT id FROM domino_private.streams WHERE relation = ANY (line)),
    'the columns of a stream table cannot be rewritten unless domino.internal_modify is on', true)
  WHERE NOT domino_private.may_modify();
END $$;
