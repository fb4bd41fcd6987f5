-- Defaults that the database gets later reach the service's connections, and change no stream.
CREATE FUNCTION is_xml(v text) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT xml_is_well_formed(v)';
CREATE FUNCTION is_blank(v text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN v = NULL; END';
CREATE FUNCTION digits(v text) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT substring(v FROM '\d+') $$;
CREATE TABLE cells (id int PRIMARY KEY, list text, note text, tags text[], part xml);
CREATE STREAM computed AS (
  SELECT id, list::text[] AS items, is_xml(note), is_blank(note), digits(note), quote_ident(note) FROM STREAMING cells WITH NO DATA
);
CREATE STREAM passed_on AS (SELECT id, note, tags FROM STREAMING cells);
CREATE STREAM fragments AS (SELECT id, part FROM STREAMING cells);
INSERT INTO cells VALUES (1, '{NULL,a}', 'd1', ARRAY[NULL, 'NULL'], 'no root'), (2, '{b}', NULL, NULL, NULL);
-- check
DO $$
DECLARE
  setting text;
BEGIN
  FOREACH setting IN ARRAY ARRAY['array_nulls = off', 'xmloption = document', 'transform_null_equals = on',
                                 'standard_conforming_strings = off', 'quote_all_identifiers = on'] LOOP
    EXECUTE format('ALTER DATABASE %I SET %s', current_database(), setting);
  END LOOP;
END $$;
-- restart
INSERT INTO cells VALUES (3, '{NULL}', 'back\slash 3', ARRAY['\', NULL], '<a/><b/>'), (4, NULL, NULL, '{}', NULL);
DELETE FROM cells WHERE id <= 2;
-- check
CREATE STREAM later AS (SELECT id, list::text[] AS items, note || '\n' AS ended, is_blank(note) FROM STREAMING cells);
REFRESH STREAM passed_on;
UPDATE cells SET note = 'd4' WHERE id = 4;
-- check
-- session legacy
CREATE STREAM legacy AS (SELECT id, list::text[] AS items, note || '\n' AS ended, quote_ident(note) FROM STREAMING cells);
UPDATE cells SET id = id + 10;
-- check legacy
DROP STREAM legacy;
-- session main
-- check
CREATE VIEW drifted AS SELECT name FROM domino.streams WHERE drifts > 0;
-- check drifted = SELECT '' WHERE false
