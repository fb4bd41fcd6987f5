-- Reading PostgreSQL's catalog. Nothing here locks a user's table.

CREATE OR REPLACE FUNCTION domino_private.leaves_of(root regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  WITH RECURSIVE tree(id) AS (
    SELECT root::oid
    UNION ALL
    SELECT i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.id
      JOIN pg_class child ON child.oid = i.inhrelid
    WHERE child.relispartition AND NOT i.inhdetachpending)
  SELECT c.oid::regclass FROM tree JOIN pg_class c ON c.oid = tree.id WHERE c.relkind <> 'p'
$$;

-- The relations and their ancestors.
CREATE OR REPLACE FUNCTION domino_private.lineage_of(relations oid[]) RETURNS SETOF oid
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  WITH RECURSIVE line(id) AS (
    SELECT unnest(relations)
    UNION
    SELECT i.inhparent FROM line JOIN pg_inherits i ON i.inhrelid = line.id)
  SELECT id FROM line
$$;

-- The types and all that they are made of.
CREATE OR REPLACE FUNCTION domino_private.parts_of(types oid[]) RETURNS SETOF oid
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
  WITH RECURSIVE part(id) AS (
    SELECT unnest(types)
    UNION
    SELECT inner_type FROM part JOIN pg_type t ON t.oid = part.id, LATERAL (
      SELECT t.typbasetype
      UNION ALL SELECT t.typelem WHERE t.typlen = -1
      UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
      UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) made_of(inner_type)
    WHERE inner_type <> 0)
  SELECT id FROM part
$$;

-- The columns that the WAL carries on every version, as "number:type:name in hex", with commas between.
CREATE OR REPLACE FUNCTION domino_private.columns_of(relation regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT coalesce(string_agg(format('%s:%s:%s', attnum, atttypid, encode(convert_to(attname, 'UTF8'), 'hex')),
                             ',' ORDER BY attnum), '')
  FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
$$;

-- A stream table's columns, in words that a dump and restore leave alone.
CREATE OR REPLACE FUNCTION domino_private.shape_of(relation regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT coalesce(string_agg(format('%I %s %s', attname, atttypmod,
                                    CASE WHEN atttypid < 16384 THEN atttypid END), ',' ORDER BY attnum), '')
  FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped
$$;

-- The primary key as "number:type" of each column; NULL if there is none, or if it is deferrable.
CREATE OR REPLACE FUNCTION domino_private.key_of(relation regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT string_agg(format('%s:%s', a.attnum, a.atttypid), ',' ORDER BY a.attnum)
  FROM pg_constraint c JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
  WHERE c.conrelid = relation AND c.contype = 'p' AND NOT c.condeferrable
$$;

-- Differs after the leaf, or a partition between it and the root, was detached and attached again.
CREATE OR REPLACE FUNCTION domino_private.attachment_of(root regclass, leaf regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT coalesce(string_agg(xmin::text, ',' ORDER BY inhrelid), '') FROM pg_inherits
  WHERE inhrelid = ANY (ARRAY(SELECT domino_private.lineage_of(ARRAY[leaf::oid])
                              EXCEPT SELECT domino_private.lineage_of(ARRAY[root::oid])))
$$;

-- Whether the database was restored or upgraded, and the service has not yet seen that the catalog's OIDs are void.
CREATE OR REPLACE FUNCTION domino_private.has_moved() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM domino_private.feeds, pg_control_system() c, pg_database d
    WHERE stream = 0 AND datname = current_database() AND origin <> concat_ws(' ',
      c.system_identifier + CASE WHEN c.system_identifier < 0 THEN 18446744073709551616 ELSE 0 END,
      d.oid, 'domino_private.streams'::regclass::oid));
END $$;

CREATE OR REPLACE FUNCTION domino_private.has_event_triggers() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN count(*) = 3 FROM pg_event_trigger
  WHERE evtname IN ('domino_ddl', 'domino_drop', 'domino_rewrite') AND evtenabled <> 'D';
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
  SELECT format('%s is unlogged, temporary or foreign, so its changes are not in the WAL', oid::regclass)
  INTO reason FROM pg_class WHERE oid = ANY (leaves) AND (relpersistence <> 'p' OR relkind <> 'r');
  IF FOUND THEN RETURN reason; END IF;

  SELECT format('%s inherits from %s', inhrelid::regclass, root) INTO reason
  FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = root AND NOT c.relispartition;
  IF FOUND THEN RETURN reason; END IF;

  SELECT format('column %I of %s holds values of type %s inside another type, which the server cannot send in binary',
                a.attname, root, inner_type.oid::regtype)
  INTO reason
  FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid,
    LATERAL domino_private.parts_of(ARRAY[t.oid]) part JOIN pg_type inner_type ON inner_type.oid = part
  WHERE a.attrelid = root AND a.attnum > 0 AND t.typsend::oid <> 0 AND inner_type.typsend::oid = 0
    AND (t.typtype <> 'b' OR t.typelem <> 0);
  IF FOUND THEN RETURN reason; END IF;
  IF NOT retracts THEN RETURN NULL; END IF;

  family := ARRAY(SELECT domino_private.lineage_of(leaves || root::oid));
  SELECT format('publication %I has a column list for %s, so REPLICA IDENTITY FULL would make updates and deletes fail',
                p.pubname, r.prrelid::regclass)
  INTO reason FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
  WHERE r.prrelid = ANY (family) AND r.prattrs IS NOT NULL AND (p.pubupdate OR p.pubdelete);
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

CREATE OR REPLACE FUNCTION domino_private.publishes(publication oid, relations oid[]) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT EXISTS (SELECT FROM pg_publication WHERE oid = publication AND puballtables)
    OR EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = publication AND prrelid = ANY (relations))
    OR EXISTS (SELECT FROM pg_publication_namespace n JOIN pg_class c ON c.relnamespace = n.pnnspid
               WHERE n.pnpubid = publication AND c.oid = ANY (relations))
$$;
