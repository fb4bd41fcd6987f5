-- The beginning and the end of a stream's objects.

CREATE OR REPLACE FUNCTION domino_private.service_role() RETURNS regrole
LANGUAGE sql STABLE RETURN (SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'domino_private');

-- Anyone may read a stream's view, for it checks its reader's privileges. What default privileges gave goes.
CREATE OR REPLACE FUNCTION domino_private.grant_query(view regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM domino_private.run(ARRAY(
    SELECT DISTINCT format('REVOKE ALL ON %s FROM %s CASCADE', view, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
    FROM pg_class, aclexplode(relacl) WHERE oid = view AND grantee <> relowner));
  EXECUTE format('GRANT SELECT ON %s TO PUBLIC', view);
  EXECUTE format('COMMENT ON VIEW %s IS %L', view,
    'Part of a Domino stream. To change the type of a column that it uses, run the DDL through '
    'CALL domino.alter_source(''ALTER TABLE ...''). To stop using a column, run CREATE OR REPLACE STREAM.');
END $$;

-- Moves a stream's view to our schema, names it after the stream, and takes it from its creator.
CREATE OR REPLACE FUNCTION domino_private.adopt_query(view regclass, stream_name name, stream bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  spare name := format('%s (stream %s)', left(stream_name, 8), stream);
BEGIN
  IF (SELECT relname <> spare FROM pg_class WHERE oid = view) THEN
    EXECUTE format('ALTER VIEW %s RENAME TO %I', view, spare);
  END IF;
  EXECUTE format('ALTER VIEW %s SET SCHEMA domino_queries', view);
  EXECUTE format('ALTER VIEW %s OWNER TO %s', view, domino_private.service_role());
  PERFORM domino_private.grant_query(view);
  -- Names like "1$row" are the sink's.
  IF stream_name !~ '^[0-9]+[$]' THEN
    BEGIN
      EXECUTE format('ALTER VIEW %s RENAME TO %I', view, stream_name);
    EXCEPTION WHEN duplicate_table OR duplicate_object OR unique_violation THEN
      NULL;  -- A stream of another schema has the name.
    END;
  END IF;
END $$;

-- Lets the stream's owner replace its view, until domino_private.adopt_query takes it back.
CREATE OR REPLACE FUNCTION domino_private.lend_query(stream domino_private.streams) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  EXECUTE format('ALTER VIEW %s RENAME TO %I', stream.query, format('domino stream %s', stream.id));
  PERFORM domino_private.run(ARRAY[format('ALTER VIEW %s SET SCHEMA %s', stream.query, relnamespace::regnamespace)])
  FROM pg_class WHERE oid = stream.relation;
  PERFORM domino_private.run(ARRAY[format('ALTER VIEW %s OWNER TO %s', stream.query, relowner::regrole)])
  FROM pg_class WHERE oid = stream.relation;
END $$;

-- Makes a stream's table, with its partitions, an ordinary one.
CREATE OR REPLACE FUNCTION domino_private.release_table(root regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  part regclass;
BEGIN
  FOR part IN SELECT domino_private.tree_of(root) LOOP
    PERFORM domino_private.unguard(part);
    CONTINUE WHEN domino_private.key_of(part) IS NOT NULL;
    INSERT INTO domino_private.identities VALUES (part, 'd') ON CONFLICT DO NOTHING;
    PERFORM domino_private.align_identities(ARRAY[part::oid]);
  END LOOP;
END $$;

-- The sink's objects and indexes must be gone.
CREATE OR REPLACE FUNCTION domino_private.drop_stream(target bigint, keep_table boolean, with_dependents boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  stream domino_private.streams;
  behaviour text := CASE WHEN with_dependents THEN 'CASCADE' ELSE 'RESTRICT' END;
BEGIN
  DELETE FROM domino_private.streams WHERE id = target RETURNING * INTO stream;
  IF EXISTS (SELECT FROM pg_class WHERE oid = stream.query) THEN
    EXECUTE format('DROP VIEW %s CASCADE', stream.query);
  END IF;
  IF keep_table THEN
    PERFORM domino_private.release_table(stream.relation);
  ELSIF EXISTS (SELECT FROM pg_class WHERE oid = stream.relation) THEN
    PERFORM domino_private.run_everywhere(ARRAY[format('DROP TABLE %s %s', stream.relation, behaviour)]);
  END IF;
  PERFORM domino_private.follow_queries();
  DELETE FROM domino_private.reports WHERE id = target AND kind <> 'node';
  DELETE FROM domino_private.barriers b WHERE b.stream = target;
END $$;

-- With NULL, the stream leaves its group. Whoever then reads another through the WAL again is computed anew, for it
-- has taken changes that come later there.
CREATE OR REPLACE FUNCTION domino_private.set_group(target bigint, name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM domino_private.revise(reader.id) FROM domino_private.streams reader
  WHERE name IS NULL AND EXISTS (
    SELECT FROM domino_private.sources s JOIN domino_private.streams read USING (relation)
    WHERE s.stream = reader.id AND read.stream_group = reader.stream_group AND target IN (reader.id, read.id));
  UPDATE domino_private.streams SET stream_group = name WHERE id = target;
  PERFORM domino_private.write_definition(target);
END $$;
