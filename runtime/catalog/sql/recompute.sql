-- Streams in a database that no service serves, as tests have.

-- It also keeps a service out until the transaction ends.
CREATE OR REPLACE FUNCTION domino._is_unserved() RETURNS boolean
LANGUAGE sql RETURN pg_try_advisory_xact_lock_shared(1685024105, 1);

-- A table's rows are about to be no longer what its stream wrote. So a service that comes must fill it anew.
CREATE OR REPLACE FUNCTION domino_private.give_up_rows(part regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  one domino_private.streams;
BEGIN
  SELECT s.* INTO one FROM domino_private.streams s JOIN domino_private.progress ON stream = id
  WHERE relation IN (SELECT domino_private.lineage_of(ARRAY[part::oid])) AND generation <> 0;
  IF NOT FOUND THEN RETURN; END IF;
  UPDATE domino_private.progress SET generation = 0 WHERE stream = one.id;
  DELETE FROM domino_private.groups WHERE stream = one.id;
  IF NOT one.has_history OR domino_private.has_moved() THEN RETURN; END IF;
  PERFORM domino_private.emit(one.relation, 'history lost', '')
  WHERE EXISTS (SELECT FROM domino_private.tree_of(one.relation) t WHERE pg_relation_size(t) > 0);
END $$;

-- Where the service is merely stopped, a test may lose history, but must roll that back.
CREATE OR REPLACE FUNCTION domino_private.refuse_lost_history() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RAISE object_not_in_prerequisite_state USING
    MESSAGE = format('cannot commit, for stream %s would lose its history', NEW.relation::regclass),
    DETAIL = 'A service has served this very database.', HINT = 'Roll back, or test in a copy of the database.';
END $$;

DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_trigger WHERE tgname = 'lost_history' AND tgrelid = 'domino_private.events'::regclass) THEN RETURN; END IF;
  CREATE CONSTRAINT TRIGGER lost_history AFTER INSERT ON domino_private.events INITIALLY DEFERRED FOR EACH ROW
  WHEN (NEW.kind = 'history lost') EXECUTE FUNCTION domino_private.refuse_lost_history();
  ALTER TABLE domino_private.events ENABLE ALWAYS TRIGGER lost_history;
END $$;

-- Sets them for the transaction, and gives what they were.
CREATE OR REPLACE FUNCTION domino._swap_settings(settings jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  before pg_catalog.jsonb := (
    SELECT pg_catalog.jsonb_object_agg(key, coalesce(pg_catalog.current_setting(key, true), '')) FROM pg_catalog.jsonb_each(settings));
BEGIN
  PERFORM pg_catalog.set_config(key, value, true) FROM pg_catalog.jsonb_each_text(settings);
  RETURN before;
END $$;

-- The commands that fill each stream, with their settings. Each comes after those of the streams that it reads.
CREATE OR REPLACE FUNCTION domino._fillings() RETURNS TABLE (command text, settings jsonb)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  WITH RECURSIVE defined AS MATERIALIZED (SELECT * FROM domino._definitions()),
  levels(relation, level) AS (
    SELECT relation, 0 FROM defined
    UNION SELECT d.relation, level + 1 FROM levels l JOIN defined d ON l.relation = ANY (follows) WHERE level < 1000)
  SELECT format('DELETE FROM %1$s; INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s', relation, columns, query),
    (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(options #> '{recipe, settings}')
     WHERE key = ANY (domino._callers_settings()) OR key = 'search_path')
      || '{"domino.recomputing": "on", "domino.internal_modify": "off"}'
  FROM defined d, LATERAL (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute WHERE attrelid = query AND attnum > 0) c(columns)
  ORDER BY (SELECT max(level) FROM levels l WHERE l.relation = d.relation), id
$$;

CREATE OR REPLACE PROCEDURE domino.recompute() LANGUAGE plpgsql AS $$
DECLARE
  filling record;
  before pg_catalog.jsonb;
BEGIN
  IF NOT domino._is_unserved() THEN
    RAISE object_in_use USING MESSAGE = 'domino.recompute cannot run in a database that a service serves',
      HINT = 'There, commit and CALL domino.sync().';
  END IF;
  FOR filling IN SELECT * FROM domino._fillings() LOOP
    before := domino._swap_settings(filling.settings);
    EXECUTE filling.command;
    PERFORM domino._swap_settings(before);
  END LOOP;
END $$;
