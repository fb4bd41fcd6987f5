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

-- Notes what it replaces, and returns whether the table had another identity.
CREATE OR REPLACE FUNCTION domino_private.set_full_identity(target regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  present "char" := (SELECT relreplident FROM pg_class WHERE oid = target);
BEGIN
  IF present = 'f' THEN RETURN false; END IF;
  -- The service and domino.sync may find the same change at once; the second must see what the first did.
  EXECUTE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', target);
  present := (SELECT relreplident FROM pg_class WHERE oid = target);
  IF present = 'f' THEN RETURN false; END IF;
  DELETE FROM domino_private.identities WHERE leaf = target;
  INSERT INTO domino_private.identities VALUES (target, present, (
    SELECT c.relname FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid WHERE indrelid = target AND indisreplident));
  EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', target);
  RETURN true;
END $$;

-- Gives a table REPLICA IDENTITY FULL if a stream needs its old rows, and takes that back if none does.
-- Returns whether it gave it.
CREATE OR REPLACE FUNCTION domino_private.align_identity(target regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  present "char" := (SELECT relreplident FROM pg_class WHERE oid = target);
  was domino_private.identities;
BEGIN
  IF present IS NOT NULL AND EXISTS (
      SELECT FROM domino_private.leaves JOIN domino_private.tables USING (relation) WHERE leaf = target AND retracts) THEN
    RETURN domino_private.set_full_identity(target);
  END IF;

  DELETE FROM domino_private.identities WHERE leaf = target RETURNING * INTO was;
  IF NOT FOUND OR present IS DISTINCT FROM 'f' THEN RETURN false; END IF;
  IF EXISTS (SELECT FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
             WHERE indrelid = target AND c.relname = was.previous_index AND indisunique AND indimmediate) THEN
    EXECUTE format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', target, was.previous_index);
  ELSIF (was.previous <> 'n' AND domino_private.key_of(target) IS NOT NULL) OR NOT EXISTS (
      -- The application has since published the table, and its updates work only thanks to FULL.
      SELECT FROM pg_publication p WHERE (p.pubupdate OR p.pubdelete)
        AND domino_private.publishes(p.oid, ARRAY(SELECT domino_private.lineage_of(ARRAY[target::oid])))) THEN
    EXECUTE format('ALTER TABLE %s REPLICA IDENTITY %s', target,
                   CASE was.previous WHEN 'n' THEN 'NOTHING' ELSE 'DEFAULT' END);
  END IF;
  RETURN false;
END $$;

CREATE OR REPLACE FUNCTION domino_private.publication_for(retracts boolean) RETURNS name
LANGUAGE sql IMMUTABLE RETURN CASE WHEN retracts THEN 'domino_changes' ELSE 'domino_inserts' END::name;

CREATE OR REPLACE FUNCTION domino_private.is_published(root regclass, retracts boolean) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT EXISTS (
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

-- Publishes a table as its streams need it, or no longer. Returns the tables that it gave REPLICA IDENTITY FULL.
-- It may wait for heavy locks, so the caller sets a short lock_timeout and tries again.
CREATE OR REPLACE FUNCTION domino_private.align(root regclass) RETURNS SETOF regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  need record;
  reason text;
  touched regclass[];
  leaf regclass;
  publication name;
BEGIN
  PERFORM pg_advisory_xact_lock(1685024106, root::oid::integer);
  SELECT wanted, present INTO need FROM domino_private.needs WHERE relation = root;
  IF need.wanted IS NOT DISTINCT FROM need.present THEN RETURN; END IF;

  IF need.wanted IS NOT NULL AND (need.present IS NULL OR need.wanted) THEN
    -- A transaction in flight across this one would be decoded in part, so writers are locked out.
    EXECUTE format('LOCK TABLE %s IN %s MODE', root, CASE WHEN need.wanted AND EXISTS (
      SELECT FROM domino_private.leaves_of(root) l JOIN pg_class ON oid = l WHERE relreplident <> 'f')
      THEN 'ACCESS EXCLUSIVE' ELSE 'SHARE ROW EXCLUSIVE' END);
    reason := domino_private.objection_to(root, need.wanted);
    IF reason IS NOT NULL THEN
      RAISE feature_not_supported USING MESSAGE = format('cannot stream from %s: %s', root, reason);
    END IF;
  END IF;

  touched := ARRAY(SELECT l.leaf FROM domino_private.leaves l WHERE relation = root
                   UNION SELECT domino_private.leaves_of(root));
  IF need.wanted IS NULL THEN
    DELETE FROM domino_private.tables WHERE relation = root;
  ELSIF need.present IS NULL THEN
    INSERT INTO domino_private.tables VALUES (root, need.wanted, domino_private.columns_of(root));
    INSERT INTO domino_private.leaves SELECT root, l, domino_private.attachment_of(root, l)
    FROM domino_private.leaves_of(root) l;
  ELSE
    UPDATE domino_private.tables SET retracts = need.wanted WHERE relation = root;
  END IF;

  FOR publication IN SELECT pubname FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
                     WHERE prrelid = root AND pubname IN ('domino_changes', 'domino_inserts') LOOP
    EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s', publication, root);
  END LOOP;
  FOREACH leaf IN ARRAY touched LOOP
    IF domino_private.align_identity(leaf) THEN RETURN NEXT leaf; END IF;
  END LOOP;
  IF need.wanted IS NOT NULL THEN
    EXECUTE format('ALTER PUBLICATION %I ADD TABLE ONLY %s', domino_private.publication_for(need.wanted), root);
  END IF;
END $$;
