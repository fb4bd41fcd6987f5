\echo Use "CREATE EXTENSION domino" to load this file. \quit

DO $extension$
DECLARE
  member record;
BEGIN
  -- The schema is there after domino init, and while a dump is restored.
  IF to_regnamespace('domino') IS NOT NULL THEN RETURN; END IF;
  CREATE SCHEMA domino;
  EXECUTE $install$
