-- domino.alter_source. A stream's view holds the columns that it uses. So the views are loosened, the DDL runs, and
-- each view gets its query back, with whatever types that has now. The service follows after the commit.

-- Each column that the stream's query or ledgers use, as {"table's OID:number": [type, modifier, collation]}.
CREATE OR REPLACE FUNCTION domino_private.columns_in_use(stream domino_private.streams) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT coalesce(jsonb_object_agg(attrelid || ':' || attnum, ARRAY[atttypid::bigint, atttypmod, attcollation::bigint]), '{}')
  FROM pg_attribute WHERE (attrelid, attnum) IN (
    SELECT refobjid, refobjsubid FROM pg_rewrite r JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
    WHERE ev_class = $1.query AND refclassid = 'pg_class'::regclass
    UNION ALL SELECT conrelid, unnest(conkey) FROM domino_private.sources s JOIN pg_constraint ON conrelid = relation
    WHERE s.stream = $1.id AND identity_key IS NOT NULL AND contype = 'p')
$$;

-- For an object with such keys.
CREATE OR REPLACE FUNCTION domino_private.attributes_of(columns jsonb)
RETURNS TABLE (key text, value jsonb, attname name, attribute pg_attribute) LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT key, value, attname, a FROM jsonb_each(columns)
    JOIN pg_attribute a ON (attrelid, attnum) = (split_part(key, ':', 1)::oid, split_part(key, ':', 2)::smallint)
$$;

-- The query is bound anew by its names, which must mean what they did.
CREATE OR REPLACE FUNCTION domino_private.refuse_renames(stream domino_private.streams, was domino_private.loosened) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  renamed text;
BEGIN
  SELECT format('column %I', value #>> '{}') INTO renamed FROM domino_private.attributes_of(was.names)
  WHERE attname <> value #>> '{}' AND NOT (attribute).attisdropped
  UNION ALL SELECT value FROM jsonb_each_text(was.relations) JOIN pg_class ON oid = key::oid WHERE oid::regclass::text <> value;
  IF NOT FOUND THEN RETURN; END IF;
  RAISE feature_not_supported USING MESSAGE = format('domino.alter_source cannot rename %s, which stream %s uses', renamed, stream.relation),
    HINT = 'Rename it by a plain statement, before or after the call.';
END $$;

CREATE OR REPLACE FUNCTION domino_private.keeps_meaning(old jsonb, new pg_attribute) RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT old_collation = new.attcollation::bigint AND CASE
    WHEN (old_type::text, new.atttypid::regtype::text)
      IN (('smallint', 'integer'), ('smallint', 'bigint'), ('integer', 'bigint'), ('character varying', 'text')) THEN true
    WHEN old_type <> new.atttypid THEN false
    WHEN new.atttypmod IN (old_modifier, -1) THEN old_type <> 'bpchar'::regtype OR new.atttypmod = old_modifier
    -- The low half of a numeric's modifier is its scale.
    WHEN old_type = 'numeric'::regtype THEN new.atttypmod > old_modifier AND old_modifier >= 0 AND (new.atttypmod - old_modifier) % 65536 = 0
    ELSE old_type = ANY ('{varchar, varbit, time, timestamp, timestamptz}'::regtype[]) AND new.atttypmod > old_modifier AND old_modifier >= 0 END
  FROM (SELECT (old ->> 0)::oid::regtype, (old ->> 1)::integer, (old ->> 2)::bigint) o(old_type, old_modifier, old_collation)
$$;

CREATE OR REPLACE FUNCTION domino_private.loosen(stream domino_private.streams) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO domino_private.loosened SELECT stream.id, domino_private.query_text(stream.query),
    (SELECT jsonb_object_agg(relation::oid, relation::text) FROM domino_private.readings r WHERE r.stream = $1.id AND function = 0),
    domino_private.columns_in_use(stream),
    (SELECT coalesce(jsonb_object_agg(key, attname), '{}') FROM domino_private.attributes_of(domino_private.columns_in_use(stream))),
    (SELECT coalesce(jsonb_object_agg(relation::oid, regexp_replace(identity_key, ':[0-9]+', '', 'g')), '{}')
     FROM domino_private.sources s WHERE s.stream = $1.id AND identity_key IS NOT NULL)
  ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN RETURN; END IF;
  PERFORM FROM domino_private.streams WHERE id = stream.id FOR NO KEY UPDATE;
  UPDATE domino_private.sources s SET identity_key = NULL WHERE s.stream = $1.id;
  EXECUTE format('DROP VIEW IF EXISTS %s', domino_private.object_name(stream.id, 'definition'));
  EXECUTE (SELECT format('CREATE OR REPLACE VIEW %s WITH (security_invoker) AS SELECT %s', stream.query,
                         string_agg(format('NULL::%s%s AS %I', type, collate_clause, name), ', '))
           FROM domino_private.typed_columns(stream.query));
END $$;

-- Gives whether a column has changed. Raises if the history could not follow.
CREATE OR REPLACE FUNCTION domino_private.check_widening(stream domino_private.streams, was domino_private.loosened, computes boolean)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  changed record;
  reason text;
BEGIN
  SELECT was.names ->> key AS attname, (a).attrelid::regclass, NOT (a).attisdropped AND domino_private.keeps_meaning(value, a) AS is_wider
  INTO changed FROM domino_private.attributes_of(was.columns) c(key, value, name, a)
  WHERE value <> to_jsonb(ARRAY[(a).atttypid::bigint, (a).atttypmod, (a).attcollation::bigint]) ORDER BY is_wider;
  reason := CASE WHEN computes THEN 'USING, or a second change of one type, may give its columns other values'
    WHEN EXISTS (SELECT FROM jsonb_object_keys(was.relations) id WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = id::oid))
    THEN 'a view that it reads was dropped'
    WHEN changed IS NULL THEN NULL
    WHEN NOT changed.is_wider THEN format('the values of column %I of %s would not keep their meaning', changed.attname, changed.attrelid)
    WHEN NOT stream.can_widen OR EXISTS (SELECT FROM domino_private.sources s WHERE s.stream = $1.id AND by_values AND modes ~ '[AUD]')
    THEN 'that is computed or stored in a way that cannot be widened' END;
  IF reason IS NULL THEN RETURN FOUND; END IF;
  RAISE dependent_objects_still_exist USING
    MESSAGE = format('this change would break stream %s: it has history, and %s', stream.relation, reason),
    HINT = 'Drop the stream first, with DROP STREAM ... KEEP TABLE if you need its rows.';
END $$;

-- Gives the view its query back, and the table that query's types.
CREATE OR REPLACE FUNCTION domino_private.tighten(stream domino_private.streams, printed text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  view regclass := stream.query;
  lent text;
  command text;
BEGIN
  PERFORM domino_private.lend_query(stream);
  lent := view::text;
  command := format('CREATE OR REPLACE VIEW %s WITH (security_invoker) AS %s', lent, printed);
  BEGIN
    PERFORM domino_private.execute_as(relowner, concat_ws(', ', 'pg_catalog', nullif(stream.recipe #>> '{settings, search_path}', '')), 'off',
      format('DO %L', format('BEGIN EXECUTE %1$L; EXCEPTION WHEN invalid_table_definition THEN DROP VIEW %2$s; EXECUTE %1$L; END', command, lent)))
    FROM pg_class WHERE oid = stream.relation;
  EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception THEN
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = format('this change would break stream %s: %s', stream.relation, SQLERRM),
      HINT = 'Change its query first, with CREATE OR REPLACE STREAM.';
  END;
  view := lent::regclass;
  PERFORM domino_private.adopt_query(view, relname, stream.id) FROM pg_class WHERE oid = stream.relation;
  UPDATE domino_private.streams SET query = view WHERE id = stream.id;
  IF view = stream.query THEN RETURN; END IF;
  PERFORM domino_private.loosen(s) FROM domino_private.streams s WHERE s.query IN (
    SELECT ev_class FROM domino_private.column_changes(stream.relation, view) c, domino_private.tree_of(stream.relation) t,
      pg_attribute, pg_depend, pg_rewrite r
    WHERE (attrelid, attname) = (t, c.name) AND (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, t, attnum)
      AND (classid, objid) = (r.tableoid, r.oid))
    OR s.id IN (SELECT k.stream FROM domino_private.sources k WHERE k.relation = $1.relation AND identity_key IS NOT NULL);
  PERFORM domino_private.reshape(stream, view);
END $$;

-- Loosens the streams that use a column, or read a view, which the statement seems to name.
CREATE OR REPLACE FUNCTION domino._loosen_streams(sql text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
  words name[] := ARRAY(SELECT word FROM domino_private.words_of(sql));
  named oid[] := ARRAY(SELECT oid FROM pg_class WHERE relname = ANY (words) AND relkind IN ('v', 'm')
                       UNION SELECT domino_private.tree_of(oid) FROM pg_class WHERE relname = ANY (words));
  was_following boolean := domino_private.set_following(true);
  call record;
BEGIN
  IF NOT EXISTS (SELECT FROM domino_private.streams) THEN PERFORM domino_private.adopt_definitions(); END IF;
  -- A function that computes for a stream may hold a table's row type. The stream's next plan makes it again.
  FOR call IN SELECT DISTINCT p.oid::regprocedure AS function, s.id FROM domino_private.streams s, pg_proc p
      WHERE NOT has_history AND pronamespace = 'domino_queries'::regnamespace AND starts_with(proname, s.id || '$call')
        AND prosqlbody IS NOT NULL AND EXISTS (
          SELECT FROM pg_class c JOIN pg_type t ON t.oid = reltype, pg_depend d
          WHERE c.oid = ANY (named) AND (d.classid, d.objid, d.refclassid) = (p.tableoid, p.oid, t.tableoid)
            AND d.refobjid IN (t.oid, t.typarray)) LOOP
    PERFORM domino_private.loosen(s) FROM domino_private.streams s WHERE id = call.id AND query IS NOT NULL;
    EXECUTE format('DROP FUNCTION %s', call.function);
  END LOOP;
  PERFORM domino_private.loosen(s) FROM (SELECT * FROM domino_private.streams WHERE query IS NOT NULL ORDER BY id) s
  WHERE EXISTS (SELECT FROM jsonb_object_keys(domino_private.columns_in_use(s)) used, pg_attribute JOIN pg_class c ON c.oid = attrelid
                WHERE attrelid = ANY (named) AND used = attrelid || ':' || attnum AND (attname = ANY (words) OR relkind IN ('v', 'm')));
  PERFORM domino_private.set_following(was_following);
END $$;

CREATE OR REPLACE FUNCTION domino._tighten_streams(sql text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off
SET standard_conforming_strings = on SET quote_all_identifiers = off AS $$
DECLARE
  -- Migration tools write a USING that only casts.
  computes boolean := regexp_replace(sql,
    $re$\malter\s+(?:column\s+)?"?([^\s"]+)"?\s+(?:set\s+data\s+)?type\s+([^;]+)\s+using\s+"?\1"?(?:\s*::\s*\2)?\s*(?=,|;|$)$re$, '', 'gi')
    ~* $re$\mtype\M[^;]*\musing\M$re$
    -- The first of two changes may lose what the second would have kept.
    OR EXISTS (
      SELECT FROM string_to_table(lower(replace(sql, '"', '')), ';') statement,
        regexp_matches(statement, $re$\malter\s+(?:column\s+)?(\S+)\s+(?:set\s+data\s+)?type\M$re$, 'g') changed
      GROUP BY substring(statement FROM $re$\mtable\s+(?:if\s+exists\s+)?(?:only\s+)?(?:\S+\.)?([^\s.]+)$re$), changed HAVING count(*) > 1);
  was_following boolean := domino_private.set_following(true);
  could_modify text := current_setting('domino.internal_modify', true);
  direct bigint[] := ARRAY(SELECT stream FROM domino_private.loosened);
  was domino_private.loosened;
  one domino_private.streams;
  is_built_on_history boolean;
  has_changed boolean;
BEGIN
  PERFORM set_config('domino.internal_modify', 'on', true);
  LOOP
    DELETE FROM domino_private.loosened WHERE stream = (SELECT min(stream) FROM domino_private.loosened) RETURNING * INTO was;
    EXIT WHEN NOT FOUND;
    SELECT * INTO one FROM domino_private.streams WHERE id = was.stream;
    PERFORM domino_private.refuse_renames(one, was);
    is_built_on_history := one.has_history AND NOT one.severed
      AND EXISTS (SELECT FROM domino_private.progress WHERE stream = one.id AND generation <> 0);
    has_changed := CASE WHEN is_built_on_history THEN domino_private.check_widening(one, was, computes AND one.id = ANY (direct))
                        ELSE true END;
    IF has_changed THEN
      UPDATE domino_private.streams SET widened = true WHERE id = one.id AND is_built_on_history;
      PERFORM domino_private.revise(one.id);
    END IF;
    UPDATE domino_private.readings SET relation = coalesce(to_regclass(was.relations ->> relation::oid::text), relation)
    WHERE stream = one.id AND modes IS NOT NULL AND NOT EXISTS (SELECT FROM pg_class WHERE oid = relation);
    PERFORM domino_private.tighten(one, was.query);
    PERFORM domino_private.write_definition(one.id);

    -- A key of other columns is no widening.
    PERFORM domino_private.refuse_or_sever(ARRAY[one.id], format('it knows the rows of %s by their primary key', key::oid::regclass), true)
    FROM jsonb_each_text(was.keys) WHERE regexp_replace(domino_private.key_of(key::oid), ':[0-9]+', '', 'g') IS DISTINCT FROM value;
    UPDATE domino_private.sources SET identity_key = domino_private.key_of(relation) WHERE stream = one.id AND was.keys ? relation::oid::text;
    PERFORM domino_private.follow_own_ddl(relation) FROM domino_private.sources WHERE stream = one.id;
    PERFORM domino_private.follow_own_ddl(one.relation);
  END LOOP;
  PERFORM domino_private.set_following(was_following), set_config('domino.internal_modify', coalesce(could_modify, ''), true);
END $$;

CREATE OR REPLACE PROCEDURE domino.alter_source(sql text) LANGUAGE plpgsql AS $$
BEGIN
  IF NOT pg_catalog.has_function_privilege('domino._loosen_streams(pg_catalog.text)', 'EXECUTE') THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied to change what streams use',
      HINT = 'Only superusers and members of domino_admin may.';
  END IF;
  PERFORM domino._loosen_streams(sql);
  EXECUTE sql;
  PERFORM domino._tighten_streams(sql);
END $$;
