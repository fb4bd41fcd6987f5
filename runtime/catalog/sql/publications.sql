DO $$
DECLARE
  generated text := CASE WHEN pg_catalog.current_setting('server_version_num')::integer >= 180000
                         THEN ', publish_generated_columns = stored' ELSE '' END;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_catalog.pg_publication WHERE pubname = 'domino_changes') THEN
    EXECUTE 'CREATE PUBLICATION domino_changes WITH (publish_via_partition_root = false' || generated || ')';
  ELSIF generated <> '' THEN
    -- After an upgrade of the server.
    EXECUTE 'ALTER PUBLICATION domino_changes SET (publish_generated_columns = stored)';
  END IF;
  IF NOT EXISTS (SELECT FROM pg_catalog.pg_publication WHERE pubname = 'domino_inserts') THEN
    CREATE PUBLICATION domino_inserts FOR TABLE domino_private.events WITH (publish = 'insert');
  END IF;
END $$;
