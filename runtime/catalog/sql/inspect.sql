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

-- By the columns' numbers, a text that differs after any DDL on the column.
CREATE OR REPLACE FUNCTION domino_private.column_versions_of(relation regclass) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT jsonb_object_agg(attnum, xmin::text) FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped
$$;

-- A stream table's columns, in words that a dump, an upgrade and every setting leave alone.
CREATE OR REPLACE FUNCTION domino_private.shape_of(relation regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT coalesce(string_agg(format('"%s" %s %s', replace(attname, '"', '""'), atttypmod,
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

-- The leaves, each with a text that differs after it, or a partition above it, was detached and attached again.
CREATE OR REPLACE FUNCTION domino_private.attachments_of(root regclass) RETURNS TABLE (leaf regclass, attachment text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  WITH RECURSIVE tree(id, ids, versions) AS (
    SELECT root::oid, '{}'::oid[], '{}'::text[]
    UNION ALL
    SELECT inhrelid, ids || inhrelid, versions || i.xmin::text FROM tree JOIN pg_inherits i ON inhparent = id)
  SELECT id, (SELECT coalesce(string_agg(version, ',' ORDER BY part), '') FROM unnest(ids, versions) u(part, version))
  FROM tree WHERE id IN (SELECT domino_private.leaves_of(root))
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

-- Whether every stream is yet to be planned in this database, as after a dump was restored.
CREATE OR REPLACE FUNCTION domino_private.is_restored() RETURNS boolean
LANGUAGE sql STABLE RETURN domino_private.has_moved() OR NOT EXISTS (SELECT FROM domino_private.streams WHERE plan <> '');

CREATE OR REPLACE FUNCTION domino_private.has_event_triggers() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN count(*) = 3 FROM pg_event_trigger
  WHERE evtname IN ('domino_ddl', 'domino_drop', 'domino_rewrite') AND evtenabled <> 'D';
END $$;

CREATE OR REPLACE FUNCTION domino_private.publishes(publication oid, relations oid[]) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT EXISTS (SELECT FROM pg_publication WHERE oid = publication AND puballtables)
    OR EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = publication AND prrelid = ANY (relations))
    OR EXISTS (SELECT FROM pg_publication_namespace n JOIN pg_class c ON c.relnamespace = n.pnnspid
               WHERE n.pnpubid = publication AND c.oid = ANY (relations))
$$;
