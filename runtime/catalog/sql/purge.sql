-- Makes purges of the deletes that follow in the transaction. The event names no table, but catalog::kPurgeEvents.
CREATE OR REPLACE FUNCTION domino.purge() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM domino_private.emit(2, 'purge', '');
END $$;

-- A node's WAL does not tell which of its deletes followed that call.
CREATE OR REPLACE FUNCTION domino_private.refuse_remote_purge() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  written regclass;
BEGIN
  IF NOT EXISTS (SELECT FROM domino_private.nodes) THEN RETURN NULL; END IF;
  SELECT root INTO written FROM domino_private.remote_readings() r JOIN domino_private.streams s ON id = stream
    JOIN pg_locks l ON l.relation = leaf OR (l.relation = root AND is_citus)
  WHERE recipe ->> 'on_purge' = 'keep' AND NOT is_dimension AND (server <> 0 OR is_citus) AND pid = pg_backend_pid() AND mode = 'RowExclusiveLock';
  IF NOT FOUND THEN RETURN NULL; END IF;
  RAISE feature_not_supported USING MESSAGE = format('domino.purge() does not reach the rows of %s on other servers', written),
    HINT = 'Purge them by TRUNCATE, or by dropping or detaching a partition.';
END $$;

DROP TRIGGER IF EXISTS refuse_remote_purge ON domino_private.events;
CREATE CONSTRAINT TRIGGER refuse_remote_purge AFTER INSERT ON domino_private.events INITIALLY DEFERRED
FOR EACH ROW WHEN (NEW.relation = 2::oid) EXECUTE FUNCTION domino_private.refuse_remote_purge();
