-- A body that is a string finds its names when it runs, by the search_path of CREATE STREAM.
CREATE EXTENSION citext;
CREATE TABLE words (id int PRIMARY KEY, word citext);
INSERT INTO words VALUES (1, 'A'), (2, 'b');
CREATE FUNCTION is_a(citext) RETURNS bool IMMUTABLE LANGUAGE sql AS $$ SELECT $1 = 'a' $$;
CREATE FUNCTION "Add ""On"""(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + 100';
CREATE FUNCTION middle(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT "Add ""On"""($1)';
CREATE FUNCTION shifted(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN MIDDLE ($1); END';
CREATE STREAM marked AS (SELECT id, is_a(word), shifted(id) FROM STREAMING words);
-- check
CREATE OR REPLACE FUNCTION "Add ""On"""(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + 200';
DELETE FROM words WHERE id = 2;
INSERT INTO words VALUES (3, 'A');
-- check
DROP FUNCTION middle;
CREATE FUNCTION middle(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT -$1';
-- check
CREATE TABLE derived (a int, b int GENERATED ALWAYS AS (middle(a)) STORED);
INSERT INTO derived VALUES (1);
CREATE STREAM copied AS (SELECT b FROM STREAMING derived WHERE public.is_a('A'));
INSERT INTO derived VALUES (2);
-- check
