-- Finding what no event trigger has followed. There may be none, a host or an extension may skip them, and a
-- trigger's snapshot may be older than a stream. The service looks each second, and domino.sync before its marker.

-- ALTER COLUMN TYPE changes values without a word in the WAL. It leaves new files, and a new version of the column.
CREATE OR REPLACE FUNCTION domino_private.follow_rewrite(root regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  seen record;
BEGIN
  SELECT storage, column_versions, domino_private.column_versions_of(root) AS versions,
    (SELECT md5(string_agg(relfilenode::text, ',' ORDER BY oid))
     FROM domino_private.leaves JOIN pg_class ON oid = leaf WHERE relation = root) AS files
  INTO seen FROM domino_private.tables WHERE relation = root;
  IF (seen.files, seen.versions) IS NOT DISTINCT FROM (seen.storage, seen.column_versions) THEN RETURN; END IF;
  PERFORM domino_private.refuse_or_sever(ARRAY(
    SELECT stream FROM domino_private.sources, jsonb_each(seen.column_versions)
    WHERE relation = root AND seen.files <> seen.storage AND value <> seen.versions -> key
      AND (by_values OR ',' || identity_key LIKE '%,' || key || ':%')),
    format('a column by which it knows the rows of %s was rewritten', root), false);
  PERFORM domino_private.follow_unprotected(ARRAY[root::oid], false) WHERE seen.files <> seen.storage
    AND EXISTS (SELECT FROM jsonb_each(seen.column_versions) WHERE value <> seen.versions -> key);
  -- domino.alter_source may have committed meanwhile, with what it has seen later.
  UPDATE domino_private.tables SET storage = seen.files, column_versions = seen.versions
  WHERE relation = root AND (storage, column_versions) IS NOT DISTINCT FROM (seen.storage, seen.column_versions);
END $$;

-- A number that differs after any DDL on these tables: each of their rows in the catalog has the number of the
-- transaction that wrote it. It costs a few lookups for each table.
CREATE OR REPLACE FUNCTION domino_private.version_of(roots oid[], leaves oid[]) RETURNS numeric
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
  RETURN coalesce(sum(writer::text::bigint), 0) FROM (
    SELECT xmin FROM pg_class WHERE oid = ANY (roots || leaves)
    UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid = ANY (roots) AND attnum > 0
    UNION ALL SELECT xmin FROM pg_constraint WHERE conrelid = ANY (roots)
    UNION ALL SELECT xmin FROM pg_trigger WHERE tgrelid = ANY (roots || leaves) AND tgname IN ('domino_guard', 'domino_guard_rows')) catalog(writer);
END $$;

-- Notes a part's version, and gives whether it is new.
CREATE OR REPLACE FUNCTION domino_private.is_new(what text, present text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM domino_private.looks WHERE part = what AND version = present) THEN RETURN false; END IF;
  INSERT INTO domino_private.looks VALUES (what, present) ON CONFLICT (part) DO UPDATE SET version = present;
  RETURN true;
END $$;

-- While nothing has changed, it writes nothing.
CREATE OR REPLACE FUNCTION domino_private.follow_missed() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' SET jit = off
SET standard_conforming_strings = on SET quote_all_identifiers = off AS $$
DECLARE
  hierarchy text := (SELECT concat(count(*), ' ', sum(xmin::text::bigint)) FROM pg_inherits);
BEGIN
  IF domino_private.has_moved() THEN RETURN; END IF;
  -- Someone has called the first half of domino.alter_source alone.
  PERFORM domino._tighten_streams('') WHERE EXISTS (SELECT FROM domino_private.loosened);
  IF domino_private.is_new('sources', concat_ws(' ', hierarchy, domino_private.has_event_triggers(),
      domino_private.version_of(ARRAY(SELECT relation FROM domino_private.tables), ARRAY(SELECT leaf FROM domino_private.leaves)),
      (SELECT count(*) FROM domino_private.sources WHERE by_values OR unprotected OR identity_key IS NOT NULL),
      (SELECT sum(relation::bigint) FROM domino_private.kept_elsewhere()), (SELECT sum(t::bigint) FROM domino_private.citus_tables() t),
      (SELECT sum(xmin::text::bigint) FROM (SELECT xmin FROM pg_publication UNION ALL SELECT xmin FROM pg_publication_rel
                                            UNION ALL SELECT xmin FROM pg_publication_namespace) publications))) THEN
    PERFORM domino_private.follow_queries();
    PERFORM domino_private.follow_table(relation, false) FROM domino_private.tables;
    PERFORM domino_private.follow_rewrite(relation) FROM domino_private.tables
    WHERE relation IN (SELECT relation FROM domino_private.sources WHERE by_values OR unprotected OR identity_key IS NOT NULL);
  END IF;
  IF domino_private.is_new('streams', concat(hierarchy, ' ', domino_private.version_of(
      ARRAY(SELECT relation FROM domino_private.streams),
      ARRAY(SELECT unnest(partitions || query::oid) FROM domino_private.streams)))) THEN
    PERFORM domino_private.follow_queries();
    PERFORM domino_private.follow_stream_table(s, false) FROM domino_private.streams s;
  END IF;
  PERFORM domino_private.follow_dependencies(NULL, false);
  PERFORM domino_private.follow_rights(), domino_private.keep_undistributed(), domino_private.take_back_copies();
END $$;

-- After a restore or an upgrade, nothing that was noted by number holds, and every plan must be made again.
CREATE OR REPLACE FUNCTION domino_private.follow_move() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE domino_private.streams SET revision = revision + 1, types = '{}', partitions = '{}', former_plan = NULL;
  DELETE FROM domino_private.dependencies;
  DELETE FROM domino_private.readings WHERE modes IS NULL;
  DELETE FROM domino_private.looks;
  DELETE FROM domino_private.nodes;
  UPDATE domino_private.sources SET identity_key = coalesce(domino_private.key_of(relation), identity_key)
  WHERE identity_key IS NOT NULL;
  UPDATE domino_private.leaves SET attachment = NULL;
  UPDATE domino_private.tables SET storage = NULL, column_versions = NULL, membership = NULL;
END $$;
