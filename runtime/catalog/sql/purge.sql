-- Makes purges of the deletes that follow in the transaction. The event names no table, but catalog::kPurgeEvents.
CREATE OR REPLACE FUNCTION domino.purge() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM domino_private.emit(2, 'purge', '');
END $$;
