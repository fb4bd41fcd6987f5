-- Giving a stream's table the columns of a new query.

CREATE OR REPLACE FUNCTION domino_private.typed_columns(relation regclass)
RETURNS TABLE (name name, number smallint, type text, collate_clause text) LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT attname, attnum, format_type(atttypid, atttypmod),
    CASE WHEN attcollation <> typcollation THEN ' COLLATE ' || attcollation::regcollation ELSE '' END
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped ORDER BY attnum
$$;

-- The table's columns that the view lacks or has with another type, and those that it must gain.
CREATE OR REPLACE FUNCTION domino_private.column_changes(root regclass, view regclass)
RETURNS TABLE (action text, name name, number smallint, type text, collate_clause text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT CASE WHEN old.name IS NULL THEN 'add' WHEN new.name IS NULL THEN 'drop' ELSE 'retype' END, name, old.number,
    new.type, new.collate_clause
  FROM domino_private.typed_columns(root) old FULL JOIN domino_private.typed_columns(view) new USING (name)
  WHERE (old.type, old.collate_clause) IS DISTINCT FROM (new.type, new.collate_clause) ORDER BY new.number NULLS FIRST
$$;

-- The indexes by which the sink finds rows.
CREATE OR REPLACE FUNCTION domino_private.sink_indexes(root regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT indexrelid FROM pg_index JOIN pg_class ON oid = indexrelid
  WHERE indrelid = root AND relname ~ '^domino_[0-9]+_[0-9a-f]{16}$'
$$;

-- An index or a constraint follows a new type, but would go silently with a column.
CREATE OR REPLACE FUNCTION domino_private.refuse_if_columns_are_used(stream domino_private.streams, view regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  used record;
BEGIN
  SELECT action, name, string_agg(DISTINCT coalesce('stream ' || s.relation::text,
           pg_describe_object('pg_class'::regclass, ev_class, 0), pg_describe_object(classid, objid, objsubid)), ', ') AS users
  INTO used FROM domino_private.column_changes(stream.relation, view)
    JOIN pg_depend ON (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, stream.relation, number)
    LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid) LEFT JOIN domino_private.streams s ON s.query = ev_class
    LEFT JOIN pg_constraint k ON (k.tableoid, k.oid) = (classid, objid)
  WHERE (action = 'drop' OR classid NOT IN ('pg_class'::regclass, 'pg_constraint'::regclass, 'pg_statistic_ext'::regclass))
    AND classid <> 'pg_attrdef'::regclass AND contype IS DISTINCT FROM 'n'
    AND (contype = 'p' AND stream.recipe ? 'primary_key') IS NOT TRUE
    AND (classid, objid) NOT IN (SELECT 'pg_class'::regclass, domino_private.sink_indexes(stream.relation))
    AND NOT starts_with(coalesce(ev_class::regclass::text, ''), format('domino_queries."%s$', stream.id))
  GROUP BY action, name ORDER BY name;
  IF NOT FOUND THEN RETURN; END IF;
  RAISE dependent_objects_still_exist USING HINT = 'Change or drop those first.',
    MESSAGE = format('cannot %s column %I of stream %s, which is used by %s',
                     CASE used.action WHEN 'drop' THEN 'drop' ELSE 'change the type of' END, used.name, stream.relation, used.users);
END $$;

-- Runs DDL on a stream's table as its owner, for it may call a domain's check or an index's function.
CREATE OR REPLACE FUNCTION domino_private.as_owner_of(root regclass, command text) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  SELECT domino_private.execute_as(relowner, 'pg_catalog, pg_temp', 'off', command)
  FROM pg_class WHERE oid = root
$$;

-- Afterwards the sink must be installed anew, and the rows are those of no query. It needs domino.following and
-- domino.internal_modify.
CREATE OR REPLACE FUNCTION domino_private.reshape(stream domino_private.streams, view regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
  root regclass := stream.relation;
  by_cast text;
  by_null text;
  reader regclass;
BEGIN
  SELECT string_agg(clause || CASE action WHEN 'retype' THEN format(' USING %I::%s', name, type) ELSE '' END, ', '),
    string_agg(clause || CASE action WHEN 'retype' THEN ' USING NULL' ELSE '' END, ', ')
  INTO by_cast, by_null FROM domino_private.column_changes(root, view), format(
    CASE action WHEN 'add' THEN 'ADD %I %s%s' WHEN 'drop' THEN 'DROP %I' ELSE 'ALTER %I TYPE %s%s' END, name, type, collate_clause) clause;
  IF by_cast IS NULL THEN RETURN; END IF;
  PERFORM domino_private.refuse_if_columns_are_used(stream, view);
  EXECUTE format('DROP VIEW IF EXISTS %s, %s', domino_private.object_name(stream.id, 'table'), domino_private.object_name(stream.id, 'places'));
  IF by_cast <> by_null THEN
    PERFORM domino_private.run_everywhere(ARRAY(SELECT format('DROP INDEX %s', domino_private.sink_indexes(root))));
  END IF;
  BEGIN
    PERFORM domino_private.as_owner_of(root, format('ALTER TABLE %s %s', root, by_cast));
  EXCEPTION WHEN data_exception OR cannot_coerce OR integrity_constraint_violation THEN
    BEGIN
      PERFORM domino_private.as_owner_of(root, format('ALTER TABLE %s %s', root, by_null));
    EXCEPTION WHEN integrity_constraint_violation THEN
      SELECT s.relation INTO reader FROM domino_private.streams s JOIN domino_private.sources r ON r.stream = s.id
      WHERE has_history AND r.relation IN (SELECT domino_private.tree_of(root));
      IF FOUND THEN
        RAISE dependent_objects_still_exist USING HINT = 'Add a column of the new type instead.', MESSAGE = format(
          'the new types need all rows of stream %s to be written anew, which would change the history of stream %s', root, reader);
      END IF;
      PERFORM domino_private.as_owner_of(root, format('DELETE FROM %s; SET CONSTRAINTS ALL IMMEDIATE', root));
      PERFORM domino_private.as_owner_of(root, format('ALTER TABLE %s %s', root, by_null));
    END;
  END;
  UPDATE domino_private.streams SET shape = domino_private.shape_of(root) WHERE id = stream.id;
END $$;

-- Tells the streams that read a table of DDL that no event trigger has followed.
CREATE OR REPLACE FUNCTION domino_private.follow_own_ddl(root regclass) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  SELECT domino_private.follow_dependencies(ARRAY(SELECT domino_private.tree_of(root)::oid), true);
  SELECT domino_private.follow_table(t, true) FROM domino_private.tree_of(root) t
$$;
