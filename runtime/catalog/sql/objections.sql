-- What keeps a table from being a source, and what would harm the application or its replication.

-- The tables whose rows an extension keeps in others.
CREATE OR REPLACE FUNCTION domino_private.kept_elsewhere() RETURNS TABLE (relation oid, what text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  -- Anyone else's table of that name could be a view that runs code.
  IF EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_roles r ON r.oid = relowner
             WHERE relname = 'hypertable' AND nspname = '_timescaledb_catalog' AND rolsuper
               AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')) THEN
    RETURN QUERY SELECT c.oid, 'a TimescaleDB hypertable' FROM _timescaledb_catalog.hypertable h
      JOIN pg_namespace n ON nspname = h.schema_name JOIN pg_class c ON (relname, relnamespace) = (h.table_name, n.oid);
  END IF;
END $$;

-- Why a table cannot be followed, or not without harm to the application; NULL if it can.
-- `retracts` asks for its updates and deletes too, and so for REPLICA IDENTITY FULL.
CREATE OR REPLACE FUNCTION domino_private.objection_to(root regclass, retracts boolean) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  leaves oid[] := ARRAY(SELECT domino_private.leaves_of(root)::oid);
  family oid[];
  reason text;
BEGIN
  SELECT format('%s is unlogged or temporary, so its changes are not in the WAL', oid::regclass)
  INTO reason FROM pg_class WHERE oid = ANY (leaves) AND (relpersistence <> 'p' OR relkind NOT IN ('r', 'f'));
  IF FOUND THEN RETURN reason; END IF;

  SELECT format('%s is a foreign table of wrapper %I, and only postgres_fdw can be followed', ftrelid::regclass, fdwname) INTO reason
  FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
    LEFT JOIN pg_proc p ON p.oid = fdwhandler
  WHERE ftrelid = ANY (leaves) AND prosrc IS DISTINCT FROM 'postgres_fdw_handler';
  IF FOUND THEN RETURN reason; END IF;

  SELECT format('column %I of foreign table %s is generated, but shows what the remote column holds', attname, ftrelid::regclass)
  INTO reason FROM pg_foreign_table JOIN pg_attribute ON attrelid = ftrelid
  WHERE ftrelid = ANY (leaves) AND attgenerated <> '' AND NOT attisdropped;
  IF FOUND THEN RETURN reason; END IF;

  SELECT format('%s is %s, so its rows are not in this database''s WAL', relation::regclass, what) INTO reason FROM (
    SELECT * FROM domino_private.kept_elsewhere() WHERE relation = ANY (leaves || root::oid)
    UNION ALL
    SELECT c.oid, format('stored by access method %I', amname) FROM pg_class c JOIN pg_am a ON a.oid = relam
    WHERE c.oid = ANY (leaves) AND amhandler <> 'heap_tableam_handler'::regproc) foreign_rows;
  IF FOUND THEN RETURN reason; END IF;

  SELECT format('%s inherits from %s', inhrelid::regclass, root) INTO reason
  FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = root AND NOT c.relispartition;
  IF FOUND THEN RETURN reason; END IF;

  IF NOT retracts THEN RETURN NULL; END IF;

  family := ARRAY(SELECT domino_private.lineage_of(leaves || root::oid));
  SELECT format('publication %I has a column list for %s, so REPLICA IDENTITY FULL would make updates and deletes fail',
                p.pubname, r.prrelid::regclass)
  INTO reason FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
  WHERE r.prrelid = ANY (family) AND r.prattrs IS NOT NULL AND (p.pubupdate OR p.pubdelete);
  IF FOUND THEN RETURN reason; END IF;

  -- Under FULL, the apply worker finds rows by the primary key, and halts unless the publisher sends all of that.
  SELECT format('a subscription finds the rows of %s by index %s, and would halt under REPLICA IDENTITY FULL; '
                'make that index the primary key first', i.indrelid::regclass, i.indexrelid::regclass)
  INTO reason FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid
  WHERE i.indrelid = ANY (leaves) AND i.indisreplident AND relreplident = 'i'
    AND NOT EXISTS (SELECT FROM pg_index k WHERE k.indrelid = i.indrelid AND k.indisprimary AND k.indimmediate
                      AND k.indkey::int2[] <@ i.indkey::int2[])
    AND EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid IN (SELECT domino_private.lineage_of(ARRAY[i.indrelid])));
  IF FOUND THEN RETURN reason; END IF;

  IF current_setting('server_version_num')::integer >= 180000 THEN
    SELECT format('column %I of %s is a virtual generated column, so REPLICA IDENTITY FULL would make updates '
                  'and deletes fail', attname, attrelid::regclass)
    INTO reason FROM pg_attribute WHERE attrelid = ANY (family) AND attgenerated = 'v' AND NOT attisdropped;
    IF FOUND THEN RETURN reason; END IF;

    SELECT format('publication %I leaves out generated column %I of %s, so REPLICA IDENTITY FULL would make '
                  'updates and deletes fail; set its publish_generated_columns to stored',
                  p.pubname, a.attname, a.attrelid::regclass)
    INTO reason FROM pg_attribute a, pg_publication p
    WHERE a.attrelid = ANY (leaves) AND a.attgenerated = 's' AND NOT a.attisdropped
      AND (p.pubupdate OR p.pubdelete) AND p.pubgencols <> 's' AND domino_private.publishes(p.oid, family);
    IF FOUND THEN RETURN reason; END IF;
  END IF;

  IF (SELECT relkind = 'p' FROM pg_class WHERE oid = root) AND domino_private.key_of(root) IS NULL
     AND NOT domino_private.has_event_triggers() THEN
    RETURN format('%s is partitioned and has no primary key; without event triggers, updates and deletes in a '
                  'new partition would fail', root);
  END IF;
  RETURN NULL;
END $$;

-- A subscriber that lacks a published table halts at its first change. No slot says which publications it reads,
-- unless it is being read.
CREATE OR REPLACE FUNCTION domino_private.refuse_if_published(relation regclass, what text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  reader record;
BEGIN
  IF coalesce(nullif(current_setting('domino.allow_published', true), '')::boolean, false) THEN RETURN; END IF;
  SELECT pubname, slot_name INTO reader
  FROM pg_publication p, pg_replication_slots LEFT JOIN pg_stat_activity ON pid = active_pid
  WHERE pubname NOT IN ('domino_changes', 'domino_inserts') AND domino_private.publishes(p.oid, ARRAY[relation::oid])
    AND database = current_database() AND plugin = 'pgoutput' AND slot_name !~ '^domino_(node_.*|(bulk_)?[0-9_]+)$'
    AND (query LIKE 'START_REPLICATION%publication_names%)' AND strpos(query, pubname) = 0) IS NOT TRUE;
  IF NOT FOUND THEN RETURN; END IF;
  RAISE object_not_in_prerequisite_state USING
    MESSAGE = format('publication %I would publish %s, and so halt the subscriber of slot %s',
                     reader.pubname, what, reader.slot_name),
    HINT = 'Have the publication list the tables that the subscriber has. If that copes with new tables, or you '
           'create them there too, set domino.allow_published = on for the database.';
END $$;
