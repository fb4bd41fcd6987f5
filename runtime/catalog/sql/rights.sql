-- Who may read what, and running a user's code as that user.

-- Gives the table unless the role may read all of its rows and columns. It has no SET clause, so it is inlined.
CREATE OR REPLACE FUNCTION domino_private.denied(reader oid, relation oid) RETURNS SETOF regclass
LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT c.oid::regclass FROM pg_class c
  WHERE c.oid = relation AND NOT (
    has_schema_privilege(reader, c.relnamespace, 'USAGE') AND has_table_privilege(reader, c.oid, 'SELECT')
    AND (NOT c.relrowsecurity OR (pg_has_role(reader, c.relowner, 'USAGE') AND NOT c.relforcerowsecurity)
         OR (SELECT r.rolsuper OR r.rolbypassrls FROM pg_roles r WHERE r.oid = reader)));
END;

-- Once a table that it read is gone, no one can tell who might have read that.
CREATE OR REPLACE FUNCTION domino._may_read(reader name, target bigint) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT (r.rolsuper OR s.query IS NOT NULL) AND NOT EXISTS (
    SELECT FROM domino_private.sources, domino_private.denied(r.oid, relation) WHERE stream = target)
  FROM pg_roles r, domino_private.streams s WHERE r.rolname = reader AND s.id = target
$$;

CREATE OR REPLACE FUNCTION domino_private.denial(owner regrole, relation regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT format('permission denied for table %s: the stream''s owner, %s, may no longer read all of it', relation, owner)
$$;

CREATE OR REPLACE FUNCTION domino_private.require_rights(target bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  reason text;
BEGIN
  SELECT domino_private.denial(owner, source) INTO reason
  FROM domino_private.streams JOIN domino_private.sources s ON stream = id, domino_private.denied(owner, s.relation) source
  WHERE id = target;
  IF FOUND THEN
    RAISE insufficient_privilege USING MESSAGE = reason, HINT = 'Give the right back, then ALTER STREAM ... RESUME.';
  END IF;
END $$;

-- Each commit of a stream checks the same. This finds the streams that have nothing to commit.
CREATE OR REPLACE FUNCTION domino_private.follow_rights() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH readings AS MATERIALIZED (
    SELECT c.relowner, s.relation, array_agg(id) AS ids
    FROM domino_private.streams t JOIN domino_private.sources s ON stream = id,
      LATERAL (SELECT relowner FROM pg_class WHERE oid = t.relation OFFSET 0) c
    WHERE state = 'running' AND NOT building GROUP BY 1, 2)
  UPDATE domino_private.streams SET state = 'failed', failure = 'rights', full_error = NULL,
    last_error = domino_private.denial(relowner, source)
  FROM readings r, LATERAL (SELECT * FROM domino_private.denied(relowner, r.relation) OFFSET 0) d(source)
  WHERE id = ANY (ids) AND state = 'running';
END $$;

-- Runs a command with exactly a role's privileges. Unlike after SET ROLE, no code that it calls can leave the role.
CREATE OR REPLACE FUNCTION domino_private.execute_as(actor regrole, path text, null_equals text, command text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  runner text := format('domino_private.%I', '0$' || pg_backend_pid());
  -- Only a superuser can give a function to a role that could not have created it.
  lends boolean := NOT has_schema_privilege(actor, 'domino_private', 'CREATE')
    AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user);
BEGIN
  EXECUTE format($create$
    CREATE FUNCTION %s(path text, null_equals text, command text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = pg_catalog SET transform_null_equals = off AS
    'BEGIN
       PERFORM set_config(''transform_null_equals'', null_equals, true), set_config(''search_path'', path, true);
       EXECUTE command;
     END'$create$, runner);
  IF lends THEN
    -- Concurrent grants on one schema fail instead of waiting.
    PERFORM pg_advisory_xact_lock('pg_namespace'::regclass::int, 'domino_private'::regnamespace::int);
    EXECUTE format('GRANT CREATE ON SCHEMA domino_private TO %s', actor);
  END IF;
  EXECUTE format('ALTER FUNCTION %s OWNER TO %s', runner, actor);
  IF lends THEN EXECUTE format('REVOKE CREATE ON SCHEMA domino_private FROM %s', actor); END IF;
  EXECUTE format('SELECT %s($1, $2, $3)', runner) USING path, null_equals, command;
  -- A plain SET in the user's code outlasts the function.
  SET LOCAL search_path = pg_catalog, pg_temp;
  EXECUTE format('DROP FUNCTION %s', runner);
END $$;
