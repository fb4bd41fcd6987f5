-- CREATE OR REPLACE STREAM. The new query is a draft: a stream with an empty table of its own, which no view shows.
-- Once it has its result, one transaction gives it the table, and ends the old stream.

-- Makes a new stream a draft, and gives whether it differs from the stream that it is to replace.
CREATE OR REPLACE FUNCTION domino_private.make_draft(target bigint, replaced bigint, written text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  draft domino_private.streams := (SELECT s FROM domino_private.streams s WHERE id = target);
  old domino_private.streams := (SELECT s FROM domino_private.streams s WHERE id = replaced);
BEGIN
  IF EXISTS (SELECT FROM pg_class d, pg_class o WHERE (d.oid, o.oid) = (draft.relation, old.relation)
               AND d.relkind = 'p' AND pg_get_partkeydef(d.oid) IS DISTINCT FROM pg_get_partkeydef(o.oid)) THEN
    RAISE feature_not_supported USING MESSAGE = format('cannot change how stream %s is partitioned', old.relation),
      HINT = 'Its table stays the same table. Create a stream under another name.';
  END IF;
  IF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL
     AND draft.recipe #> '{distributed_by, 0}' IS DISTINCT FROM old.recipe #> '{distributed_by, 0}' THEN
    RAISE feature_not_supported USING MESSAGE = format('cannot change how stream %s is distributed', old.relation),
      HINT = 'Its table stays the same table. Create a stream under another name.';
  END IF;
  IF domino_private.is_same_stream(draft, old, written) THEN RETURN false; END IF;
  PERFORM domino_private.refuse_if_columns_are_used(old, draft.query);
  EXECUTE format('ALTER TABLE %s SET SCHEMA domino_queries', draft.relation);
  RETURN true;
END $$;

-- `written` is the first one's query without STREAMING. If that is the other's as it is printed, the two are the same,
-- although the server may print it differently once more.
CREATE OR REPLACE FUNCTION domino_private.is_same_stream(one domino_private.streams, other domino_private.streams, written text)
RETURNS boolean LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT other.query IS NOT NULL AND one.recipe -> 'on_purge' = other.recipe -> 'on_purge'
    AND domino_private.meaning_text(one, CASE printed WHEN written THEN printed ELSE domino_private.query_text(one.query) END)
      = domino_private.meaning_text(other, printed)
  FROM domino_private.query_text(other.query) printed
$$;

-- The names of a table's primary key, in order.
CREATE OR REPLACE FUNCTION domino_private.key_names(root regclass) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT jsonb_agg(attname ORDER BY place) FROM pg_constraint, unnest(conkey) WITH ORDINALITY k(number, place), pg_attribute
  WHERE conrelid = root AND contype = 'p' AND (attrelid, attnum) = (root, number)
$$;

-- Readers are kept out only if the table's columns or key change.
CREATE OR REPLACE FUNCTION domino_private.lock_for_switch(target bigint) RETURNS domino_private.streams
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  draft domino_private.streams := (SELECT s FROM domino_private.streams s WHERE id = target);
  old domino_private.streams;
BEGIN
  SELECT * INTO old FROM domino_private.streams WHERE id = draft.replaces FOR UPDATE;
  IF NOT EXISTS (SELECT FROM pg_class WHERE oid = old.relation) THEN
    RAISE undefined_table USING MESSAGE = 'the stream was dropped';
  END IF;
  EXECUTE format('LOCK TABLE %s IN %s MODE', old.relation, CASE
    WHEN EXISTS (SELECT FROM domino_private.column_changes(old.relation, draft.query))
      OR old.recipe -> 'primary_key' IS DISTINCT FROM draft.recipe -> 'primary_key' THEN 'ACCESS EXCLUSIVE' ELSE 'SHARE ROW EXCLUSIVE' END);
  RETURN old;
END $$;

-- The sinks of both must be gone. Gives whether the table yet lacks the new primary key, which must wait for the new rows.
CREATE OR REPLACE FUNCTION domino_private.switch_to_draft(target bigint, keeps_errors boolean) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  old domino_private.streams := domino_private.lock_for_switch(target);
  draft domino_private.streams := (SELECT s FROM domino_private.streams s WHERE id = target);
  root regclass := old.relation;
  old_key jsonb := domino_private.key_names(root);
BEGIN
  IF old.recipe ? 'primary_key' AND old_key IS DISTINCT FROM draft.recipe -> 'primary_key' THEN
    PERFORM domino_private.run_everywhere(ARRAY(
      SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', root, conname) FROM pg_constraint WHERE conrelid = root AND contype = 'p'));
    PERFORM domino_private.run_everywhere(ARRAY(
      SELECT format('ALTER TABLE %s ALTER %I DROP NOT NULL', root, name) FROM jsonb_array_elements_text(old_key) name
      UNION ALL SELECT format('ALTER TABLE %s REPLICA IDENTITY FULL', domino_private.tree_of(root))));
  END IF;
  PERFORM domino_private.reshape(old, draft.query);
  PERFORM domino_private.inherit_row_security(old.id, ARRAY(SELECT relation::oid FROM domino_private.sources WHERE stream = target));

  UPDATE domino_private.errors SET stream = target WHERE stream = old.id AND keeps_errors;
  DELETE FROM domino_private.streams WHERE id = old.id;
  PERFORM domino_private.run(ARRAY(SELECT format('DROP VIEW %s CASCADE', old.query) FROM pg_class WHERE oid = old.query));
  UPDATE domino_private.streams SET relation = root, shape = domino_private.shape_of(root), replaces = NULL,
    owner = (SELECT relowner FROM pg_class WHERE oid = root),
    partitions = old.partitions, purged = old.purged AND keeps_errors, drifts = old.drifts WHERE id = target;
  EXECUTE format('DROP TABLE %s', draft.relation);
  PERFORM domino_private.adopt_query(draft.query, relname, target) FROM pg_class WHERE oid = root;
  PERFORM domino_private.write_definition(target);
  PERFORM domino_private.follow_own_ddl(root);
  RETURN draft.recipe ? 'primary_key' AND domino_private.key_names(root) IS DISTINCT FROM draft.recipe -> 'primary_key';
END $$;

CREATE OR REPLACE FUNCTION domino_private.add_declared_key(target bigint) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  SELECT domino_private.as_owner_of(relation, format('ALTER TABLE %s ADD PRIMARY KEY %s', relation,
                                                     domino_private.name_list(recipe -> 'primary_key')))
  FROM domino_private.streams WHERE id = target
$$;
