-- Having the service let go of this database, as DROP DATABASE and CREATE DATABASE ... TEMPLATE need.

CREATE OR REPLACE FUNCTION domino._is_disconnected() RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT EXISTS (SELECT FROM domino_private.installation JOIN pg_database ON oid = disconnected WHERE datname = current_database())
$$;

CREATE OR REPLACE FUNCTION domino._set_disconnected(is_on boolean) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  UPDATE domino_private.installation SET disconnected = (SELECT oid FROM pg_database WHERE datname = current_database() AND is_on);
  SELECT pg_notify('domino', '');
$$;

CREATE OR REPLACE FUNCTION domino._is_in_use() RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  SELECT domino._service() IS NOT NULL OR EXISTS (
    SELECT FROM pg_replication_slots WHERE database = current_database() AND slot_name LIKE 'domino%' AND active)
$$;

CREATE OR REPLACE PROCEDURE domino.disconnect(timeout interval DEFAULT '60s') LANGUAGE plpgsql AS $$
DECLARE
  started pg_catalog.timestamptz := pg_catalog.clock_timestamp();
BEGIN
  CALL domino._require_own_transaction('domino.disconnect', 'Call it after the commit.');
  PERFORM domino._set_disconnected(true);
  LOOP
    COMMIT;
    EXIT WHEN NOT domino._is_in_use();
    IF pg_catalog.clock_timestamp() - started > timeout THEN
      PERFORM domino._set_disconnected(false);
      COMMIT;
      RAISE object_in_use USING MESSAGE = pg_catalog.format('the service still has the database after %s', timeout),
        HINT = 'The database is not disconnected. See domino status, or pass a longer timeout.';
    END IF;
    PERFORM pg_catalog.pg_sleep(0.02);
  END LOOP;
  RAISE NOTICE 'no stream of this database advances, and its replication slot keeps WAL, until you CALL domino.reconnect() or drop the database';
  IF EXISTS (SELECT FROM domino.nodes) THEN
    RAISE NOTICE 'DROP DATABASE would leave the slots on its nodes; run domino uninstall first';
  END IF;
END $$;

CREATE OR REPLACE PROCEDURE domino.reconnect() LANGUAGE sql AS 'SELECT domino._set_disconnected(false)';
