-- The settings that change how text is read or written are those of CREATE STREAM, for good.
CREATE FUNCTION is_xml(v text) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT xml_is_well_formed(v)';
CREATE FUNCTION is_blank(v text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN v = NULL; END';
CREATE TABLE cells (id int PRIMARY KEY, list text, note text, tags text[]);
INSERT INTO cells VALUES (1, '{NULL,a}', 'plain', ARRAY[NULL, 'NULL']), (2, '{b}', NULL, NULL), (3, '{null}', '<a/>', '{}');
CREATE STREAM usual AS (
  SELECT id, tags, list::text[] AS items, is_xml(note), is_blank(note), quote_ident(note), note || '\t' AS ended FROM STREAMING cells
);
-- session legacy
SET array_nulls = off;
SET xmloption = document;
SET transform_null_equals = on;
SET standard_conforming_strings = off;
SET quote_all_identifiers = on;
CREATE STREAM arrays AS (SELECT id, tags, list::text[] AS items, '{NULL}'::text[] AS constant FROM STREAMING cells);
CREATE STREAM documents AS (SELECT id, is_xml(note) FROM STREAMING cells);
CREATE STREAM blanks AS (SELECT id, note = NULL AS compared, is_blank(note) FROM STREAMING cells);
CREATE STREAM escapes AS (SELECT id, note || '\t\\' AS ended FROM STREAMING cells);
CREATE STREAM quoted AS (SELECT id, quote_ident(note), format('%I', 'x' || id) FROM STREAMING cells);
-- restart
-- session main
INSERT INTO cells VALUES (4, '{c,NULL}', 'text', ARRAY[NULL]), (5, '{NULL}', NULL, ARRAY['NULL']);
DELETE FROM cells WHERE id = 1;
REFRESH STREAM escapes;
REFRESH STREAM blanks;
-- check usual
-- session legacy
REFRESH STREAM usual;
-- check arrays
-- check documents
-- check blanks
-- check escapes
-- check quoted
-- session main
-- check usual
