-- Stream statements from any client. A procedure that commits can have no SET clause, so the procedures here
-- qualify every name. Functions whose names begin with an underscore serve them, and are no interface.

CREATE OR REPLACE FUNCTION domino._has_role(role name) RETURNS boolean LANGUAGE sql STABLE
RETURN pg_has_role(coalesce((SELECT oid FROM pg_roles WHERE rolname = role), 0), 'USAGE');

-- An outcome may show a row's values, which only its own caller was found fit to see.
CREATE OR REPLACE VIEW domino.requests AS
  SELECT id, role, statement, settings, session, transaction, submitted, state, finished, sqlstate,
    CASE WHEN domino._has_role(role) THEN message END AS message,
    CASE WHEN domino._has_role(role) THEN detail END AS detail,
    CASE WHEN domino._has_role(role) THEN hint END AS hint,
    CASE WHEN domino._has_role(role) THEN faults END AS faults,
    CASE WHEN domino._has_role(role) THEN notices END AS notices,
    CASE WHEN domino._has_role(role) THEN output END AS output
  FROM domino_private.requests;

-- The service holds this advisory lock for as long as it is connected.
CREATE OR REPLACE FUNCTION domino._service() RETURNS integer
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT pid FROM pg_locks
  WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (1685024105, 1, 2) AND granted
    AND mode = 'ExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) LIMIT 1);
END $$;

-- Sleeps between two looks at something that the service should do, longer as the wait goes on. `seen` is when
-- the service was last there; one that is starting or reconnecting gets some seconds. Returns false without it.
-- A caller that has waited in another way gives no `started`.
CREATE OR REPLACE FUNCTION domino._pause(started timestamptz, INOUT seen timestamptz, OUT alive boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  -- The server rounds up to whole milliseconds, and makes two of 0.001.
  PERFORM pg_sleep(least(greatest(extract(epoch FROM clock_timestamp() - started) / 10, 0.0005), 0.05)) WHERE started IS NOT NULL;
  IF clock_timestamp() - seen > '200 ms' AND domino._service() IS NOT NULL THEN seen := clock_timestamp(); END IF;
  alive := clock_timestamp() - seen < '8 s';
END $$;

CREATE OR REPLACE FUNCTION domino._no_service(detail text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RAISE object_not_in_prerequisite_state USING
    MESSAGE = format('the Domino service is not running for database "%s"', current_database()), DETAIL = detail,
    HINT = CASE WHEN domino._is_disconnected() THEN 'The database is disconnected until CALL domino.reconnect().'
                ELSE 'Start it with: domino serve --db CONNINFO --data-dir DIR' END;
END $$;

-- The settings that a statement takes from its caller, besides search_path.
CREATE OR REPLACE FUNCTION domino._callers_settings() RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN ARRAY['domino.dialect', 'domino.default_version', 'TimeZone', 'DateStyle', 'IntervalStyle',
             'extra_float_digits', 'bytea_output', 'lc_monetary', 'lc_numeric', 'lc_time', 'xmlbinary',
             'default_text_search_config', 'timezone_abbreviations', 'default_tablespace',
             'default_table_access_method', 'array_nulls', 'xmloption', 'domino.allow_published',
             'standard_conforming_strings', 'quote_all_identifiers', 'transform_null_equals'];

-- If the outcome is not `awaited`, the service reports a failure.
CREATE OR REPLACE FUNCTION domino._submit(sql text, path text, awaited boolean) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  request bigint;
BEGIN
  IF NOT pg_has_role('domino_admin', 'USAGE') THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied to run stream statements',
      HINT = 'Only superusers and members of domino_admin may.';
  END IF;
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'stream statements cannot run on a standby', HINT = 'Run them on the primary.';
  END IF;
  INSERT INTO domino.requests (statement, settings)
  SELECT sql, jsonb_object_agg(name, current_setting(name, true)) || jsonb_strip_nulls(jsonb_build_object(
    'unattended', nullif(NOT awaited, false), 'search_path', path, 'temporary_schema', nullif(pg_my_temp_schema(), 0)::regnamespace))
  FROM unnest(domino._callers_settings()) name
  WHERE current_setting(name, true) <> ''
  RETURNING id INTO request;
  PERFORM pg_notify('domino', '');
  RETURN request;
END $$;

CREATE OR REPLACE FUNCTION domino.submit(sql text) RETURNS bigint
LANGUAGE sql RETURN domino._submit(sql, current_setting('search_path'), false);
DROP FUNCTION IF EXISTS domino._submit(text, text);

-- Takes back a request that no service has begun. Returns whether it did.
CREATE OR REPLACE FUNCTION domino._withdraw(request bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE domino_private.requests SET state = 'failed', finished = now(), sqlstate = '55000',
    message = 'the Domino service was not running'
  WHERE id = request AND state = 'pending';
  RETURN FOUND;
END $$;

-- Returns whether the request is done, after passing on its notices; raises its error.
CREATE OR REPLACE FUNCTION domino._outcome(request bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  r domino.requests;
  notice text;
BEGIN
  SELECT * INTO r FROM domino.requests WHERE id = request;
  IF NOT FOUND THEN RAISE undefined_object USING MESSAGE = format('request %s does not exist', request); END IF;
  IF r.state = 'failed' THEN
    CASE
      WHEN r.message IS NULL THEN
        RAISE USING ERRCODE = r.sqlstate, MESSAGE = format('request %s of role %I has failed', request, r.role);
      WHEN r.detail <> '' AND r.hint <> '' THEN
        RAISE USING ERRCODE = r.sqlstate, MESSAGE = r.message, DETAIL = r.detail, HINT = r.hint;
      WHEN r.detail <> '' THEN RAISE USING ERRCODE = r.sqlstate, MESSAGE = r.message, DETAIL = r.detail;
      WHEN r.hint <> '' THEN RAISE USING ERRCODE = r.sqlstate, MESSAGE = r.message, HINT = r.hint;
      ELSE RAISE USING ERRCODE = r.sqlstate, MESSAGE = r.message;
    END CASE;
  END IF;
  IF r.state <> 'done' THEN RETURN false; END IF;
  FOREACH notice IN ARRAY coalesce(r.notices, '{}') LOOP RAISE NOTICE '%', notice; END LOOP;
  IF r.output IS NOT NULL THEN RAISE INFO '%', chr(10) || r.output; END IF;
  RETURN true;
END $$;

-- The server's words for a COMMIT where no transaction may end, in its language.
CREATE OR REPLACE FUNCTION domino._atomic_message() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  COMMIT;
EXCEPTION WHEN invalid_transaction_termination THEN
  RETURN SQLERRM;
END $$;

-- A COMMIT beside an exception handler always fails, but in other words if the handler is all that prevents it.
CREATE OR REPLACE PROCEDURE domino._require_own_transaction(routine text, hint text) LANGUAGE plpgsql AS $$
BEGIN
  COMMIT;
EXCEPTION WHEN invalid_transaction_termination THEN
  IF SQLERRM OPERATOR(pg_catalog.=) domino._atomic_message() THEN
    RAISE invalid_transaction_termination USING HINT = hint,
      MESSAGE = pg_catalog.format('%s cannot run inside a transaction block or a function', routine);
  END IF;
END $$;

CREATE OR REPLACE PROCEDURE domino.wait(id bigint) LANGUAGE plpgsql AS $$
DECLARE
  started pg_catalog.timestamptz := pg_catalog.clock_timestamp();
  seen pg_catalog.timestamptz := started;
  alive pg_catalog.bool;
BEGIN
  CALL domino._require_own_transaction('domino.wait', 'Call it after the commit.');
  LOOP
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    EXIT WHEN domino._outcome(id);
    SELECT * INTO seen, alive FROM domino._pause(started, seen);
    CONTINUE WHEN alive;
    IF domino._withdraw(id) THEN
      COMMIT;
      PERFORM domino._no_service('The statement was not run.');
    END IF;
    PERFORM domino._no_service('The statement has begun, and goes on when the service is back.');
  END LOOP;
END $$;

CREATE OR REPLACE PROCEDURE domino.execute(sql text) LANGUAGE plpgsql AS $$
DECLARE
  request pg_catalog.int8;
BEGIN
  CALL domino._require_own_transaction('domino.execute', 'Use domino.submit there, or turn autocommit on.');
  request := domino._submit(sql, pg_catalog.current_setting('search_path'), true);
  CALL domino.wait(request);
END $$;
