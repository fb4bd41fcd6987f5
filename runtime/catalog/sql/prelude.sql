-- What must exist before the rest, on every installation and upgrade.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL standard_conforming_strings = on;
SET LOCAL quote_all_identifiers = off;
SET LOCAL client_min_messages = warning;
SET LOCAL domino.following = on;
SET LOCAL citus.enable_ddl_propagation = off;
SET LOCAL check_function_bodies = off;

DO $$ BEGIN
  IF pg_catalog.to_regrole('domino_admin') IS NULL THEN
    CREATE ROLE domino_admin NOLOGIN;
    IF NOT pg_catalog.pg_has_role('domino_admin', 'USAGE') THEN GRANT domino_admin TO CURRENT_USER; END IF;
  END IF;
EXCEPTION WHEN unique_violation OR duplicate_object THEN
  NULL;  -- The installation in another database has just made it.
END $$;
