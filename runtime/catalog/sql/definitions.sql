-- Definitions are schema. Beside the view of its query, each stream has a view of one constant row with all else that
-- defines it. A dump has both even without the data, and the catalog's rows are made again from them.

CREATE OR REPLACE FUNCTION domino_private.recipe_of(plan jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE RETURN jsonb_strip_nulls(jsonb_build_object(
  'name', plan -> 'name', 'with_data', plan -> 'with_data', 'settings', plan #> '{settings, values}',
  'on_purge', CASE WHEN plan ? 'keeps_purged' THEN 'keep' ELSE 'retract' END,
  'primary_key', (SELECT jsonb_agg(plan #> '{sink, names}' -> place::integer) FROM jsonb_array_elements(plan #> '{sink, locator}') place
                  WHERE plan #> '{sink, declared_key}' = 'true'),
  'distributed_by', (SELECT jsonb_agg(plan #> '{sink, names}' -> place::integer) FROM jsonb_array_elements(plan -> 'distributed_by') place)));

CREATE OR REPLACE FUNCTION domino_private.object_name(stream bigint, part text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN 'domino_queries."' || stream::text || '$' || part || '"';

-- Call it after each change of what it holds.
CREATE OR REPLACE FUNCTION domino_private.write_definition(target bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET IntervalStyle = postgres AS $$
DECLARE
  one domino_private.streams;
  holder text := domino_private.object_name(target, 'definition');
BEGIN
  UPDATE domino_private.streams SET recipe = domino_private.recipe_of(plan::jsonb) WHERE id = target AND plan <> '';
  UPDATE domino_private.streams SET definition = domino._definition(id) WHERE id = target RETURNING * INTO one;
  IF (SELECT count(*) FROM pg_class WHERE oid IN (one.query, one.relation)) < 2 OR one.replaces IS NOT NULL THEN RETURN; END IF;
  EXECUTE (
    SELECT format('CREATE OR REPLACE VIEW %s AS SELECT %L::regclass AS relation, %L::regclass AS query, '
                  'ARRAY[%s]::regclass[] AS mentions, %L::text[] AS modes, ARRAY[%s]::regclass[] AS follows, %L::jsonb AS options',
      holder, one.relation, one.query, string_agg(format('%L::regclass', relation), ', ' ORDER BY relation::text),
      array_agg(modes ORDER BY relation::text),
      (SELECT string_agg(DISTINCT format('%L::regclass', t.relation), ', ') FROM domino_private.sources s
         JOIN domino_private.streams t ON t.relation = coalesce(pg_partition_root(s.relation), s.relation) WHERE s.stream = target),
      jsonb_build_object('dialect', one.dialect, 'version', one.version, 'on_error', one.on_error, 'clock', one.clock_period::text,
                         'has_history', one.has_history, 'aggregates', one.aggregates, 'recipe', one.recipe,
                         'stream_group', one.stream_group))
    FROM domino_private.readings r JOIN pg_class ON oid = relation WHERE stream = target AND modes IS NOT NULL);
  EXECUTE format('ALTER VIEW %s OWNER TO %s', holder, domino_private.service_role());
  PERFORM domino_private.grant_query(holder::regclass);
END $$;

-- `follows` has the tables of the streams that it reads.
CREATE OR REPLACE FUNCTION domino._definitions()
RETURNS TABLE (id bigint, relation regclass, query regclass, mentions regclass[], modes text[], follows regclass[], options jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  view record;
BEGIN
  FOR view IN SELECT oid::regclass AS name, split_part(relname, '$', 1) AS stream FROM pg_class
              WHERE relnamespace = 'domino_queries'::regnamespace AND relname ~ '^[0-9]+[$]definition$' LOOP
    RETURN QUERY EXECUTE format('SELECT %L::bigint, * FROM %s', view.stream, view.name);
  END LOOP;
END $$;

-- Only its owner is sure to see them, unless row security is forced.
CREATE OR REPLACE FUNCTION domino_private.has_rows(root regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF (SELECT relforcerowsecurity FROM pg_class WHERE oid = root) THEN
    RETURN EXISTS (SELECT FROM domino_private.tree_of(root) t WHERE pg_relation_size(t) > 0);
  END IF;
  PERFORM domino_private.as_owner_of(root, format('SELECT set_config(''domino.has_rows'', EXISTS (SELECT FROM %s)::text, true)', root));
  RETURN current_setting('domino.has_rows');
END $$;

-- Gives each definition that the catalog lacks its rows there. The service then plans and fills it.
CREATE OR REPLACE FUNCTION domino_private.adopt_definitions() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  found_one record;
  has_rows boolean;
  leftover text;
BEGIN
  FOR found_one IN SELECT * FROM domino._definitions() WHERE id NOT IN (SELECT id FROM domino_private.streams) LOOP
    INSERT INTO domino_private.streams (id, relation, shape, owner, query, definition, dialect, version, on_error, plan,
                                        has_history, aggregates, types, state, building, clock_period, recipe, stream_group, partitions)
    SELECT found_one.id, oid, domino_private.shape_of(oid), relowner, found_one.query, '', dialect, version, on_error, '',
      has_history, aggregates, '{}', 'running', true, clock, recipe, stream_group,
      ARRAY(SELECT t::oid FROM domino_private.tree_of(oid) t WHERE t <> oid ORDER BY 1)
    FROM pg_class, jsonb_to_record(found_one.options) o(dialect text, version integer, on_error text, clock interval,
                                                        has_history boolean, aggregates boolean, recipe jsonb, stream_group text)
    WHERE oid = found_one.relation;
    INSERT INTO domino_private.readings
    SELECT found_one.id, relation, 0, 0, 0, 0, false, modes FROM unnest(found_one.mentions, found_one.modes) m(relation, modes);
    -- Until it is planned, domino.sync knows from these which streams it must follow.
    INSERT INTO domino_private.sources SELECT found_one.id, unnest(found_one.follows), 'I', false, NULL, false;

    -- The dump had the stream's rows, but not the catalog's.
    has_rows := CASE found_one.options -> 'has_history' WHEN 'true' THEN domino_private.has_rows(found_one.relation) ELSE false END;
    INSERT INTO domino_private.progress (stream, generation) VALUES (found_one.id, has_rows::integer);
    PERFORM domino_private.set_state(found_one.id, 'failed', 'severed', 'its history was not restored with its rows, which are '
      'kept; REFRESH STREAM ... DISCARD HISTORY computes it anew', NULL) WHERE has_rows;
  END LOOP;

  -- What is left of a stream that was failed or unfinished when it was dumped.
  PERFORM setval('domino_private.streams_id_seq', max(split_part(relname, '$', 1)::bigint)) FROM pg_class
  WHERE relnamespace = 'domino_queries'::regnamespace AND relname ~ '^[0-9]+[$]'
  HAVING max(split_part(relname, '$', 1)::bigint) >= (SELECT last_value FROM domino_private.streams_id_seq);
  FOR leftover IN SELECT format('DROP %s IF EXISTS %s CASCADE', CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END, oid::regclass)
                  FROM pg_class, substring(relname FROM '^(?:([0-9]+)[$].*)$') stream
                  WHERE relnamespace = 'domino_queries'::regnamespace AND relkind IN ('v', 'r', 'p')
                    AND stream IS NOT NULL AND stream::bigint NOT IN (SELECT id FROM domino_private.streams) LOOP
    EXECUTE leftover;
  END LOOP;
  PERFORM domino_private.unguard(tgrelid) FROM pg_trigger
  WHERE tgfoid = 'domino_private.guard'::regproc AND tgname = 'domino_guard'
    AND tgrelid NOT IN (SELECT domino_private.tree_of(relation) FROM domino_private.streams);
END $$;
