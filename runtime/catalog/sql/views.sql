-- What users watch. The service's figures are NULL while it is not running, and on a standby.
--
-- The service reports a position only while it is behind, and writes only when a figure changes: every write
-- moves the WAL, so an idle service that reported its position would never be idle.

-- A standby cannot even plan a query of an unlogged table. Anyone may call this through the views, but not by name.
CREATE OR REPLACE FUNCTION domino_private.read_reports() RETURNS TABLE (kind text, id bigint, figures jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF pg_is_in_recovery() THEN RETURN; END IF;
  RETURN QUERY SELECT r.kind, r.id, r.figures FROM domino_private.reports r WHERE service = (SELECT domino._service());
END $$;

CREATE OR REPLACE VIEW domino_private.live_reports AS SELECT * FROM domino_private.read_reports();

-- False also while the service has the database, and has not yet started its streams.
CREATE OR REPLACE FUNCTION domino._is_serving() RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN EXISTS (SELECT FROM domino_private.live_reports WHERE kind = 'workers');

-- The streams that lag: each with the oldest position, and the time, up to which it has all that the server has.
-- A stream is as late as the latest of itself, its decoder, the service and the streams that it reads.
CREATE OR REPLACE FUNCTION domino._lags() RETURNS TABLE (id bigint, behind_at pg_lsn, behind_since timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
#variable_conflict use_column
BEGIN
  IF pg_is_in_recovery() THEN RETURN; END IF;
  RETURN QUERY WITH RECURSIVE reports AS (
    SELECT kind, l.id, r.* FROM domino_private.live_reports l,
      jsonb_to_record(figures) r(behind_at pg_lsn, behind_since float8, first_position pg_lsn)),
  feeds AS (
    SELECT f.id, f.behind_at, f.behind_since FROM reports f WHERE kind = 'feed' AND f.behind_at IS NOT NULL
    UNION ALL
    SELECT f.id, confirmed_flush_lsn, last_value / 1e6 FROM reports f, domino_private.heartbeat, pg_database d, pg_replication_slots
    WHERE kind = 'feed' AND to_timestamp(last_value / 1e6) < clock_timestamp() - interval '1 second'
      AND datname = current_database() AND slot_name = concat_ws('_', 'domino', d.oid, nullif(f.id, 0))
      AND confirmed_flush_lsn < pg_current_wal_lsn()),
  edges AS (
    SELECT t.id AS source, s.stream AS reader FROM domino_private.sources s
      JOIN domino_private.streams t ON t.relation = coalesce(pg_partition_root(s.relation), s.relation)),
  lags AS (
    SELECT r.id, r.behind_at, r.behind_since FROM reports r WHERE kind = 'stream' AND r.behind_at IS NOT NULL
    -- The TLog no longer has the first change that it lacks, so that cannot be dated.
    UNION SELECT s.id, r.behind_at, extract(epoch FROM last_commit)::float8 FROM domino_private.streams s
      JOIN domino_private.progress p ON (p.stream, p.source) = (s.id, 0)
      JOIN reports r ON (r.kind, r.id) = ('stream', s.id)
      JOIN reports f ON (f.kind, f.id) = ('feed', CASE version WHEN 1 THEN s.id ELSE 0 END)
    WHERE r.behind_since IS NULL AND r.behind_at > '0/0' AND r.behind_at < f.first_position AND NOT building
    UNION SELECT s.id, f.behind_at, f.behind_since FROM domino_private.streams s
      JOIN feeds f ON f.id = CASE version WHEN 1 THEN s.id ELSE 0 END
    UNION SELECT reader, l.behind_at, l.behind_since FROM lags l JOIN edges ON source = l.id)
  SELECT id, min(behind_at), to_timestamp(min(behind_since)) FROM lags GROUP BY id;
END $$;

CREATE OR REPLACE VIEW domino.streams AS
  SELECT s.relation::text AS name, CASE WHEN s.building AND NOT s.severed THEN 'backfilling' ELSE s.state END AS state,
    s.version, s.has_history,
    CASE WHEN g.behind_at > '0/0' THEN greatest(pg_catalog.pg_current_wal_lsn() - g.behind_at, 0)::bigint
         WHEN r.caught_up THEN 0 END AS lag_bytes,
    CASE WHEN g.behind_since IS NOT NULL THEN greatest(pg_catalog.clock_timestamp() - g.behind_since, interval '0')
         WHEN r.caught_up THEN interval '0' END AS lag,
    CASE WHEN s.full_error IS NOT NULL AND domino._may_read(current_user, s.id) THEN s.full_error ELSE s.last_error END AS last_error,
    domino._definition(s.id) AS definition, r.waiting_for, s.dialect, s.on_error,
    p.lsn AS position, r.rows_in, r.rows_out, r.steps,
    r.step_seconds / nullif(r.steps, 0) * interval '1 second' AS time_per_step,
    r.state_bytes, r.backfill_rows, r.backfill_total, r.backfill_written, r.backfill_changes, s.drifts,
    timestamptz '2000-01-01 00:00+00' + p.clock * interval '1 microsecond' AS clock, s.recipe ->> 'on_purge' AS on_purge,
    s.stream_group, p.last_commit
  FROM domino_private.streams s JOIN pg_catalog.pg_class c ON c.oid = s.relation
    JOIN domino_private.progress p ON (p.stream, p.source) = (s.id, 0)
    LEFT JOIN domino._lags() g ON g.id = s.id
    LEFT JOIN domino_private.live_reports l ON (l.kind, l.id) = ('stream', s.id)
    LEFT JOIN LATERAL pg_catalog.jsonb_to_record(l.figures) r(
      caught_up boolean, waiting_for text, rows_in bigint, rows_out bigint,
      steps bigint, step_seconds float8, state_bytes bigint, backfill_rows bigint, backfill_total bigint,
      backfill_written bigint, backfill_changes bigint) ON true
  WHERE s.replaces IS NULL;

CREATE OR REPLACE VIEW domino.stream_sources AS
  SELECT t.relation::text AS name, s.relation::text AS source,
    ARRAY(SELECT CASE letter WHEN 'A' THEN 'all' WHEN 'I' THEN 'insert' WHEN 'U' THEN 'update' WHEN 'D' THEN 'delete'
                 ELSE 'dimension' END FROM pg_catalog.string_to_table(s.modes, NULL) letter) AS modes
  FROM domino_private.sources s JOIN domino_private.streams t ON t.id = s.stream WHERE t.replaces IS NULL;

CREATE OR REPLACE VIEW domino.stream_errors AS
  SELECT s.relation::text AS name, e.sqlstate, CASE WHEN shows THEN e.message END AS message,
    CASE WHEN shows THEN e.input END AS row, e.copies
  FROM domino_private.streams s, domino._may_read(current_user, s.id) shows, domino_private.errors e
  WHERE e.stream = s.id;

-- One row for each slot. `stream` names the version 1 stream that has it to itself.
CREATE OR REPLACE VIEW domino_private.slots AS
  SELECT 'domino_' || d.oid || CASE WHEN f.stream = 0 THEN '' ELSE '_' || f.stream END AS slot,
    s.relation::text AS stream, l.figures
  FROM (SELECT stream FROM domino_private.feeds UNION SELECT 0) f
    JOIN pg_catalog.pg_database d ON d.datname = pg_catalog.current_database()
    LEFT JOIN domino_private.streams s ON s.id = f.stream
    LEFT JOIN domino_private.live_reports l ON (l.kind, l.id) = ('feed', f.stream);

CREATE OR REPLACE VIEW domino.decoder AS
  SELECT f.slot, f.stream, coalesce(p.active, nullif(pg_catalog.pg_is_in_recovery(), true)) AS running,
    p.confirmed_flush_lsn AS confirmed,
    (wal.lsn - p.confirmed_flush_lsn)::bigint AS lag_bytes,
    (wal.lsn - p.restart_lsn)::bigint AS wal_retained_bytes,
    coalesce(p.wal_status, CASE WHEN wal.lsn IS NOT NULL THEN 'missing' END) AS wal_status, r.transactions, r.rows, r.bytes
  FROM domino_private.slots f LEFT JOIN pg_catalog.pg_replication_slots p ON p.slot_name = f.slot
    LEFT JOIN (SELECT pg_catalog.pg_current_wal_lsn() WHERE NOT pg_catalog.pg_is_in_recovery()) wal(lsn) ON true
    LEFT JOIN LATERAL pg_catalog.jsonb_to_record(f.figures) r(transactions bigint, rows bigint, bytes bigint) ON true;

-- One row for each other server that streams read, and for the coordinator of Citus.
CREATE OR REPLACE VIEW domino.nodes AS
  SELECT n.name, CASE n.server WHEN 0 THEN 'citus' ELSE 'postgres_fdw' END AS arrangement, r.slot,
    coalesce(r.running, nullif(pg_catalog.pg_is_in_recovery(), true)) AS running, r.last_error, n.lsn AS position, r.lag_bytes, r.wal_retained_bytes, r.transactions, r.rows
  FROM domino_private.nodes n LEFT JOIN domino_private.live_reports l ON (l.kind, l.id) = ('node', n.id)
    LEFT JOIN LATERAL pg_catalog.jsonb_to_record(l.figures) r(
      slot text, running boolean, last_error text, lag_bytes bigint, wal_retained_bytes bigint, transactions bigint, rows bigint) ON true;

CREATE OR REPLACE VIEW domino.ticker AS
  SELECT f.slot, f.stream, r.ticks, r.rows / nullif(r.ticks, 0) AS rows_per_tick, r.tick_size,
    r.tick_seconds * interval '1 second' AS tick_interval
  FROM domino_private.slots f LEFT JOIN LATERAL pg_catalog.jsonb_to_record(f.figures) r(
    ticks bigint, rows bigint, tick_size bigint, tick_seconds float8) ON true;

CREATE OR REPLACE VIEW domino.tlog AS
  SELECT f.slot, f.stream, r.first_position, r.last_position, r.log_bytes AS bytes, r.keep_size, r.directory
  FROM domino_private.slots f LEFT JOIN LATERAL pg_catalog.jsonb_to_record(f.figures) r(
    first_position pg_lsn, last_position pg_lsn, log_bytes bigint, keep_size bigint, directory text) ON true;

-- Always one row. The workers and the memory serve all of the service's databases.
CREATE OR REPLACE VIEW domino.workers AS
  SELECT CASE WHEN NOT pg_catalog.pg_is_in_recovery() THEN domino._service() IS NOT NULL END AS running,
    pg_catalog.to_timestamp(r.connected) AS connected_since,
    r.workers, r.steps, r.step_seconds * interval '1 second' AS busy_time, r.cache_bytes, r.memory_bytes
  FROM (SELECT) one LEFT JOIN domino_private.live_reports l ON l.kind = 'workers'
    LEFT JOIN LATERAL pg_catalog.jsonb_to_record(l.figures) r(
      connected float8, workers integer, steps bigint, step_seconds float8, cache_bytes bigint, memory_bytes bigint) ON true;

CREATE OR REPLACE VIEW domino.mx_stream AS
  SELECT relation::oid AS streamrelid, version FROM domino_private.streams JOIN pg_catalog.pg_class ON oid = relation
  WHERE replaces IS NULL;

CREATE OR REPLACE FUNCTION domino.is_aggregate_stream(target oid) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN EXISTS (SELECT FROM domino_private.lineage_of(ARRAY[target]) l JOIN domino_private.streams ON relation = l
               WHERE aggregates);
