-- Finding what no event trigger has followed. The service does so each second, and domino.sync before its marker.

-- ALTER COLUMN TYPE changes values without a word in the WAL. It leaves new files, and a new version of the column.
CREATE OR REPLACE FUNCTION domino_private.follow_rewrite(known domino_private.tables) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  files text := (SELECT md5(string_agg(relfilenode::text, ',' ORDER BY oid))
                 FROM domino_private.leaves JOIN pg_class ON oid = leaf WHERE relation = known.relation);
  versions jsonb := (SELECT jsonb_object_agg(attnum, xmin::text) FROM pg_attribute
                     WHERE attrelid = known.relation AND attnum > 0 AND NOT attisdropped);
BEGIN
  IF (files, versions) IS NOT DISTINCT FROM (known.storage, known.column_versions) THEN RETURN; END IF;
  PERFORM domino_private.object(ARRAY(
    SELECT stream FROM domino_private.sources, jsonb_each(known.column_versions)
    WHERE relation = known.relation AND files <> known.storage AND value <> versions -> key
      AND (by_values OR ',' || identity_key LIKE '%,' || key || ':%')),
    format('a column by which it knows the rows of %s was rewritten', known.relation), false);
  UPDATE domino_private.tables SET storage = files, column_versions = versions WHERE relation = known.relation;
END $$;

CREATE OR REPLACE FUNCTION domino_private.follow_all() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
BEGIN
  IF domino_private.has_moved() THEN RETURN; END IF;
  PERFORM domino_private.follow_queries();
  PERFORM domino_private.follow_table(relation, false) FROM domino_private.tables;
  PERFORM domino_private.follow_rewrite(t) FROM domino_private.tables t
  WHERE NOT domino_private.has_event_triggers()
    AND relation IN (SELECT relation FROM domino_private.sources WHERE by_values OR identity_key IS NOT NULL);
  PERFORM domino_private.follow_meanings(false);
  PERFORM domino_private.follow_stream_table(s, false) FROM domino_private.streams s;
END $$;

-- With event triggers it costs next to nothing, unless they left a doubt.
CREATE OR REPLACE FUNCTION domino_private.follow_missed() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  doubts_tables boolean;
BEGIN
  WITH taken AS (DELETE FROM domino_private.doubts RETURNING of_tables)
  SELECT bool_or(of_tables) INTO doubts_tables FROM taken;
  -- DETACH CONCURRENTLY commits its first half without an event.
  IF doubts_tables OR NOT domino_private.has_event_triggers() OR EXISTS (
      SELECT FROM pg_inherits i JOIN domino_private.leaves l ON l.leaf IN (SELECT domino_private.leaves_of(inhrelid))
      WHERE inhdetachpending AND l.relation IN (SELECT domino_private.lineage_of(ARRAY[inhparent]))) THEN
    PERFORM domino_private.follow_all();
  ELSIF NOT doubts_tables AND NOT domino_private.has_moved() THEN
    PERFORM domino_private.follow_meanings(false);
  END IF;
END $$;

-- After a restore or an upgrade, nothing that was noted by number holds, and every plan must be made again.
CREATE OR REPLACE FUNCTION domino_private.follow_move() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE domino_private.streams SET revision = revision + 1, meaning = '{}', functions = '{}', types = '{}';
  DELETE FROM domino_private.added_meanings;
  UPDATE domino_private.sources SET identity_key = coalesce(domino_private.key_of(relation), identity_key)
  WHERE identity_key IS NOT NULL;
  UPDATE domino_private.leaves SET attachment = NULL;
  UPDATE domino_private.tables SET storage = NULL, column_versions = NULL;
END $$;
