-- Brings the tables of an earlier format to the present one. The routines are still those of the earlier release.
DO $$ BEGIN
  -- upgrade.sql notes what each query depends on as it is now. So any change that the installed routines have not
  -- seen yet must be followed first.
  IF (SELECT format FROM domino_private.installation) >= 3 THEN
    IF NOT domino_private.has_moved() THEN PERFORM domino_private.follow_dependencies(NULL, false); END IF;
    RETURN;
  END IF;
  IF NOT domino_private.has_moved() THEN PERFORM domino_private.follow_meanings(false); END IF;

  ALTER TABLE domino_private.installation ADD disconnected oid, ADD routines text, ADD dialect text NOT NULL DEFAULT 'standard',
    ALTER format SET DEFAULT 3;
  ALTER TABLE domino_private.sources ADD unprotected boolean NOT NULL DEFAULT false;
  ALTER TABLE domino_private.tables ADD membership oid;
  ALTER TABLE domino_private.leaves ADD late boolean NOT NULL DEFAULT false;
  ALTER TABLE domino_private.streams DROP functions, DROP meaning, ADD full_error text,
    ADD calls_server boolean NOT NULL DEFAULT false, ADD orders_text boolean NOT NULL DEFAULT false,
    ADD drifts bigint NOT NULL DEFAULT 0, ADD partitions oid[] NOT NULL DEFAULT '{}',
    ADD purged boolean NOT NULL DEFAULT false, ADD old_sink boolean NOT NULL DEFAULT false,
    ADD failure text, ADD state_ids integer[] NOT NULL DEFAULT '{}',
    ADD reads_clock boolean NOT NULL DEFAULT false, ADD clock_period interval NOT NULL DEFAULT '1 minute',
    ADD recipe jsonb NOT NULL DEFAULT '{}', ADD replaces bigint, ADD can_widen boolean NOT NULL DEFAULT false,
    ADD widened boolean NOT NULL DEFAULT false, ADD former_plan text, ADD former_state_ids integer[],
    ADD stream_group text, ALTER owner TYPE oid;
  ALTER TABLE domino_private.progress ADD source integer NOT NULL DEFAULT 0, ADD clock bigint, ADD last_commit timestamptz,
    DROP CONSTRAINT progress_pkey, ADD PRIMARY KEY (stream, source);
  CREATE INDEX ON domino_private.streams (query);
  DROP TABLE domino_private.added_meanings, domino_private.doubts;
  CREATE TABLE domino_private.dependencies (
    stream bigint REFERENCES domino_private.streams ON DELETE CASCADE,
    kind text,
    object oid,
    name text,
    member text,
    digest text NOT NULL,
    stored boolean NOT NULL DEFAULT false,
    PRIMARY KEY (stream, kind, object, name, member)
  );
  CREATE INDEX ON domino_private.dependencies (object);
  CREATE TABLE domino_private.readings (
    stream bigint REFERENCES domino_private.streams ON DELETE CASCADE,
    relation regclass,
    function oid,
    view regclass,
    acting_view regclass,
    acting_function oid,
    in_text boolean,
    modes text,
    PRIMARY KEY (stream, relation, function, view, acting_view, acting_function, in_text)
  );
  INSERT INTO domino_private.readings SELECT stream, relation, 0, 0, 0, 0, false, modes FROM domino_private.sources;
  CREATE TABLE domino_private.loosened (
    stream bigint PRIMARY KEY,
    query text NOT NULL,
    relations jsonb NOT NULL,
    columns jsonb NOT NULL,
    names jsonb NOT NULL,
    keys jsonb NOT NULL
  );
  ALTER TABLE domino_private.tables ADD is_citus boolean NOT NULL DEFAULT false;
  CREATE TABLE domino_private.nodes (
    id serial PRIMARY KEY,
    server oid NOT NULL,
    citus_group integer NOT NULL,
    name text NOT NULL,
    epoch bigint NOT NULL DEFAULT 0,
    system_id text NOT NULL DEFAULT '',
    timeline integer NOT NULL DEFAULT 0,
    lsn pg_lsn NOT NULL DEFAULT '0/0',
    pending bigint[] NOT NULL DEFAULT '{}',
    routes text NOT NULL DEFAULT ''
  ) WITH (fillfactor = 30);
  CREATE UNLOGGED TABLE domino_private.looks (
    part text PRIMARY KEY,
    version text NOT NULL
  );
  CREATE UNLOGGED SEQUENCE domino_private.heartbeat;
  CREATE UNLOGGED TABLE domino_private.gate (number integer NOT NULL);
  ALTER TABLE domino.requests SET SCHEMA domino_private;

  UPDATE domino_private.streams s SET calls_server = plan LIKE '%"server_call"%',
    orders_text = plan ~ '"(top_n|window|min|max|order)"',
    -- Format 2 does not tell whether a partition was purged.
    purged = EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind = 'p');
  -- Format 2 has the reason for a failure only in its message.
  UPDATE domino_private.streams SET failure = CASE WHEN severed THEN 'severed'
    WHEN last_error LIKE 'there is a gap in the changes%' THEN 'gap'
    WHEN last_error LIKE 'there may be a gap in the changes%' THEN 'late partition' ELSE 'error' END
  WHERE state = 'failed';
  ALTER TABLE domino_private.streams ADD CONSTRAINT failure_has_reason CHECK ((state = 'failed') = (failure IS NOT NULL));
  UPDATE domino_private.streams SET full_error = last_error, last_error = 'a row raised an error' WHERE failure = 'error';
  -- It quoted a column's name only where the server of that time would.
  UPDATE domino_private.streams s SET shape = (
    SELECT string_agg(format('"%s" %s %s', replace(attname, '"', '""'), atttypmod,
                             CASE WHEN atttypid < 16384 THEN atttypid END), ',' ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped)
  WHERE replace(shape, '"', '') = replace(domino_private.shape_of(relation), '"', '');
  -- Its plans took the text of xml values from the WAL, which lacks their declarations.
  UPDATE domino_private.streams SET revision = revision + 1
  WHERE calls_server AND NOT has_history AND EXISTS (
    SELECT FROM pg_rewrite WHERE ev_class = query AND ev_action::text ~ ':vartype 142 [^}]*} :resulttype (25|1042|1043) ');

  UPDATE domino_private.installation SET format = 3;
END $$;
