-- domino.sync. A marker is a logical message; the service reports a barrier once the streams have passed it.
-- A stream on a stream gets its changes through the WAL, so each level takes a marker of its own.

-- The streams to wait for in turn, where 0 stands for all; raises if the named one cannot advance.
CREATE OR REPLACE FUNCTION domino._sync_rounds(stream text, target regclass) RETURNS bigint[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  rounds bigint[];
  stopped record;
  -- A recursive query is slow to start, and mostly needless.
  has_one_level boolean := NOT EXISTS (
    SELECT FROM domino_private.sources s JOIN pg_class c ON c.oid = s.relation
    WHERE c.relispartition OR EXISTS (SELECT FROM domino_private.streams WHERE relation = s.relation));
BEGIN
  IF stream IS NULL THEN
    IF has_one_level THEN RETURN ARRAY[0]; END IF;
    WITH RECURSIVE edge AS (
      SELECT s.stream AS reader, t.id AS source FROM domino_private.sources s JOIN domino_private.streams t USING (relation)
      UNION
      SELECT s.stream, t.id FROM domino_private.sources s JOIN pg_class c ON c.oid = s.relation AND c.relispartition,
        domino_private.lineage_of(ARRAY[c.oid]) l JOIN domino_private.streams t ON t.relation = l),
    chain(id, depth) AS (
      SELECT reader, 2 FROM edge UNION SELECT reader, depth + 1 FROM chain JOIN edge ON source = id WHERE depth < 1000)
    SELECT array_fill(0, ARRAY[coalesce(max(depth), 1)]) INTO rounds FROM chain;
    RETURN rounds;
  END IF;

  IF has_one_level THEN
    SELECT ARRAY[id] INTO rounds FROM domino_private.streams WHERE relation = target;
  ELSE
    WITH RECURSIVE chain(id, depth) AS (
      SELECT id, 0 FROM domino_private.streams WHERE relation = target
      UNION
      SELECT t.id, depth + 1 FROM chain JOIN domino_private.sources s ON s.stream = chain.id,
        domino_private.lineage_of(ARRAY[s.relation::oid]) l JOIN domino_private.streams t ON t.relation = l
      WHERE depth < 1000)
    SELECT array_agg(id ORDER BY depth DESC) INTO rounds FROM (SELECT id, max(depth) AS depth FROM chain GROUP BY id) c;
  END IF;
  IF rounds IS NULL THEN RAISE undefined_object USING MESSAGE = format('stream "%s" does not exist', stream); END IF;

  SELECT relation, state, id = ANY (rounds) AS is_read INTO stopped FROM domino_private.streams
  WHERE (id = ANY (rounds) OR stream_group IN (SELECT stream_group FROM domino_private.streams WHERE id = ANY (rounds)))
    AND state IN ('paused', 'failed') ORDER BY relation <> target;
  IF FOUND THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = CASE WHEN stopped.relation = target THEN format('stream %s is %s', target, stopped.state)
                     ELSE format('stream %s %s stream %s, which is %s', target, CASE WHEN stopped.is_read THEN 'reads'
                                 ELSE 'waits for the group of' END, stopped.relation, stopped.state) END,
      HINT = 'See domino.streams, and go on with ALTER STREAM ... RESUME.';
  END IF;
  RETURN rounds;
END $$;

CREATE OR REPLACE FUNCTION domino._is_gone(target bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN NOT EXISTS (SELECT FROM domino_private.streams WHERE id = target);
END $$;

CREATE OR REPLACE FUNCTION domino._has_passed(target bigint, marker pg_lsn) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  writer integer := (SELECT service FROM domino_private.barriers WHERE stream = target AND lsn >= marker);
BEGIN
  RETURN writer IS NOT NULL AND writer IS NOT DISTINCT FROM domino._service();
END $$;

-- Callers wait for the gate, a lock that the service holds. This wakes them at the commit, and closes the next gate.
-- The service waits for no lock, so no caller can hold it up.
CREATE OR REPLACE FUNCTION domino_private.open_gate() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  held integer := nullif(current_setting('domino.gate', true), '');
  coming integer;
BEGIN
  UPDATE domino_private.gate SET number = (number + 1) % 1000000 RETURNING number INTO coming;
  IF NOT FOUND THEN INSERT INTO domino_private.gate VALUES (0) RETURNING number INTO coming; END IF;
  IF pg_try_advisory_xact_lock(1685024108, held) THEN PERFORM pg_advisory_unlock(1685024108, held); END IF;
  PERFORM set_config('domino.gate', CASE WHEN pg_try_advisory_lock(1685024108, coming) THEN coming::text ELSE '' END, false);
END $$;

CREATE OR REPLACE FUNCTION domino._gate() RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT number FROM domino_private.gate LIMIT 1);
END $$;

-- Returns false, at once, if no service holds the gate.
CREATE OR REPLACE FUNCTION domino._await_gate(gate integer) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms' AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(1685024108, gate);
  RETURN coalesce(domino._gate() <> gate, false);
EXCEPTION WHEN lock_not_available THEN
  RETURN true;
END $$;

-- Puts a move of the streams' clocks in the WAL, so that a replay makes the same.
CREATE OR REPLACE FUNCTION domino_private.move_clocks(targets bigint[], moment timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM set_config('synchronous_commit', 'local', true);
  PERFORM domino_private.emit(query, 'clock', timestamptz_send(moment)) FROM domino_private.streams
  WHERE id = ANY (targets) AND reads_clock AND query IS NOT NULL;
END $$;

-- Each round of a sync names the same moment, so the later ones change no stream that others have followed.
CREATE OR REPLACE FUNCTION domino._sync_clocks(target bigint, moment timestamptz) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM domino_private.move_clocks(array_agg(id), least(moment, clock_timestamp())) FROM domino_private.streams
  WHERE target IN (0, id) AND reads_clock AND (state = 'running' OR building) HAVING count(*) > 0;
END $$;

CREATE OR REPLACE FUNCTION domino._has_open_requests(before timestamptz) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM domino_private.requests WHERE state IN ('pending', 'running') AND submitted < before);
END $$;

CREATE OR REPLACE PROCEDURE domino.sync(stream text DEFAULT NULL, timeout interval DEFAULT '60s')
LANGUAGE plpgsql AS $$
DECLARE
  started pg_catalog.timestamptz := pg_catalog.clock_timestamp();
  seen pg_catalog.timestamptz := started;
  alive pg_catalog.bool;
  rounds pg_catalog.int8[];
  marker pg_catalog.pg_lsn;
  marked pg_catalog.timestamptz;
  gate pg_catalog.int4;
BEGIN
  IF pg_catalog.pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'domino.sync cannot run on a standby', HINT =
      'Call it on the primary, and note pg_current_wal_insert_lsn() there. Then wait until pg_last_wal_replay_lsn() here has reached that.';
  END IF;
  CALL domino._require_own_transaction('domino.sync', 'Call it after the commit.');
  LOOP
    COMMIT;
    -- It writes only what tells the service of the call, so it may in a read-only session too.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE;
    -- A statement that was submitted before may yet create the stream.
    IF rounds IS NULL AND (pg_catalog.to_regclass(stream) IS NOT NULL OR NOT domino._has_open_requests(started)) THEN
      rounds := domino._sync_rounds(stream, pg_catalog.to_regclass(stream));
    END IF;

    -- It is read before the barrier, so that no change of that is missed.
    gate := CASE WHEN marker IS NOT NULL THEN domino._gate() END;
    IF rounds IS NOT NULL AND marker IS NULL THEN
      marker := domino._mark(rounds[1]);
      marked := pg_catalog.clock_timestamp();
      IF marker IS NOT NULL THEN
        PERFORM domino._sync_clocks(rounds[1], started);
        CONTINUE;
      END IF;
    ELSIF marker IS NOT NULL AND rounds[1] <> 0 AND domino._is_gone(rounds[1]) THEN
      -- It may have been replaced.
      rounds := NULL;
      marker := NULL;
      CONTINUE;
    ELSIF marker IS NOT NULL AND domino._has_passed(rounds[1], marker) THEN
      -- A stream that failed meanwhile passes the barrier too, and naming it is an error.
      IF stream IS NOT NULL THEN PERFORM domino._sync_rounds(stream, pg_catalog.to_regclass(stream)); END IF;
      rounds := rounds[2:];
      marker := NULL;
      EXIT WHEN pg_catalog.cardinality(rounds) = 0;
      CONTINUE;
    ELSIF marker IS NOT NULL AND pg_catalog.clock_timestamp() - marked > '300 ms' THEN
      -- A service that restarts forgets the markers that it has read.
      PERFORM domino._mark(rounds[1]);
      marked := pg_catalog.clock_timestamp();
      COMMIT;
      SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;

    SELECT * INTO seen, alive FROM domino._pause(CASE WHEN NOT domino._await_gate(gate) THEN started END, seen);
    IF NOT alive OR pg_catalog.clock_timestamp() - started > timeout THEN
      IF domino._service() IS NULL THEN PERFORM domino._no_service('No stream advances without it.'); END IF;
      RAISE SQLSTATE '55000' USING MESSAGE = pg_catalog.format('domino.sync timed out after %s', timeout),
        HINT = 'domino.streams shows which stream lags, and what it is waiting for. Pass a longer timeout to wait on.';
    END IF;
  END LOOP;
END $$;
