-- The guard of stream tables, and the event triggers' functions.

CREATE OR REPLACE FUNCTION domino_private.may_modify() RETURNS boolean
LANGUAGE sql STABLE RETURN coalesce(nullif(current_setting('domino.internal_modify', true), '')::boolean, false);

CREATE OR REPLACE FUNCTION domino_private.guard() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT domino_private.may_modify() THEN
    RAISE insufficient_privilege USING
      MESSAGE = format('cannot change stream table %s unless domino.internal_modify is on', TG_RELID::regclass),
      HINT = 'Write to the tables that the stream reads, or SET domino.internal_modify = on.';
  END IF;
  RETURN NULL;
END $$;

-- A stream table and its partitions at every level.
CREATE OR REPLACE FUNCTION domino_private.tree_of(root regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  WITH RECURSIVE tree(id) AS (
    SELECT root::oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.id)
  SELECT oid::regclass FROM tree JOIN pg_class ON oid = tree.id WHERE relkind IN ('r', 'p')
$$;

CREATE OR REPLACE FUNCTION domino_private.unguard(target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  EXECUTE format('DROP TRIGGER IF EXISTS domino_guard ON %s', target);
END $$;

-- A statement trigger costs the sink nothing per row, but partitions do not inherit it.
CREATE OR REPLACE FUNCTION domino_private.follow_stream_table(stream domino_private.streams, in_time boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  part regclass;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_class WHERE oid = stream.relation) THEN RETURN; END IF;
  IF domino_private.shape_of(stream.relation) <> stream.shape THEN
    IF in_time AND NOT domino_private.may_modify() THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('cannot change the columns of stream table %s unless domino.internal_modify is on', stream.relation),
        HINT = 'Create the stream anew with the columns that you want.';
    END IF;
    PERFORM domino_private.sever(ARRAY[stream.id], 'the columns of its table were changed');
  END IF;
  FOR part IN SELECT t FROM domino_private.tree_of(stream.relation) t
              WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = t AND tgname = 'domino_guard') LOOP
    EXECUTE format('CREATE TRIGGER domino_guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s '
                   'WHEN (current_setting(''domino.internal_modify'', true) IS DISTINCT FROM ''on'') '
                   'EXECUTE FUNCTION domino_private.guard()', part);
    -- Under an application's FOR ALL TABLES publication, our own deletes need an identity.
    IF domino_private.key_of(part) IS NULL THEN
      EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', part);
    END IF;
  END LOOP;
  -- A table that loses rows in a crash would be wrong after it.
  PERFORM domino_private.object(ARRAY[stream.id], format('%s must stay logged', t), in_time)
  FROM domino_private.tree_of(stream.relation) t JOIN pg_class ON oid = t WHERE relpersistence <> 'p';
END $$;

-- Runs after each DDL command, and for each that drops. domino.following keeps it from following our own DDL.
CREATE OR REPLACE FUNCTION domino_private.on_ddl() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
  touched oid[];
  everything boolean := TG_TAG LIKE '% PUBLICATION';
  dropped text;
  -- Then the snapshot may be older than a stream.
  is_stale boolean := current_setting('transaction_isolation') IN ('repeatable read', 'serializable');
  alters_meaning boolean := TG_TAG ~ '^(CREATE|ALTER) (FUNCTION|ROUTINE|TYPE|EXTENSION)';
  heirs oid[];
BEGIN
  IF current_setting('domino.following', true) = 'on' THEN RETURN; END IF;
  IF TG_EVENT = 'sql_drop' THEN
    touched := ARRAY(SELECT objid FROM pg_event_trigger_dropped_objects()
                     WHERE classid = 'pg_class'::regclass AND NOT is_temporary);
    SELECT object_identity INTO dropped FROM pg_event_trigger_dropped_objects()
    WHERE classid = 'pg_publication'::regclass AND object_name IN ('domino_changes', 'domino_inserts');
    IF FOUND THEN
      RAISE dependent_objects_still_exist USING MESSAGE = format('Domino needs publication %s', dropped),
        HINT = 'Use domino uninstall.';
    END IF;
  ELSE
    touched := ARRAY(SELECT objid FROM pg_event_trigger_ddl_commands()
                     WHERE classid = 'pg_class'::regclass AND schema_name IS DISTINCT FROM 'pg_temp');
  END IF;
  IF touched = '{}' AND NOT everything AND NOT alters_meaning THEN RETURN; END IF;
  IF to_regclass('domino_private.streams') IS NULL OR TG_TAG ~ '^(CREATE INDEX|COMMENT|GRANT|REVOKE)' THEN RETURN; END IF;

  IF everything AND NOT (EXISTS (SELECT FROM pg_publication WHERE pubname = 'domino_changes')
                         AND domino_private.is_published('domino_private.events', false)) THEN
    RAISE dependent_objects_still_exist USING
      MESSAGE = 'Domino needs publications domino_changes and domino_inserts as they are', HINT = 'Use domino uninstall.';
  END IF;

  PERFORM set_config('domino.following', 'on', true);
  IF is_stale OR alters_meaning THEN INSERT INTO domino_private.doubts (of_tables) VALUES (is_stale); END IF;
  IF TG_EVENT = 'sql_drop' THEN
    SELECT object_identity INTO dropped FROM pg_event_trigger_dropped_objects()
    WHERE TG_TAG = 'DROP TABLE' AND original AND objsubid = 0 AND classid = 'pg_class'::regclass
      AND objid IN (SELECT relation FROM domino_private.streams);
    IF FOUND THEN
      RAISE wrong_object_type USING MESSAGE = format('%s is a stream', dropped), HINT = 'Use DROP STREAM.';
    END IF;
    PERFORM domino_private.follow_queries();
  ELSIF TG_TAG ~ '^(CREATE FUNCTION|ALTER )' THEN
    PERFORM domino_private.follow_meanings(true);
  END IF;

  heirs := ARRAY(SELECT domino_private.tree_of(t) FROM unnest(touched) t);
  touched := ARRAY(SELECT domino_private.lineage_of(touched));
  PERFORM domino_private.follow_table(relation, true) FROM domino_private.tables
  WHERE everything OR relation = ANY (touched || heirs)
    OR relation IN (SELECT relation FROM domino_private.leaves
                    WHERE leaf = ANY (touched) OR leaf IN (SELECT domino_private.leaves_of(t) FROM unnest(touched) t));
  PERFORM domino_private.follow_stream_table(s, true) FROM domino_private.streams s WHERE relation = ANY (touched);
  IF is_stale THEN
    -- Unlike our catalog, this list is read as it is now. A new partition in it could not be updated without an identity.
    PERFORM domino_private.set_full_identity(oid) FROM pg_class
    WHERE oid = ANY (heirs) AND relispartition AND relkind = 'r' AND age(xmin) <= 0 AND pg_has_role(relowner, 'USAGE')
      AND oid IN (SELECT relid FROM pg_get_publication_tables('domino_changes'));
  ELSIF TG_TAG = 'ALTER TABLE' THEN
    PERFORM domino_private.align_identity(leaf) FROM domino_private.identities JOIN pg_class ON oid = leaf
    WHERE NOT relispartition AND age(pg_class.xmin) <= 0 AND leaf NOT IN (SELECT leaf FROM domino_private.leaves);
  END IF;
  IF TG_TAG = 'ALTER TABLE' AND EXISTS (
      SELECT FROM domino_private.streams JOIN pg_class ON oid = relation WHERE relation = ANY (touched) AND relkind = 'p') THEN
    PERFORM domino_private.unguard(tgrelid) FROM pg_trigger
    WHERE tgfoid = 'domino_private.guard'::regproc AND tgrelid NOT IN (SELECT relation FROM domino_private.streams)
      AND NOT EXISTS (SELECT FROM domino_private.lineage_of(ARRAY[tgrelid]) l JOIN domino_private.streams ON relation = l);
  END IF;
  PERFORM set_config('domino.following', '', true);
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
  PERFORM domino_private.object(ARRAY(SELECT stream FROM domino_private.sources WHERE relation = ANY (line) AND by_values),
    'the table has no primary key, so its rows are known by all their values', true);
  -- A change of a key column's type has made the key anew, in this transaction.
  PERFORM domino_private.object(ARRAY(
    SELECT stream FROM domino_private.sources JOIN pg_constraint c ON conrelid = relation AND contype = 'p'
      JOIN pg_attribute a ON attrelid = conrelid AND attnum = ANY (conkey)
    WHERE relation = ANY (line) AND identity_key IS NOT NULL AND age(c.xmin) <= 0 AND age(a.xmin) <= 0),
    'it knows the rows of the table by their primary key', true);
  PERFORM domino_private.object(ARRAY(SELECT id FROM domino_private.streams WHERE relation = ANY (line)),
    'the columns of a stream table cannot be rewritten unless domino.internal_modify is on', true)
  WHERE NOT domino_private.may_modify();
END $$;
