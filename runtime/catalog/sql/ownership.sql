-- Gives the catalog to the service's role. Functions in domino_private with a $ in their names run as a stream's owner,
-- and so stay as they are, unless they come from a dump: those are made anew before they run.
CREATE OR REPLACE FUNCTION domino_private.hand_over(service regrole) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ours oid[] := ARRAY['domino'::regnamespace, 'domino_private'::regnamespace, 'domino_queries'::regnamespace];
  object text;
BEGIN
  FOR object IN
    SELECT format('SCHEMA %I', nspname) FROM pg_namespace
    WHERE oid = ANY (ours) AND nspowner <> service
    UNION ALL SELECT format('TABLE %s', oid::regclass) FROM pg_class
    WHERE relnamespace = ANY (ours) AND (relkind IN ('r', 'v') OR relname = 'heartbeat') AND relowner <> service
      AND relname !~ '[$]draft$'
    UNION ALL SELECT format('TYPE %s', oid::regtype) FROM pg_type t
    WHERE typnamespace = ANY (ours) AND typowner <> service
      AND (typtype IN ('d', 'r') OR EXISTS (SELECT FROM pg_class c WHERE c.oid = typrelid AND relkind = 'c'))
    UNION ALL SELECT format('ROUTINE %s', oid::regprocedure) FROM pg_proc
    WHERE pronamespace = ANY (ours) AND proowner <> service
      AND (pronamespace <> ours[2] OR strpos(proname, '$') = 0 OR domino_private.is_restored())
    UNION ALL SELECT format('PUBLICATION %I', pubname) FROM pg_publication
    WHERE pubname IN ('domino_changes', 'domino_inserts') AND pubowner <> service
  LOOP
    EXECUTE format('ALTER %s OWNER TO %s', object, service);
  END LOOP;
  -- It may have the right only as part of PUBLIC, from whom it is often taken later.
  IF (SELECT pg_has_role(datdba, 'USAGE') AND datdba <> service FROM pg_database WHERE datname = current_database())
     AND NOT (SELECT rolsuper FROM pg_roles WHERE oid = service) THEN
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO %s', current_database(), service);
  END IF;
END $$;
