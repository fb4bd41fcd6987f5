-- Writes a marker of domino.sync. Its commit is flushed, and with it every earlier one: only flushed WAL is decoded.
-- Returns NULL if it must be tried again, as during an upgrade, which installs this routine ahead of the others.
CREATE OR REPLACE FUNCTION domino._mark(stream bigint) RETURNS pg_lsn
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT pg_try_advisory_xact_lock_shared(1685024105, 3) THEN RETURN NULL; END IF;
  PERFORM set_config('synchronous_commit', 'local', true);
  BEGIN
    PERFORM set_config('domino.following', 'on', true), set_config('citus.enable_ddl_propagation', 'off', true);
    PERFORM domino_private.follow_missed();
  EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    RETURN NULL;
  END;
  RETURN pg_logical_emit_message(true, 'domino', 'sync ' || stream);
END $$;
