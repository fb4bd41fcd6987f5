-- Which tables are published, and with what replica identity.
--
-- Publication domino_changes carries every change; domino_inserts carries inserts alone, and so asks nothing of
-- a table's identity. Neither is ever dropped or renamed while the slot lives: decoding would stop for good.

CREATE OR REPLACE FUNCTION domino_private.emit(relation oid, kind text, payload bytea) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  place tid;
BEGIN
  INSERT INTO domino_private.events VALUES (relation, kind, payload) RETURNING ctid INTO place;
  DELETE FROM domino_private.events WHERE ctid = place;
END $$;

CREATE OR REPLACE FUNCTION domino_private.run(commands text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  command text;
BEGIN
  FOREACH command IN ARRAY commands LOOP EXECUTE command; END LOOP;
END $$;

-- The two functions below do their bookkeeping, and return the commands to run. Each command keeps writers out
-- until the transaction ends, so nothing slow may follow the first.

-- For the tables that lack REPLICA IDENTITY FULL. It notes what that replaces.
CREATE OR REPLACE FUNCTION domino_private.give_identities(targets oid[]) RETURNS TABLE (leaf regclass, command text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  INSERT INTO domino_private.identities
  SELECT oid, relreplident, (SELECT c.relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid
                             WHERE indrelid = t.oid AND indisreplident)
  FROM pg_class t WHERE oid = ANY (targets) AND relreplident <> 'f' AND relkind <> 'f' ORDER BY oid
  ON CONFLICT ON CONSTRAINT identities_pkey DO UPDATE SET previous = excluded.previous, previous_index = excluded.previous_index
  RETURNING identities.leaf, format('ALTER TABLE %s REPLICA IDENTITY FULL', identities.leaf)
$$;

-- For the tables that have it from us, and whose old rows no stream needs any more.
CREATE OR REPLACE FUNCTION domino_private.restore_identities(targets oid[]) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  WITH was AS (
    DELETE FROM domino_private.identities i WHERE leaf::oid = ANY (targets) AND NOT EXISTS (
      SELECT FROM domino_private.leaves l JOIN domino_private.tables USING (relation) WHERE l.leaf = i.leaf AND retracts)
    RETURNING *)
  SELECT format('ALTER TABLE %s REPLICA IDENTITY %s', leaf, identity) FROM was JOIN pg_class t ON t.oid = leaf, LATERAL (
    SELECT CASE
      WHEN EXISTS (SELECT FROM pg_index JOIN pg_class c ON c.oid = indexrelid
                   WHERE indrelid = leaf AND c.relname = previous_index AND indisunique AND indimmediate)
      THEN format('USING INDEX %I', previous_index)
      WHEN previous <> 'n' AND domino_private.key_of(leaf) IS NOT NULL THEN 'DEFAULT'
      -- The application has since published the table, and its updates work only thanks to FULL.
      WHEN EXISTS (SELECT FROM pg_publication p WHERE (p.pubupdate OR p.pubdelete)
                     AND domino_private.publishes(p.oid, ARRAY(SELECT domino_private.lineage_of(ARRAY[leaf::oid]))))
      THEN NULL
      WHEN previous = 'n' THEN 'NOTHING' ELSE 'DEFAULT' END OFFSET 0) chosen(identity)
  WHERE t.relreplident = 'f' AND identity IS NOT NULL ORDER BY leaf
$$;

-- Gives a table REPLICA IDENTITY FULL if a stream needs its old rows, and takes that back if none does.
CREATE OR REPLACE FUNCTION domino_private.align_identities(targets oid[]) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  SELECT domino_private.run_everywhere(ARRAY(SELECT domino_private.restore_identities(targets)) || ARRAY(
    SELECT command FROM domino_private.give_identities(ARRAY(
      SELECT leaf FROM domino_private.leaves JOIN domino_private.tables USING (relation) WHERE leaf::oid = ANY (targets) AND retracts))))
$$;

CREATE OR REPLACE FUNCTION domino_private.publication_for(retracts boolean) RETURNS name
LANGUAGE sql IMMUTABLE RETURN CASE WHEN retracts THEN 'domino_changes' ELSE 'domino_inserts' END::name;

CREATE OR REPLACE FUNCTION domino_private.is_published(root regclass, retracts boolean) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT EXISTS (SELECT FROM pg_foreign_table WHERE ftrelid = root) OR EXISTS (
    SELECT FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
    WHERE p.pubname = domino_private.publication_for(retracts) AND r.prrelid = root
      AND r.prqual IS NULL AND r.prattrs IS NULL AND p.pubinsert AND NOT p.pubviaroot
      AND (p.pubupdate AND p.pubdelete AND p.pubtruncate) = retracts)
$$;

-- What the streams need of each table, beside what it has: NULL for nothing, else whether it must retract.
CREATE OR REPLACE VIEW domino_private.needs AS
  SELECT relation, wanted.retracts AS wanted, tables.retracts AS present
  FROM (SELECT sources.relation, bool_or(retracts) AS retracts
        FROM domino_private.sources JOIN domino_private.streams ON id = stream
        WHERE NOT severed GROUP BY 1) wanted
    FULL JOIN domino_private.tables USING (relation);

-- Publishes a table as its streams need it, or no longer. Returns the notices, which the request gets too.
--
-- It keeps writers out, so its transaction must end without a word from the client. It may wait for heavy locks,
-- so the caller sets a short lock_timeout and tries again.
CREATE OR REPLACE FUNCTION domino_private.publish(root regclass, request bigint) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  need record;
  widens boolean;
  reason text;
  touched oid[];
  publication name;
  given regclass[];
  commands text[];
  told text[];
  -- The service publishes its remote table.
  is_foreign boolean := EXISTS (SELECT FROM pg_foreign_table WHERE ftrelid = root);
BEGIN
  PERFORM pg_advisory_xact_lock(1685024106, root::oid::integer);
  SELECT wanted, present INTO need FROM domino_private.needs WHERE relation = root;
  IF need.wanted IS NOT DISTINCT FROM need.present THEN RETURN; END IF;

  widens := need.wanted IS NOT NULL AND (need.present IS NULL OR need.wanted);
  IF widens THEN
    -- It holds the partitions still, and lets writers go on.
    IF NOT is_foreign THEN EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', root); END IF;
    reason := domino_private.objection_to(root, need.wanted);
    IF reason IS NOT NULL THEN
      RAISE feature_not_supported USING MESSAGE = format('cannot stream from %s: %s', root, reason);
    END IF;
  END IF;

  touched := ARRAY(SELECT leaf FROM domino_private.leaves WHERE relation = root UNION SELECT domino_private.leaves_of(root));
  IF need.wanted IS NULL THEN
    DELETE FROM domino_private.tables WHERE relation = root;
  ELSIF need.present IS NULL THEN
    INSERT INTO domino_private.tables (relation, retracts, columns, is_citus)
    VALUES (root, need.wanted, domino_private.columns_of(root), domino_private.is_citus(root));
    INSERT INTO domino_private.leaves SELECT root, * FROM domino_private.attachments_of(root);
  ELSE
    UPDATE domino_private.tables SET retracts = need.wanted, membership = NULL WHERE relation = root;
  END IF;

  FOR publication IN SELECT pubname FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
                     WHERE prrelid = root AND pubname IN ('domino_changes', 'domino_inserts') LOOP
    EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s', publication, root);
  END LOOP;
  IF need.wanted IS NOT NULL AND NOT is_foreign THEN
    EXECUTE format('ALTER PUBLICATION %I ADD TABLE ONLY %s', domino_private.publication_for(need.wanted), root);
  END IF;

  IF need.wanted THEN
    SELECT array_agg(leaf), array_agg(command) INTO given, commands FROM domino_private.give_identities(
      ARRAY(SELECT domino_private.leaves_of(root)::oid));
  ELSE
    commands := ARRAY(SELECT domino_private.restore_identities(touched));
  END IF;
  told := CASE WHEN cardinality(given) > 10
    THEN ARRAY[format('set REPLICA IDENTITY FULL on %s partitions of %s', cardinality(given), root)]
    ELSE ARRAY(SELECT format('set REPLICA IDENTITY FULL on %s', leaf) FROM unnest(given) leaf) END;
  UPDATE domino_private.requests SET notices = notices || told WHERE id = request;

  -- A transaction in flight across this one would be decoded in part, so writers are locked out.
  IF widens AND NOT is_foreign THEN
    EXECUTE format('LOCK TABLE %s IN %s MODE', root, CASE WHEN given IS NULL THEN 'SHARE ROW EXCLUSIVE' ELSE 'ACCESS EXCLUSIVE' END);
  END IF;
  PERFORM domino_private.run_everywhere(coalesce(commands, '{}'));
  RETURN QUERY SELECT unnest(told);
END $$;

-- The tables that are published further than their streams need. Publishing more is the job of a backfill.
CREATE OR REPLACE VIEW domino_private.surplus AS
  SELECT relation FROM domino_private.needs WHERE present IS NOT NULL AND (wanted IS NULL OR wanted < present);
