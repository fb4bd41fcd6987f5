-- Who may read what, and running a user's code as that user.

-- Whose rights a reading needs, when `caller` runs the stream's query.
CREATE OR REPLACE FUNCTION domino_private.reader_of(r domino_private.readings, caller oid) RETURNS oid
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce(
    (SELECT relowner FROM pg_class WHERE oid = r.view AND NOT EXISTS (
       SELECT FROM pg_options_to_table(reloptions) WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END)),
    (SELECT relowner FROM pg_class WHERE oid = r.acting_view),
    (SELECT proowner FROM pg_proc WHERE oid = r.acting_function), caller);
END $$;

-- Whether the role may read all rows and columns of the relation, or call the function. What is gone is denied to no one.
CREATE OR REPLACE FUNCTION domino_private.is_denied(reader oid, r domino_private.readings) RETURNS boolean
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  IF r.function <> 0 THEN RETURN has_function_privilege(reader, r.function, 'EXECUTE') IS FALSE; END IF;
  RETURN EXISTS (
    SELECT FROM pg_class c WHERE c.oid = r.relation AND NOT (
      (r.view <> 0::oid OR has_schema_privilege(reader, c.relnamespace, 'USAGE')) AND has_table_privilege(reader, c.oid, 'SELECT')
      AND (NOT c.relrowsecurity OR (pg_has_role(reader, c.relowner, 'USAGE') AND NOT c.relforcerowsecurity)
           OR (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = reader))));
END $$;

-- Gives a row if `caller` could not run that part of the query. It has no SET clause, so it is inlined.
CREATE OR REPLACE FUNCTION domino_private.denied(caller oid, r domino_private.readings) RETURNS TABLE (reader oid)
LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT reader FROM (SELECT CASE WHEN (r).view::oid = 0 AND (r).acting_view::oid = 0 AND (r).acting_function = 0 THEN caller
                                  ELSE domino_private.reader_of(r, caller) END) needed(reader)
  WHERE domino_private.is_denied(reader, r);
END;

-- Whether the role may see any value of the tables, and not only what views show of them. Once a table is gone, no one
-- can tell who might have read that.
CREATE OR REPLACE FUNCTION domino._may_read(reader name, target bigint) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT (r.rolsuper OR s.query IS NOT NULL) AND NOT EXISTS (
    SELECT FROM domino_private.sources t
    WHERE stream = target AND domino_private.is_denied(r.oid, ROW(target, t.relation, 0, 0, 0, 0, false, NULL)))
  FROM pg_roles r, domino_private.streams s WHERE r.rolname = reader AND s.id = target
$$;

CREATE OR REPLACE FUNCTION domino_private.denial(owner regrole, reader regrole, r domino_private.readings) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT format('permission denied for %s: %s, %s, may no longer %s',
    CASE WHEN r.function <> 0 THEN pg_describe_object('pg_proc'::regclass, r.function, 0)
         ELSE pg_describe_object('pg_class'::regclass, r.relation, 0) END,
    CASE reader WHEN owner THEN 'the stream''s owner' ELSE 'the owner of a view or a function that uses it' END, reader,
    CASE WHEN r.function <> 0 THEN 'call it' WHEN has_table_privilege(reader, r.relation, 'SELECT')
      AND (SELECT relrowsecurity FROM pg_class WHERE oid = r.relation) THEN 'read all of it, for row security hides rows from it'
      ELSE 'read all of it' END)
$$;

CREATE OR REPLACE FUNCTION domino_private.require_rights(target bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  reason text;
BEGIN
  SELECT domino_private.denial(relowner, reader, r) INTO reason
  FROM domino_private.streams s JOIN pg_class c ON c.oid = s.relation JOIN domino_private.readings r ON stream = id,
    domino_private.denied(relowner, r) WHERE id = target;
  IF FOUND THEN
    RAISE insufficient_privilege USING MESSAGE = reason, HINT = 'Give the right back, then ALTER STREAM ... RESUME.';
  END IF;
END $$;

-- Each commit of a stream checks the same. This finds the streams that have nothing to commit.
CREATE OR REPLACE FUNCTION domino_private.follow_rights() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH alike AS MATERIALIZED (
    SELECT c.relowner, array_agg(id) AS ids,
      ROW(0, r.relation, function, view, acting_view, acting_function, false, NULL)::domino_private.readings AS reading
    FROM domino_private.streams t JOIN domino_private.readings r ON stream = id,
      LATERAL (SELECT relowner FROM pg_class WHERE oid = t.relation OFFSET 0) c
    WHERE state = 'running' AND NOT building AND revision = planned_revision GROUP BY 1, 3)
  UPDATE domino_private.streams SET state = 'failed', failure = 'rights', full_error = NULL,
    last_error = domino_private.denial(relowner, reader, reading)
  FROM alike, LATERAL (SELECT * FROM domino_private.denied(relowner, reading) OFFSET 0) d
  WHERE id = ANY (ids) AND state = 'running';
END $$;

-- Runs a command with exactly a role's privileges. Unlike after SET ROLE, no code that it calls can leave the role.
CREATE OR REPLACE FUNCTION domino_private.execute_as(actor regrole, path text, null_equals text, command text, ending text DEFAULT '')
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  runner text := format('domino_private.%I', '0$' || pg_backend_pid());
  -- Only a superuser can give a function to a role that could not have created it.
  lends boolean := NOT has_schema_privilege(actor, 'domino_private', 'CREATE')
    AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user);
  propagated text := coalesce(current_setting('citus.enable_ddl_propagation', true), 'on');
BEGIN
  SET LOCAL citus.enable_ddl_propagation = off;
  EXECUTE format($create$
    CREATE FUNCTION %s(path text, null_equals text, command text, ending text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = pg_catalog SET transform_null_equals = off AS
    'BEGIN
       PERFORM set_config(''transform_null_equals'', null_equals, true), set_config(''search_path'', path, true);
       EXECUTE command;
       EXECUTE ending;
     END'$create$, runner);
  IF lends THEN
    -- Concurrent grants on one schema fail instead of waiting.
    PERFORM pg_advisory_xact_lock('pg_namespace'::regclass::int, 'domino_private'::regnamespace::int);
    EXECUTE format('GRANT CREATE ON SCHEMA domino_private TO %s', actor);
  END IF;
  EXECUTE format('ALTER FUNCTION %s OWNER TO %s', runner, actor);
  IF lends THEN EXECUTE format('REVOKE CREATE ON SCHEMA domino_private FROM %s', actor); END IF;
  -- The table may be one of Citus.
  PERFORM set_config('citus.enable_ddl_propagation', starts_with(command, 'ALTER TABLE')::text, true);
  EXECUTE format('SELECT %s($1, $2, $3, $4)', runner) USING path, null_equals, command, ending;
  SET LOCAL citus.enable_ddl_propagation = off;
  -- A plain SET in the user's code outlasts the function.
  SET LOCAL search_path = pg_catalog, pg_temp;
  EXECUTE format('DROP FUNCTION %s', runner);
  PERFORM set_config('citus.enable_ddl_propagation', propagated, true);
END $$;
